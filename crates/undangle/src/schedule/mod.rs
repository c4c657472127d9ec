//! The list of systems, in their order. It holds them as any `S`, and runs none.

mod order;
mod play;

use std::time::Duration;

use rustc_hash::FxHashMap;
use undangle_storage::{ChangeMark, Error, Result};

pub use self::order::Order;
pub(crate) use self::play::Kind;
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
    /// The place of each name that a set-up has added, also if play has since removed its system.
    setup_places: FxHashMap<String, u64>,
    next_setup_place: u64,
    /// The Rust systems of a set-up that play has removed or replaced. A restore may bring them back.
    set_aside: FxHashMap<String, Entry<S>>,
    pub(crate) timing: bool,
    pub(crate) ticks_run: u64,
}

/// One system, and what is known of it.
pub(crate) struct Entry<S> {
    pub(crate) name: String,
    pub(crate) order: Order,
    pub(crate) code: Code,
    pub(crate) kind: Kind,
    /// Whether its place among the others is the one that a set-up has given it.
    pub(crate) has_setup_place: bool,
    /// What its `init` has defined belongs to this, until that is rewound.
    pub(crate) init_code: Option<Code>,
    /// Empty while it runs, and once removed.
    pub(crate) system: Exclusive<S>,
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
    pub(crate) fn new(
        name: String,
        order: Order,
        code: Code,
        kind: Kind,
        system: Option<S>,
    ) -> Self {
        Self {
            name,
            order,
            code,
            kind,
            has_setup_place: false,
            init_code: None,
            system: system.map_or_else(Exclusive::default, Exclusive::new),
            stage: Stage::AwaitsInit,
            added_at_time: None,
            last_run: ChangeMark::default(),
            time: Times::default(),
        }
    }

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
            setup_places: FxHashMap::default(),
            next_setup_place: 0,
            set_aside: FxHashMap::default(),
            timing: false,
            ticks_run: 0,
        }
    }

    /// Takes a system out, and says whether there was one of that name.
    pub(crate) fn remove(&mut self, name: &str, is_play: bool) -> bool {
        if !is_play {
            self.setup_places.remove(name);
            self.set_aside.remove(name);
        }
        let Some(position) = self.positions.remove(name) else { return false };
        self.changed = true;
        let system = self.displace(position, is_play);
        self.entries[position].stage = Stage::Removed;
        drop(system);
        true
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub(crate) fn get_mut(&mut self, name: &str) -> Option<&mut Entry<S>> {
        Some(&mut self.entries[*self.positions.get(name)?])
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
    pub(crate) fn add(&mut self, mut entry: Entry<S>, is_play: bool) -> Result<Option<S>> {
        self.ensure_no_cycle(&entry.name, &entry.order)?;
        self.changed = true;
        let Some(&position) = self.positions.get(&entry.name) else {
            entry.has_setup_place = !is_play;
            if !is_play {
                self.setup_places.insert(entry.name.clone(), self.next_setup_place);
                self.next_setup_place += 1;
            }
            self.positions.insert(entry.name.clone(), self.entries.len());
            self.entries.push(entry);
            return Ok(None);
        };
        (entry.time, entry.has_setup_place) =
            (self.entries[position].time, self.entries[position].has_setup_place);
        let replaced = self.displace(position, is_play);
        self.entries[position] = entry;
        Ok(replaced)
    }

    /// Fails if giving a system this order would close a cycle.
    pub(crate) fn ensure_no_cycle(&self, name: &str, order: &Order) -> Result<()> {
        if order.names().next().is_some() {
            let others = self.present().filter(|entry| entry.name != name);
            let mut systems: Vec<_> = others.map(|entry| (&*entry.name, &entry.order)).collect();
            systems.push((name, order));
            order::sort(&systems)?;
        }
        Ok(())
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
                new.entries[position].take_over_from(earlier);
            }
        }
        self.entries.splice(place..place, std::mem::replace(&mut new.entries, gone));
        self.set_aside.retain(|_, entry| entry.code != old);
        self.renumber_setup_places();
        // The next tick sorts again, and reports the names that are still unknown.
        self.sort();
        self.changed = true;
        Ok(())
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
