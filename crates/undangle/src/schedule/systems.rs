//! Adding, finding and removing systems.

use std::any::{Any, type_name};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Code;
use super::order::{self, Order};
use crate::error::or_panic;
use crate::exclusive::Exclusive;
use crate::{ChangeMark, Error, ErrorKind, Result, System, World};

/// The time that one system has taken; see [`World::set_timing`].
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
pub(super) struct Times {
    total: Duration,
    ticks: u64,
    slowest: Duration,
    /// The last tick that was timed, and its time: `init` and the first `run` share a tick.
    latest: (u64, Duration),
}

impl Times {
    pub(super) fn add(&mut self, tick: u64, time: Duration) {
        if self.latest.0 != tick {
            self.latest = (tick, Duration::ZERO);
            self.ticks += 1;
        }
        self.latest.1 += time;
        self.total += time;
        self.slowest = self.slowest.max(self.latest.1);
    }
}

#[derive(Default)]
pub(crate) struct Schedule {
    /// In the order added. Positions hold for the whole of a tick: a removed system leaves its
    /// entry until the next sort.
    pub(super) entries: Vec<Entry>,
    positions: FxHashMap<String, usize>,
    /// Positions in running order.
    pub(super) sorted: Vec<usize>,
    /// Positions whose `init` is still to run, the next one last.
    pub(super) awaiting_init: Vec<usize>,
    /// Whether systems have come or gone since the last sort.
    pub(super) changed: bool,
    pub(super) ticking: bool,
    pub(super) timing: bool,
    pub(super) ticks_run: u64,
}

pub(super) struct Entry {
    pub(super) name: String,
    order: Order,
    pub(super) code: Code,
    /// Empty while it runs, and once removed.
    system: Exclusive<Box<dyn System>>,
    pub(super) stage: Stage,
    /// The time that its `init` would have run at, had no restore come first.
    pub(super) overtaken_at: Option<f64>,
    pub(super) last_run: ChangeMark,
    pub(super) time: Times,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    AwaitsInit,
    Ready,
    Removed,
}

impl Entry {
    #[inline]
    pub(super) fn system(&mut self) -> &mut Option<Box<dyn System>> {
        self.system.get_mut()
    }
}

impl Schedule {
    /// Returns the system that it replaces, to be dropped once the schedule is whole.
    fn add(
        &mut self,
        name: String,
        order: Order,
        code: Code,
        system: Box<dyn System>,
    ) -> Result<Option<Box<dyn System>>> {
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
            overtaken_at: None,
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
    pub(super) fn replace_code(&mut self, old: Code, new: &mut Self) -> Result<()> {
        let stays = |entry: &Entry| entry.code != old && !new.positions.contains_key(&entry.name);
        let together = self.present().filter(|entry| stays(entry)).chain(new.present());
        order::sort(&together.map(|entry| (&*entry.name, &entry.order)).collect::<Vec<_>>())?;

        let place = self.entries.iter().take_while(|entry| stays(entry)).count();
        let gone: Vec<Entry> = self.entries.extract_if(.., |entry| !stays(entry)).collect();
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

    pub(crate) fn note_restore(&mut self, earlier_time: f64) {
        for entry in self.entries.iter_mut().filter(|entry| entry.stage == Stage::AwaitsInit) {
            entry.overtaken_at.get_or_insert(earlier_time);
        }
    }

    /// The entry at `position`, unless its system has been replaced or removed during this tick.
    #[inline]
    pub(super) fn ready_entry(&mut self, position: usize) -> Option<&mut Entry> {
        self.entries.get_mut(position).filter(|entry| entry.stage == Stage::Ready)
    }

    pub(super) fn present(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.stage != Stage::Removed)
    }

    /// Sorts the systems, and returns an error for each constraint that names none.
    pub(super) fn sort(&mut self) -> Vec<Error> {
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

/// # Systems
impl World {
    /// Adds a [`System`], to run from the next tick on, after those added earlier. One of the same
    /// name is replaced, and the new one takes its place in the order.
    pub fn add_system(&mut self, name: impl Into<String>, system: impl System) {
        // Only a constraint can close a cycle.
        or_panic(self.add_system_ordered(name, Order::new(), system));
    }

    /// As [`add_system`](Self::add_system), at a chosen place. A cycle is an error that names it.
    /// A name that is still unknown at the next tick is [reported](Self::report).
    pub fn add_system_ordered(
        &mut self,
        name: impl Into<String>,
        order: Order,
        system: impl System,
    ) -> Result<()> {
        let code = self.defining_code();
        self.schedule.add(name.into(), order, code, Box::new(system)).map(drop)
    }

    /// Removes a system at once, and says whether it was there. A system may remove itself.
    pub fn remove_system(&mut self, name: &str) -> bool {
        let Some(position) = self.schedule.positions.remove(name) else { return false };
        self.schedule.changed = true;
        let entry = &mut self.schedule.entries[position];
        entry.stage = Stage::Removed;
        *entry.system() = None;
        true
    }

    /// Whether there is a system of that name.
    pub fn has_system(&self, name: &str) -> bool {
        self.schedule.positions.contains_key(name)
    }

    /// The first system of type `S`. One system can fetch another, but not itself.
    pub fn system_mut<S: System>(&mut self) -> Result<&mut S> {
        let mut systems =
            self.schedule.entries.iter_mut().filter_map(|e| e.system().as_deref_mut());
        systems.find_map(|system| (system as &mut dyn Any).downcast_mut()).ok_or_else(|| {
            let name = type_name::<S>();
            let reason = format_args!("no system is a {name}, or it is the one running");
            Error::new(ErrorKind::Missing, reason)
        })
    }

    /// Turns the timing of systems on or off. It is off at first, since it reads the clock twice
    /// for each system.
    pub fn set_timing(&mut self, timing: bool) {
        self.schedule.timing = timing;
    }

    /// Whether systems are being timed.
    pub fn is_timing(&self) -> bool {
        self.schedule.timing
    }

    /// The time of each system, in the order of the last tick.
    pub fn system_timings(&self) -> Vec<SystemTiming> {
        let entries = self.schedule.sorted.iter().map(|&position| &self.schedule.entries[position]);
        let timing = |entry: &Entry| {
            let Times { total, ticks, slowest, .. } = entry.time;
            SystemTiming { name: entry.name.clone(), total, ticks, slowest }
        };
        entries.map(timing).collect()
    }

    /// The number of ticks that this world has begun. Unlike [`tick`](Self::tick), it is not
    /// changed by a restore or a rollback.
    pub fn ticks_run(&self) -> u64 {
        self.schedule.ticks_run
    }
}
