//! A bounded memory of what ended lately, so that an error can say when and where.

use std::sync::Arc;

use undangle_storage::{ComponentId, Entity, Site, Uid, grow_to};

pub(crate) const DEATHS_KEPT: usize = 4096;
const REMOVALS_KEPT: usize = 256;

/// Why an entity dies.
#[derive(Clone, Copy)]
pub(crate) enum DeathCause {
    Despawned,
    WithAncestor(Entity),
    /// With the target of a link of the relation at this position.
    WithTarget(u32, Entity),
    /// The entity is shared, and nothing holds it.
    Unheld,
    /// A save that lacks it has been restored.
    Restored,
}

/// The end of one entity.
#[derive(Clone, Copy)]
pub(crate) struct Death {
    pub(crate) entity: Entity,
    /// The entity's stable id. It means nothing if a restore is the cause.
    pub(crate) uid: Uid,
    pub(crate) tick: u64,
    pub(crate) cause: DeathCause,
    /// `None` if the tick itself did it.
    pub(crate) site: Option<Site>,
}

/// The end of one instance of a component, on an entity that lived on.
#[derive(Clone, Copy)]
pub(crate) struct Removal {
    pub(crate) entity: Entity,
    pub(crate) component: ComponentId,
    pub(crate) epoch: u32,
    pub(crate) tick: u64,
    pub(crate) site: Site,
}

/// What has ended in one timeline.
#[derive(Clone, Default)]
pub(crate) struct Endings {
    pub(crate) deaths: Ring<Death, DEATHS_KEPT>,
    /// The names of the dead, apart since most have none.
    pub(crate) names: Ring<(Entity, Arc<str>), DEATHS_KEPT>,
    pub(crate) removals: Ring<Removal, REMOVALS_KEPT>,
}

impl Endings {
    #[inline(always)]
    pub(crate) fn note_death(&mut self, death: Death, name: Option<Box<str>>) {
        self.deaths.push(death);
        if let Some(name) = name {
            self.note_name(death.entity, name);
        }
    }

    #[inline(never)]
    fn note_name(&mut self, dead: Entity, name: Box<str>) {
        self.names.push((dead, name.into()));
    }

    /// Adds the endings of another timeline, as later ones.
    pub(crate) fn append(&mut self, later: &Self) {
        later.deaths.by_age().rev().for_each(|(_, it)| self.deaths.push(*it));
        later.names.by_age().rev().for_each(|(_, it)| self.names.push(it.clone()));
        later.removals.by_age().rev().for_each(|(_, it)| self.removals.push(*it));
    }
}

#[derive(Default)]
pub(crate) struct History {
    /// Of the game as it is, and so part of its state.
    pub(crate) current: Endings,
    /// Of the timelines that restores and rollbacks have given up, for the handles that were kept outside.
    pub(crate) abandoned: Endings,
}

impl History {
    pub(crate) fn death_of(&self, entity: Entity) -> Option<&Death> {
        self.find(|it| it.deaths.find_latest(|death| death.entity == entity))
    }

    /// The last name that it died under.
    pub(crate) fn name_of(&self, entity: Entity) -> Option<&str> {
        self.find(|it| it.names.find_latest(|(named, _)| *named == entity)).map(|(_, name)| &**name)
    }

    pub(crate) fn removal_of(
        &self,
        entity: Entity,
        component: ComponentId,
        epoch: u32,
    ) -> Option<&Removal> {
        let is_it =
            |it: &Removal| (it.entity, it.component, it.epoch) == (entity, component, epoch);
        self.find(|it| it.removals.find_latest(is_it))
    }

    fn find<'h, T>(&'h self, find: impl Fn(&'h Endings) -> Option<&'h T>) -> Option<&'h T> {
        find(&self.current).or_else(|| find(&self.abandoned))
    }
}

/// The last `N` items pushed, or some of them.
#[derive(Clone)]
pub(crate) struct Ring<T, const N: usize> {
    items: Vec<Option<T>>,
    next: usize,
}

impl<T, const N: usize> Ring<T, N> {
    /// A ring that has only these items, each with the number of those that were pushed after it.
    pub(crate) fn of_ages(items: impl IntoIterator<Item = (usize, T)>) -> Self {
        let mut newest_first = Vec::new();
        for (age, item) in items.into_iter().filter(|&(age, _)| age < N) {
            *grow_to(&mut newest_first, age, || None) = Some(item);
        }
        newest_first.reverse();
        Self { next: newest_first.len() % N, items: newest_first }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        match self.items.get_mut(self.next) {
            Some(oldest) => *oldest = Some(item),
            None => self.items.push(Some(item)),
        }
        self.next = (self.next + 1) % N;
    }

    /// The items from the latest on, each with the number of those that were pushed after it.
    pub(crate) fn by_age(&self) -> impl DoubleEndedIterator<Item = (usize, &T)> {
        let len = self.items.len();
        (0..len).filter_map(move |age| {
            Some((age, self.items[(self.next + len - 1 - age) % len].as_ref()?))
        })
    }

    fn find_latest(&self, wanted: impl Fn(&T) -> bool) -> Option<&T> {
        let (newer, older) = self.items.split_at(self.next);
        older.iter().chain(newer).flatten().rfind(|item| wanted(item))
    }
}

impl<T, const N: usize> Default for Ring<T, N> {
    fn default() -> Self {
        Self { items: Vec::new(), next: 0 }
    }
}
