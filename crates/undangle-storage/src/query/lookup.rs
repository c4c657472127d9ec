//! Fetching a query's item for a given entity.

use std::any::TypeId;

use super::candidates::Span;
use super::runs::{Run, Unsifted};
use super::{Filter, Reach, ReadOnly, Selection, Terms};
use crate::descriptor::Component;
use crate::entity::Entity;
use crate::reference::{AnyRef, Ref};
use crate::storage::{Directory, Storage};

/// What a query can look up: an [`Entity`], or a [`Ref`], which leads to its entity until it is stale.
pub trait EntityOrRef: Names {}

/// The sealed half of [`EntityOrRef`].
pub trait Names: Copy {
    fn entity(self) -> Entity;

    /// Itself, if it is a reference whose instance has gone.
    fn if_stale(self, directory: Directory<'_>) -> Option<AnyRef>;
}

impl EntityOrRef for Entity {}

impl Names for Entity {
    #[inline]
    fn entity(self) -> Self {
        self
    }

    #[inline]
    fn if_stale(self, _: Directory<'_>) -> Option<AnyRef> {
        None
    }
}

impl<T: Component> EntityOrRef for Ref<T> {}

impl<T: Component> Names for Ref<T> {
    #[inline]
    fn entity(self) -> Entity {
        self.entity
    }

    #[inline]
    fn if_stale(self, directory: Directory<'_>) -> Option<AnyRef> {
        let is_current = directory.store_of(TypeId::of::<T>()).is_some_and(|store| {
            store.epoch(self.entity) == self.epoch && directory.has(self.entity, store.id)
        });
        (!is_current).then(|| self.into())
    }
}

impl<'w, Q: Terms, F: Filter<Q>> Selection<'w, Q, F> {
    /// An entity's item, if it matches.
    #[inline(always)]
    pub fn get(&self, target: impl EntityOrRef) -> Option<Q::Item<'_>>
    where
        Q: ReadOnly,
    {
        // SAFETY: the terms only read.
        unsafe { self.find(target) }?.next()
    }

    /// An entity's item, if it matches, for any terms.
    #[inline(always)]
    pub fn get_mut(&mut self, target: impl EntityOrRef) -> Option<Q::Item<'_>> {
        // SAFETY: the item keeps this selection borrowed exclusively, as did any before it.
        unsafe { self.find(target) }?.next()
    }

    /// The items of several entities, or the position of one that comes twice or does not match.
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        targets: [impl EntityOrRef; N],
    ) -> Result<[Q::Item<'_>; N], usize> {
        // SAFETY: the items keep this selection borrowed exclusively, as did any before them.
        unsafe { self.lend_all(targets) }
    }

    /// As [`get_mut`](Self::get_mut), for as long as the storage is borrowed.
    #[inline(always)]
    pub fn into_one(self, target: impl EntityOrRef) -> Option<Q::Item<'w>> {
        // SAFETY: this selection is consumed, so no earlier item is in use and no other follows.
        unsafe { self.find(target) }?.next()
    }

    /// As [`get_disjoint_mut`](Self::get_disjoint_mut), for as long as the storage is borrowed.
    pub fn into_disjoint<const N: usize>(
        self,
        targets: [impl EntityOrRef; N],
    ) -> Result<[Q::Item<'w>; N], usize> {
        // SAFETY: this selection is consumed, so no earlier item is in use and no other follows.
        unsafe { self.lend_all(targets) }
    }

    /// Lends the items of several entities, or gives the position of one that repeats or does not match.
    ///
    /// # Safety
    /// No item that this selection has lent is in use, and it lends no other for `'a`.
    unsafe fn lend_all<'a, const N: usize>(
        &self,
        targets: [impl EntityOrRef; N],
    ) -> Result<[Q::Item<'a>; N], usize>
    where
        'w: 'a,
    {
        // SAFETY: no earlier item is in use, by the caller's promise. The runs lend only after all
        // have been found, and only if no entity comes twice.
        let runs: [Option<Run<'w, Q>>; N] = targets.map(|target| unsafe { self.find(target) });
        match first_repeat(&targets).or(runs.iter().position(Option::is_none)) {
            Some(position) => Err(position),
            None => Ok(runs.map(|run| run.and_then(|mut run| run.next()).expect("all match"))),
        }
    }

    /// The run of one entity, if it matches.
    ///
    /// # Safety
    /// If the terms write, no other item of that entity from this selection is in use while the
    /// filter looks at its item, or while the item that the run lends is in use.
    #[inline(always)]
    pub(super) unsafe fn find(&self, target: impl EntityOrRef) -> Option<Run<'w, Q>> {
        // SAFETY: `new` has taken the locator from this storage.
        let span = unsafe { Span::of(self.storage, self.locator, target.entity()) }?;
        if target.if_stale(self.directory()).is_some() || self.candidates.rule_out(target.entity())
        {
            return None;
        }
        // SAFETY: the span is one row of this selection's storage, and the caller keeps that row from
        // being lent twice. The new run has not passed it yet.
        unsafe { Unsifted::over(span, &self.criteria)?.into_passing(&self.criteria.filter) }
    }
}

impl Storage {
    /// Whether an entity is alive and matches some terms, which may write since nothing is lent.
    pub fn satisfies<Q: Terms>(&self, entity: Entity) -> bool {
        // SAFETY: `contains` lends nothing.
        unsafe { Selection::<Q>::new(self, Reach::Shared, self.now(), self.now()) }.contains(entity)
    }
}

/// The position of the first target whose entity has come before.
pub fn first_repeat(targets: &[impl EntityOrRef]) -> Option<usize> {
    let is_repeat = |&position: &usize| {
        targets[..position].iter().any(|earlier| earlier.entity() == targets[position].entity())
    };
    (0..targets.len()).find(is_repeat)
}
