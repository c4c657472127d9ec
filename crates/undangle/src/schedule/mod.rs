//! The list of systems, in their order. It holds them as any `S`, and runs none.

mod order;

use std::time::Duration;

use rustc_hash::FxHashMap;
use undangle_storage::{ChangeMark, Error, Result};

pub use self::order::Order;
use crate::code::Code;
use crate::exclusive::Exclusive;

/// The time that one system has taken; see [`World::set_timing`](crate::World::set_timing).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SystemTiming {
    /// The system's name.
    pub name: String,
    /// The time spent in its `init` and `run` while timing was on.
    pub total: Duration,
    /// The number of ticks in which it was timed.
    pub ticks: u64,
    /// The most time that it took in one of those.
    pub slowest: Duration,
}

/// The running figures behind a [`SystemTiming`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Times {
    total: Duration,
    ticks: u64,
    slowest: Duration,
    /// The last tick that was timed, and its time: `init` and the first `run` share a tick.
    latest: (u64, Duration),
}

impl Times {
    pub(crate) fn add(&mut self, tick: u64, time: Duration) {
        if self.latest.0 != tick {
            self.latest = (tick, Duration::ZERO);
            self.ticks += 1;
        }
        self.latest.1 += time;
        self.total += time;
        self.slowest = self.slowest.max(self.latest.1);
    }
}

/// The systems of one world.
pub(crate) struct Schedule<S> {
    /// In the order added. Positions hold for the whole of a tick: a removed system leaves its
    /// entry until the next sort.
    pub(crate) entries: Vec<Entry<S>>,
    positions: FxHashMap<String, usize>,
    /// Positions in running order.
    pub(crate) sorted: Vec<usize>,
    /// Positions whose `init` is still to run, the next one last.
    pub(crate) awaiting_init: Vec<usize>,
    /// Whether systems have come or gone since the last sort.
    pub(crate) changed: bool,
    pub(crate) timing: bool,
    pub(crate) ticks_run: u64,
}

/// One system, and what is known of it.
pub(crate) struct Entry<S> {
    pub(crate) name: String,
    order: Order,
    pub(crate) code: Code,
    /// Empty while it runs, and once removed.
    system: Exclusive<S>,
    pub(crate) stage: Stage,
    /// The time that its `init` would have run at, had no restore come first.
    pub(crate) added_at_time: Option<f64>,
    pub(crate) last_run: ChangeMark,
    pub(crate) time: Times,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    AwaitsInit,
    Ready,
    Removed,
}

impl<S> Entry<S> {
    #[inline]
    pub(crate) fn system(&mut self) -> &mut Option<S> {
        self.system.get_mut()
    }
}

impl<S> Schedule<S> {
    pub(crate) fn new() -> Self {
        Self {
            entries: Vec::new(),
            positions: FxHashMap::default(),
            sorted: Vec::new(),
            awaiting_init: Vec::new(),
            changed: false,
            timing: false,
            ticks_run: 0,
        }
    }

    /// Takes a system out, if there is one of that name.
    pub(crate) fn remove(&mut self, name: &str) -> Option<&mut Entry<S>> {
        let entry = &mut self.entries[self.positions.remove(name)?];
        (self.changed, entry.stage) = (true, Stage::Removed);
        Some(entry)
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.positions.contains_key(name)
    }

    /// The time of each system, in the order of the last tick.
    pub(crate) fn timings(&self) -> Vec<SystemTiming> {
        let timing = |&position: &usize| {
            let Entry { name, time: Times { total, ticks, slowest, .. }, .. } =
                &self.entries[position];
            SystemTiming { name: name.clone(), total: *total, ticks: *ticks, slowest: *slowest }
        };
        self.sorted.iter().map(timing).collect()
    }

    /// Adds a system. It returns the one that it replaces, to be dropped once the schedule is whole.
    pub(crate) fn add(
        &mut self,
        name: String,
        order: Order,
        code: Code,
        system: S,
    ) -> Result<Option<S>> {
        if order.names().next().is_some() {
            let others = self.present().filter(|entry| entry.name != name);
            let mut systems: Vec<_> = others.map(|entry| (&*entry.name, &entry.order)).collect();
            systems.push((&name, &order));
            order::sort(&systems)?;
        }
        self.changed = true;
        let position = *self.positions.entry(name.clone()).or_insert(self.entries.len());
        let entry = Entry {
            name,
            order,
            code,
            system: Exclusive::new(system),
            stage: Stage::AwaitsInit,
            added_at_time: None,
            last_run: ChangeMark::default(),
            time: self.entries.get(position).map_or(Times::default(), |old| old.time),
        };
        let Some(old) = self.entries.get_mut(position) else {
            self.entries.push(entry);
            return Ok(None);
        };
        Ok(std::mem::replace(old, entry).system().take())
    }

    /// Puts the systems of `new` where the first of `old`'s was, and leaves in `new` those that go.
    /// If that would close a cycle, nothing changes.
    pub(crate) fn replace_code(&mut self, old: Code, new: &mut Self) -> Result<()> {
        let stays =
            |entry: &Entry<S>| entry.code != old && !new.positions.contains_key(&entry.name);
        let together = self.present().filter(|entry| stays(entry)).chain(new.present());
        order::sort(&together.map(|entry| (&*entry.name, &entry.order)).collect::<Vec<_>>())?;

        let place = self.entries.iter().take_while(|entry| stays(entry)).count();
        let gone: Vec<Entry<S>> = self.entries.extract_if(.., |entry| !stays(entry)).collect();
        for earlier in &gone {
            if let Some(&position) = new.positions.get(&earlier.name) {
                new.entries[position].time = earlier.time;
            }
        }
        self.entries.splice(place..place, std::mem::replace(&mut new.entries, gone));
        // The next tick sorts again, and reports the names that are still unknown.
        self.sort();
        self.changed = true;
        Ok(())
    }

    /// Notes the time that a restore has come from, for the systems that have not started yet.
    pub(crate) fn note_restore(&mut self, earlier_time: f64) {
        for entry in self.entries.iter_mut().filter(|entry| entry.stage == Stage::AwaitsInit) {
            entry.added_at_time.get_or_insert(earlier_time);
        }
    }

    /// The entry at `position`, unless its system has been replaced or removed during this tick.
    #[inline]
    pub(crate) fn ready_entry(&mut self, position: usize) -> Option<&mut Entry<S>> {
        self.entries.get_mut(position).filter(|entry| entry.stage == Stage::Ready)
    }

    pub(crate) fn present(&self) -> impl Iterator<Item = &Entry<S>> {
        self.entries.iter().filter(|entry| entry.stage != Stage::Removed)
    }

    /// Sorts the systems, and returns an error for each constraint that names none.
    pub(crate) fn sort(&mut self) -> Vec<Error> {
        self.changed = false;
        self.entries.retain(|entry| entry.stage != Stage::Removed);
        let numbered = self.entries.iter().enumerate();
        self.positions = numbered.map(|(position, entry)| (entry.name.clone(), position)).collect();
        let systems: Vec<_> =
            self.entries.iter().map(|entry| (&*entry.name, &entry.order)).collect();
        self.sorted = order::sort(&systems).expect("a cycle is refused when it is added");
        let is_new = |&position: &usize| self.entries[position].stage == Stage::AwaitsInit;
        self.awaiting_init = self.sorted.iter().copied().filter(is_new).rev().collect();

        let mut errors = Vec::new();
        for (system, order) in systems {
            for name in order.names().filter(|&name| !self.positions.contains_key(name)) {
                let error = Error::unknown_name("system", name, self.positions.keys());
                errors.push(error.context(format_args!("cannot order system {system:?}")));
            }
        }
        errors
    }
}
