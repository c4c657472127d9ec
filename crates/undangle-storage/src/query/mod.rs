//! Loops over the entities that have certain components.
//!
//! There are no borrow flags. A [`Selection`] with mutable terms is made only if those do not alias,
//! and only from `&mut Storage`, from a [`Lease`], or from an [`Unlent`] that is borrowed exclusively.
//! It is consumed by its one loop, which lends each row once.

mod blocks;
mod candidates;
mod claims;
mod filter;
mod iter;
mod lookup;
mod raw;
mod runs;
mod terms;
mod type_filters;
mod unlent;

use self::candidates::Candidates;
pub use self::candidates::among;
use self::claims::Claim;
pub use self::claims::{ClaimGroup, Claims, Lease, Overlap};
pub use self::filter::Filter;
use self::filter::{EntityTest, Predicate, RowTest};
pub use self::iter::QueryIter;
pub use self::lookup::{EntityOrRef, first_repeat};
pub use self::raw::RawRun;
pub use self::runs::Run;
use self::runs::{Criteria, Runs};
use self::terms::Fetch;
pub use self::terms::{Has, Mut, Named, Or, ReadOnly, Slices, TermField, TermStruct, Terms};
pub use self::type_filters::{Added, Changed, TypeFilter, With, Without};
pub use self::unlent::{Refusal, Unlent};
use crate::columns::ChangeMark;
use crate::descriptor::{Component, Descriptor};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, Result};
use crate::slots::Locator;
use crate::storage::{Directory, Storage};

/// The entities that have the components in `Q` and pass the conditions in `F`.
pub struct Selection<'w, Q: Terms, F: Filter<Q> = ()> {
    storage: &'w Storage,
    locator: Locator<'w>,
    reach: Reach<'w>,
    candidates: Candidates<'w>,
    criteria: Criteria<'w, Q, F>,
}

/// Which values a selection has a right to, for the bodies of its loops.
#[derive(Clone, Copy)]
enum Reach<'w> {
    /// The selection may read and write all of them.
    Exclusive,
    /// The selection may read all of them.
    Shared,
    /// Only those of its claim, since other queries have the rest.
    Claimed(&'w Claim),
    /// Only its own items, since it lies inside another loop.
    Nested { is_leased: bool },
}

impl Storage {
    /// Selects by any terms, or fails if they borrow one type mutably and once more. Changes count
    /// from `since`.
    #[inline(always)]
    pub fn select<Q: Terms>(&mut self, since: ChangeMark) -> Result<Selection<'_, Q>> {
        ensure_not_aliased::<Q>()?;
        self.prepare_to_lend();
        // SAFETY: the terms do not alias, and the selection keeps the storage borrowed exclusively.
        Ok(unsafe { Selection::new(self, Reach::Exclusive, since, self.now()) })
    }

    /// Selects by terms that only read.
    #[inline]
    pub fn select_ref<Q: ReadOnly>(&self, since: ChangeMark) -> Selection<'_, Q> {
        // SAFETY: the terms and the reach only read, and no value is written while the storage is shared.
        unsafe { Selection::new(self, Reach::Shared, since, self.now()) }
    }
}

/// Names the types that every match of `Q` has.
pub fn needed_types<Q: Terms>() -> Vec<&'static Descriptor> {
    let mut types = Vec::new();
    Q::Fetch::each_needed(&mut |ty| types.push(ty));
    types
}

#[inline(always)]
fn ensure_not_aliased<Q: Terms>() -> Result<()> {
    match terms::aliased_type::<Q::Fetch>() {
        Some(info) => Err(aliased(info)),
        None => Ok(()),
    }
}

#[cold]
fn aliased(info: &Descriptor) -> Error {
    Error::new(ErrorKind::Aliased, format_args!("the query borrows {info} twice, once mutably"))
}

impl<'w, Q: Terms, F: TypeFilter + Filter<Q>> Selection<'w, Q, F> {
    /// Selects the matches in a storage.
    ///
    /// # Safety
    /// If it lends anything, the terms do not alias, and for `'w` nothing else uses what it lends
    /// mutably, or writes what it lends shared. That includes what `reach` opens to a loop's body.
    #[inline(always)]
    unsafe fn new(
        storage: &'w Storage,
        reach: Reach<'w>,
        since: ChangeMark,
        now: ChangeMark,
    ) -> Self {
        let (stores, filter) = (Q::Fetch::stores(storage, now), F::state(storage));
        let mut candidates = Candidates::all(storage);
        if let Some(stores) = stores {
            Q::Fetch::each_required(stores, &mut |store| candidates.require(store));
        }
        F::each_required(&filter, &mut |store| candidates.require(store));
        let locator = storage.slots().locator();
        let criteria = Criteria { stores, filter, since, now };
        Self { storage, locator, reach, candidates, criteria }
    }

    /// The same selection for one loop, after which this one serves again.
    #[inline]
    pub fn reborrow(&mut self) -> Selection<'_, Q, F> {
        // SAFETY: this selection stays borrowed exclusively for as long as the copy and its items live.
        unsafe { self.duplicate(self.reach) }
    }

    /// As [`reborrow`](Self::reborrow), for any number of loops at once.
    #[inline]
    pub fn share(&self) -> Selection<'_, Q, F>
    where
        Q: ReadOnly,
    {
        let reach = match self.reach {
            Reach::Exclusive => Reach::Shared,
            narrower => narrower,
        };
        // SAFETY: the terms only read, as does a claim made of them, and any other reach now writes
        // nothing. This selection cannot write while it is borrowed.
        unsafe { self.duplicate(reach) }
    }

    /// Whether an entity matches. Nothing counts as changed.
    #[inline]
    pub fn contains(&self, target: impl EntityOrRef) -> bool {
        // SAFETY: the run is dropped unused, and an item that was lent mutably would keep this
        // selection borrowed exclusively. A type filter looks at no item.
        unsafe { self.find(target) }.is_some()
    }

    /// Whether nothing matches. No row counts as changed.
    pub fn is_empty(&self) -> bool {
        // SAFETY: the copy lends nothing, and a type filter looks at no item.
        Runs::new(unsafe { self.duplicate(self.reach) }).are_empty()
    }

    /// Makes a second selection of the same entities.
    ///
    /// # Safety
    /// `reach` is no wider than this one's. For `'a`, no value that this selection or a copy of it
    /// lends mutably, as an item or through its reach, is lent by another of them.
    #[inline]
    unsafe fn duplicate<'a>(&'a self, reach: Reach<'a>) -> Selection<'a, Q, F> {
        let candidates = self.candidates.clone();
        let Criteria { since, now, .. } = self.criteria;
        // SAFETY: this selection has the right to those values, and the caller keeps the two apart.
        Selection { candidates, ..unsafe { Selection::new(self.storage, reach, since, now) } }
    }
}

impl<'w, Q: Terms, F: Filter<Q>> Selection<'w, Q, F> {
    /// What can be read of the storage without its values.
    #[inline]
    pub fn directory(&self) -> Directory<'w> {
        self.storage.directory()
    }

    /// Whether it has a right only to what it has claimed, as a system's parameter does.
    #[inline]
    pub fn is_leased(&self) -> bool {
        matches!(self.reach, Reach::Claimed(_) | Reach::Nested { is_leased: true })
    }

    /// Keeps the entities that have a `T`.
    #[inline(always)]
    pub fn with<T: Component>(self) -> Selection<'w, Q, impl Filter<Q>> {
        self.and_type::<With<T>>()
    }

    /// Keeps the entities that have no `T`.
    #[inline(always)]
    pub fn without<T: Component>(self) -> Selection<'w, Q, impl Filter<Q>> {
        self.and_type::<Without<T>>()
    }

    /// Keeps the entities whose item passes `predicate`.
    #[inline]
    pub fn filter<P: Fn(&Q::Item<'_>) -> bool>(
        self,
        predicate: P,
    ) -> Selection<'w, Q, impl Filter<Q>> {
        self.and::<Predicate<P>>(predicate)
    }

    /// Keeps the entities that pass `test`. If `passing` is given, it lists them all.
    pub fn test<T: Fn(Entity) -> bool>(
        mut self,
        passing: Option<Vec<Entity>>,
        test: T,
    ) -> Selection<'w, Q, impl Filter<Q>> {
        self.candidates.narrow(passing);
        self.and::<EntityTest<T>>(test)
    }

    /// Looks only at `entities`: in their order, each once.
    pub fn among(mut self, entities: impl Iterator<Item = Entity>) -> Self {
        self.candidates.restrict(entities);
        self
    }

    /// Keeps the entities that have gained a `T` since the mark.
    pub fn added<T: Component>(self) -> Selection<'w, Q, impl Filter<Q>> {
        self.track::<T>();
        self.and_type::<Added<T>>()
    }

    /// Keeps the entities whose `T` has been added, overwritten or borrowed mutably since the mark.
    pub fn changed<T: Component>(self) -> Selection<'w, Q, impl Filter<Q>> {
        self.track::<T>();
        self.and_type::<Changed<T>>()
    }

    /// Has changes count from another mark.
    pub fn since(mut self, mark: ChangeMark) -> Self {
        self.criteria.since = mark;
        self
    }

    /// The number of matches. It borrows none, so none counts as changed.
    pub fn count(self) -> usize {
        Runs::new(self).map(|run| run.len()).sum()
    }

    /// Calls `body` with each item.
    #[inline(always)]
    pub fn for_each(self, mut body: impl FnMut(Q::Item<'w>)) {
        Runs::new(self).fold((), |(), item| body(item));
    }

    /// The matches as slices of equal length.
    #[inline(always)]
    pub fn slices(self) -> impl Iterator<Item = Slices<'w, Q>> {
        Runs::new(self).map(|run| run.into_slices())
    }

    fn track<T: Component>(&self) {
        if let Some(store) = self.storage.store_of(Descriptor::of::<T>().id) {
            self.storage.track(store);
        }
    }

    #[inline(always)]
    fn and_type<G: TypeFilter + Filter<Q>>(mut self) -> Selection<'w, Q, (F, G)> {
        let state = G::state(self.storage);
        G::each_required(&state, &mut |store| self.candidates.require(store));
        self.and::<G>(state)
    }

    #[inline(always)]
    fn and<G: Filter<Q>>(self, next: <G as RowTest>::State<'w>) -> Selection<'w, Q, (F, G)> {
        let Self { storage, locator, reach, candidates, criteria } = self;
        let Criteria { stores, filter, since, now } = criteria;
        let criteria = Criteria { stores, filter: (filter, next), since, now };
        Selection { storage, locator, reach, candidates, criteria }
    }
}
