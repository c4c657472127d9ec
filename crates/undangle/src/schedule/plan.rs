//! Each schedule's systems in their running order, with all that their sets give them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle_storage::{Error, Result};

use super::order::{Label, RunCondition};
use super::sorting::Place;
use super::{Order, Schedule, Stage};
use crate::access::Access;
use crate::queues::Reader;

/// One system's turn. It stays as it is until the next sort, whatever happens to the system.
#[derive(Clone)]
pub(crate) struct Step {
    /// That of its entry.
    pub(crate) position: usize,
    /// The system's name, as queues of events know it.
    pub(crate) reader: Reader,
    /// What its parameters reach, unless it takes the whole world.
    pub(crate) access: Option<Arc<Access>>,
    /// The system's own run conditions, and those of its sets.
    pub(crate) conditions: Vec<RunCondition>,
    /// The system's place among the systems of all schedules, and how many of those it is told to
    /// follow.
    rank: usize,
    follows: usize,
}

impl Step {
    /// Whether it must wait until an earlier step has ended.
    pub(super) fn waits_for(&self, earlier: &Self) -> bool {
        earlier.rank < self.follows
            || self.accesses().any(|own| earlier.accesses().any(|its| own.conflicts_with(its)))
    }

    /// Whether one of its conditions takes the whole world, so that no other system may be under way.
    pub(crate) fn has_exclusive_condition(&self) -> bool {
        self.conditions.iter().any(|condition| matches!(condition, RunCondition::Exclusive(_)))
    }

    /// What its system and its conditions reach.
    pub(crate) fn accesses(&self) -> impl Iterator<Item = &Access> {
        let of_conditions = self.conditions.iter().filter_map(RunCondition::access);
        self.access.as_deref().into_iter().chain(of_conditions)
    }
}

/// The steps of each schedule.
#[derive(Default)]
pub(crate) struct Plans {
    /// The tick's are apart, so that it need not look for them.
    pub(crate) tick: Arc<[Step]>,
    others: FxHashMap<Label, Arc<[Step]>>,
}

impl Plans {
    pub(crate) fn get(&self, label: &Label) -> Option<&Arc<[Step]>> {
        if *label == Label::Tick { Some(&self.tick) } else { self.others.get(label) }
    }

    /// The schedules but the tick's, in no particular order.
    pub(crate) fn others(&self) -> impl Iterator<Item = (&Label, &Arc<[Step]>)> {
        self.others.iter()
    }

    /// The steps of every schedule, in no particular order.
    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.tick.iter().chain(self.others.values().flat_map(|steps| steps.iter()))
    }
}

impl<S> Schedule<S> {
    /// Makes the plans, from the systems in their running order.
    pub(super) fn plan(&self, places: &[Place]) -> Plans {
        let mut by_label: FxHashMap<&Label, Vec<Step>> = FxHashMap::default();
        for (rank, &Place { position, follows }) in places.iter().enumerate() {
            let entry = &self.entries[position];
            let orders = self.with_sets(&entry.name, &entry.order);
            let conditions = orders.iter().rev().flat_map(|it| &it.conditions).cloned().collect();
            let (reader, access) = (Reader::System(entry.name.clone()), entry.access.clone());
            let step = Step { position, reader, access, conditions, rank, follows };
            by_label.entry(label_among(&orders)).or_default().push(step);
        }
        Plans {
            tick: by_label.remove(&Label::Tick).unwrap_or_default().into(),
            others: by_label
                .into_iter()
                .map(|(label, steps)| (label.clone(), steps.into()))
                .collect(),
        }
    }

    /// Fails unless some system is in a schedule. The error suggests the nearest name.
    pub(crate) fn ensure_has(&self, label: &Label) -> Result<()> {
        let present =
            (0..self.entries.len()).filter(|&it| self.entries[it].stage != Stage::Removed);
        let labels = || present.clone().map(|position| self.label_of(position));
        if !self.changed && self.plans.get(label).is_some() || labels().any(|it| it == label) {
            return Ok(());
        }
        let named = labels().filter(|it| matches!(it, Label::Named(_)));
        Err(Error::unknown_name("schedule", &label.to_string(), named.map(Label::to_string)))
    }

    /// Takes the next system whose `init` is still to run, or the next of those in one schedule.
    #[inline]
    pub(crate) fn next_to_start(&mut self, only: Option<&Label>) -> Option<usize> {
        let is_wanted = |&position: &usize| only.is_none_or(|it| self.label_of(position) == it);
        let place = self.awaiting_init.iter().rposition(is_wanted)?;
        Some(self.awaiting_init.remove(place))
    }

    /// The schedule that a system is in.
    pub(crate) fn label_of(&self, position: usize) -> &Label {
        let entry = &self.entries[position];
        label_among(&self.with_sets(&entry.name, &entry.order))
    }

    /// A system's order, and then that of each set that it is in, the nearer first. A set of its own
    /// name is one of those.
    fn with_sets<'a>(&'a self, name: &'a str, order: &'a Order) -> Vec<&'a Order> {
        let mut orders = vec![order];
        if self.sets.is_empty() {
            return orders;
        }
        let mut names: Vec<&str> =
            [name].into_iter().chain(order.sets.iter().map(String::as_str)).collect();
        let (mut met, mut next) = (FxHashSet::default(), 0);
        while let Some(&name) = names.get(next) {
            if let Some(set) = self.sets.get(name).filter(|_| met.insert(name)) {
                orders.push(&set.order);
                names.extend(set.order.sets.iter().map(String::as_str));
            }
            next += 1;
        }
        orders
    }
}

/// The schedule that the first of these orders to name one names.
fn label_among<'a>(orders: &[&'a Order]) -> &'a Label {
    let mut labels = orders.iter().map(|order| &order.label);
    labels.find(|label| **label != Label::Tick).unwrap_or(&Label::Tick)
}
