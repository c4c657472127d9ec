//! Conditions that narrow a query without borrowing anything. They chain as nested pairs, so a
//! query pays only for those that it has.

use super::terms::Fetch;
use crate::columns::{ChangeMark, Store};
use crate::entity::Entity;
use crate::slots::{ArchetypeId, Location};

/// The conditions that a `Query` has gathered. Name it as `impl Filter<Q>`.
pub trait Filter<Q: Fetch>: Condition<Q> {}

impl<Q: Fetch, C: Condition<Q>> Filter<Q> for C {}

/// One entity, as a condition sees it.
pub struct Row<'a, I> {
    pub(crate) entity: Entity,
    pub(crate) location: Location,
    pub(crate) item: &'a I,
    pub(crate) since: ChangeMark,
}

/// The sealed half of [`Filter`]. The defaults admit everything.
pub trait Condition<Q: Fetch> {
    /// False only if no entity of the archetype passes.
    #[inline]
    fn may_admit(&self, _archetype: ArchetypeId) -> bool {
        true
    }

    /// Whether [`admits`](Self::admits) can tell two entities of one archetype apart.
    #[inline]
    fn goes_by_row(&self) -> bool {
        false
    }

    #[inline]
    fn admits(&self, _row: &Row<'_, Q::Item<'_>>) -> bool {
        true
    }
}

impl<Q: Fetch> Condition<Q> for () {}

impl<Q: Fetch, A: Condition<Q>, B: Condition<Q>> Condition<Q> for (A, B) {
    #[inline]
    fn may_admit(&self, archetype: ArchetypeId) -> bool {
        self.0.may_admit(archetype) && self.1.may_admit(archetype)
    }

    #[inline(always)]
    fn goes_by_row(&self) -> bool {
        self.0.goes_by_row() || self.1.goes_by_row()
    }

    #[inline]
    fn admits(&self, row: &Row<'_, Q::Item<'_>>) -> bool {
        self.0.admits(row) && self.1.admits(row)
    }
}

/// Requires a component. The store is `None` for a type that no entity has ever had.
pub(crate) struct With<'w>(pub(crate) Option<&'w Store>);

impl<Q: Fetch> Condition<Q> for With<'_> {
    #[inline(always)]
    fn may_admit(&self, archetype: ArchetypeId) -> bool {
        self.0.is_some_and(|store| store.may_be_in(archetype))
    }

    #[inline]
    fn goes_by_row(&self) -> bool {
        self.0.is_some_and(Store::is_sparse)
    }

    #[inline(always)]
    fn admits(&self, row: &Row<'_, Q::Item<'_>>) -> bool {
        self.0.is_some_and(|store| store.contains(row.entity, row.location))
    }
}

pub(crate) struct Without<'w>(pub(crate) Option<&'w Store>);

impl<Q: Fetch> Condition<Q> for Without<'_> {
    #[inline(always)]
    fn may_admit(&self, archetype: ArchetypeId) -> bool {
        self.0.is_none_or(|store| store.base_in(archetype).is_none())
    }

    #[inline]
    fn goes_by_row(&self) -> bool {
        self.0.is_some_and(Store::is_sparse)
    }

    #[inline(always)]
    fn admits(&self, row: &Row<'_, Q::Item<'_>>) -> bool {
        self.0.is_none_or(|store| !store.contains(row.entity, row.location))
    }
}

/// A test of an entity, given the moment from which changes count.
pub(crate) struct EntityTest<F>(pub(crate) F);

impl<Q: Fetch, F: Fn(Entity, ChangeMark) -> bool> Condition<Q> for EntityTest<F> {
    #[inline]
    fn goes_by_row(&self) -> bool {
        true
    }

    #[inline]
    fn admits(&self, row: &Row<'_, Q::Item<'_>>) -> bool {
        (self.0)(row.entity, row.since)
    }
}

pub(crate) struct Predicate<F>(pub(crate) F);

impl<Q: Fetch, F: Fn(&Q::Item<'_>) -> bool> Condition<Q> for Predicate<F> {
    #[inline]
    fn goes_by_row(&self) -> bool {
        true
    }

    #[inline]
    fn admits(&self, row: &Row<'_, Q::Item<'_>>) -> bool {
        (self.0)(row.item)
    }
}
