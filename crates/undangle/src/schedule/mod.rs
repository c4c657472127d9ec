//! The list of systems, in their order. It holds them as any `S`, and runs none.

mod batch;
mod constraints;
mod order;
mod plan;
mod play;
mod sorting;
mod timing;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle_storage::{ChangeMark, Error, Result};

pub(crate) use self::batch::{Batch, Wave};
use self::constraints::Constraints;
pub use self::order::Order;
pub(crate) use self::order::{ConditionFunction, Label, RunCondition};
use self::plan::Plans;
pub(crate) use self::plan::Step;
pub(crate) use self::play::Kind;
pub(crate) use self::timing::LastWave;
pub use self::timing::SystemTiming;
use self::timing::Times;
use crate::access::Access;
use crate::code::Code;
use crate::exclusive::Exclusive;

/// The systems of one world.
pub(crate) struct Schedule<S> {
    /// In the order added. Positions hold for the whole of a tick: a removed system leaves its
    /// entry until the next sort.
    pub(crate) entries: Vec<Entry<S>>,
    positions: FxHashMap<String, usize>,
    sets: BTreeMap<String, Set>,
    /// At least every order that there is, if one has been checked since the last sort.
    constraints: Option<Constraints>,
    /// Positions in running order.
    sorted: Vec<usize>,
    pub(crate) plans: Plans,
    /// The batches that have been planned since the last sort, by the position of their first system
    /// and by whether that is to run alone.
    pub(crate) batches: FxHashMap<(usize, bool), Arc<Batch>>,
    /// Positions whose `init` is still to run, the next one last.
    awaiting_init: Vec<usize>,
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

/// What a set gives to each of its systems.
#[derive(Clone)]
struct Set {
    order: Order,
    code: Code,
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
    /// What its parameters reach, unless it takes the whole world.
    pub(crate) access: Option<Arc<Access>>,
    pub(crate) stage: Stage,
    /// The time that its `init` would have run at, had no restore come first.
    pub(crate) added_at_time: Option<f64>,
    pub(crate) last_run: ChangeMark,
    pub(crate) time: Times,
    pub(crate) last_wave: Option<LastWave>,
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
        system: S,
        access: Option<Arc<Access>>,
    ) -> Self {
        Self {
            name,
            order,
            code,
            kind,
            has_setup_place: false,
            init_code: None,
            system: Exclusive::new(system),
            access,
            stage: Stage::AwaitsInit,
            added_at_time: None,
            last_run: ChangeMark::default(),
            time: Times::default(),
            last_wave: None,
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
            sets: BTreeMap::new(),
            constraints: None,
            sorted: Vec::new(),
            plans: Plans::default(),
            batches: FxHashMap::default(),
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

    /// Adds a system whose order closes no cycle. It returns the one that it replaces, to be dropped once the schedule is whole.
    pub(crate) fn add(&mut self, mut entry: Entry<S>, is_play: bool) -> Option<S> {
        self.changed = true;
        let Some(&position) = self.positions.get(&entry.name) else {
            entry.has_setup_place = !is_play;
            if !is_play {
                self.setup_places.insert(entry.name.clone(), self.next_setup_place);
                self.next_setup_place += 1;
            }
            self.positions.insert(entry.name.clone(), self.entries.len());
            self.entries.push(entry);
            return None;
        };
        entry.time = self.entries[position].time;
        entry.has_setup_place = self.entries[position].has_setup_place;
        let replaced = self.displace(position, is_play);
        self.entries[position] = entry;
        replaced
    }

    /// Fails if giving a system or a set this order would close a cycle.
    fn ensure_no_cycle(&mut self, name: &str, order: &Order, is_set: bool) -> Result<()> {
        if !order.constrains() {
            return Ok(());
        }
        let mut constraints = self.constraints.take().unwrap_or_else(|| {
            let systems = self.present().map(|entry| (&*entry.name, &entry.order));
            Constraints::of(&Vec::from_iter(systems.chain(orders_of(&self.sets))))
        });
        if constraints.try_add(name, order) {
            self.constraints = Some(constraints);
            return Ok(());
        }
        // Only a sort can tell for certain, and name the cycle.
        let mut systems = Vec::from_iter(self.present().map(|entry| (&*entry.name, &entry.order)));
        let mut sets = orders_of(&self.sets);
        let same_kind = if is_set { &mut sets } else { &mut systems };
        same_kind.retain(|(other, _)| *other != name);
        same_kind.push((name, order));
        sorting::sort(&systems, &sets).map(drop)
    }

    /// Fails if giving a system this order would close a cycle.
    pub(crate) fn ensure_may_order(&mut self, name: &str, order: &Order) -> Result<()> {
        self.ensure_no_cycle(name, order, false)
    }

    /// Gives a set an order in place of any that it has, unless that would close a cycle.
    pub(crate) fn configure_set(&mut self, name: String, order: Order, code: Code) -> Result<()> {
        self.ensure_no_cycle(&name, &order, true)?;
        self.sets.insert(name, Set { order, code });
        self.changed = true;
        Ok(())
    }

    /// Takes a set's order away. Its systems stay in it.
    pub(crate) fn reset_set(&mut self, name: &str) {
        self.changed |= self.sets.remove(name).is_some();
    }

    /// Puts the systems of `new` where the first of `old`'s was, and leaves in `new` those that go.
    /// If that would close a cycle, nothing changes.
    pub(crate) fn replace_code(&mut self, old: Code, new: &mut Self) -> Result<()> {
        let stays =
            |entry: &Entry<S>| entry.code != old && !new.positions.contains_key(&entry.name);
        let together = self.present().filter(|entry| stays(entry)).chain(new.present());
        let together: Vec<_> = together.map(|entry| (&*entry.name, &entry.order)).collect();
        let mut sets = self.sets.clone();
        sets.retain(|_, set| set.code != old);
        sets.extend(new.sets.clone());
        sorting::sort(&together, &orders_of(&sets))?;
        self.sets = sets;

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
        (self.changed, self.constraints) = (false, None);
        self.entries.retain(|entry| entry.stage != Stage::Removed);
        let numbered = self.entries.iter().enumerate();
        self.positions = numbered.map(|(position, entry)| (entry.name.clone(), position)).collect();
        let systems: Vec<_> =
            self.entries.iter().map(|entry| (&*entry.name, &entry.order)).collect();
        let sets = orders_of(&self.sets);
        let places = sorting::sort(&systems, &sets).expect("a cycle is refused when it is added");

        self.sorted = places.iter().map(|place| place.position).collect();
        let is_new = |&position: &usize| self.entries[position].stage == Stage::AwaitsInit;
        self.awaiting_init = self.sorted.iter().copied().filter(is_new).rev().collect();
        self.plans = self.plan(&places);
        self.batches.clear();
        unknown_neighbours(&systems, &sets)
    }
}

fn orders_of(sets: &BTreeMap<String, Set>) -> Vec<(&str, &Order)> {
    sets.iter().map(|(name, set)| (&**name, &set.order)).collect()
}

/// An error for each constraint that names neither a system nor a set.
fn unknown_neighbours(systems: &[(&str, &Order)], sets: &[(&str, &Order)]) -> Vec<Error> {
    let all = || systems.iter().chain(sets);
    let joined = all().flat_map(|(_, order)| &order.sets).map(String::as_str);
    let known: FxHashSet<&str> = all().map(|&(name, _)| name).chain(joined).collect();
    let mut errors = Vec::new();
    for (system, order) in all() {
        for name in order.neighbours().filter(|name| !known.contains(name)) {
            let error = Error::unknown_name("system", name, &known);
            errors.push(error.context(format_args!("cannot order system {system:?}")));
        }
    }
    errors
}
