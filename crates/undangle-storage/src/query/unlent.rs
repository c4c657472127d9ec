//! Loops whose bodies reach the values that the loop has not lent.

use std::any::TypeId;
use std::ptr::NonNull;

use super::candidates::Span;
use super::filter::{ItemTest, RowTest};
use super::runs::{Criteria, Run, Runs};
use super::terms::{Fetch, clashes, store_among};
use super::{Claim, Filter, Reach, ReadOnly, Selection, Terms, ensure_not_aliased};
use crate::columns::{ChangeMark, Store};
use crate::descriptor::{Component, Descriptor};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, Result};
use crate::slots::{Location, Locator};
use crate::storage::{Directory, Storage};

/// Every value that a loop has a right to, but for those that it has lent.
pub struct Unlent<'w> {
    /// Never handed out: it would reach the rows that are lent.
    storage: &'w Storage,
    locator: Locator<'w>,
    reach: Reach<'w>,
    /// The one row that is lent, or `None` if any may be.
    current: Option<Location>,
    /// Whether the loop's terms clash with a borrow of a type, which writes or only reads.
    clashes: fn(TypeId, bool) -> bool,
    /// Finds the store of one of the loop's own types, which is quicker than asking the storage.
    own_stores: &'w dyn OwnStores,
    since: ChangeMark,
    now: ChangeMark,
}

trait OwnStores: Sync {
    fn find(&self, ty: TypeId) -> Option<&Store>;
}

struct StoresOf<'w, Q: Fetch>(Q::Stores<'w>);

impl<Q: Fetch> OwnStores for StoresOf<'_, Q> {
    #[inline(always)]
    fn find(&self, ty: TypeId) -> Option<&Store> {
        store_among::<Q>(self.0, ty)
    }
}

/// Why the body of a loop may not borrow a value.
#[derive(Clone, Copy)]
pub enum Refusal {
    /// The loop has lent it.
    Lent,
    /// The loop runs on several threads, and writes that type or is asked to write.
    Parallel,
    /// The loop has a world that is shared, and is asked to write.
    Shared,
    /// The loop's query is a system's parameter, which does not cover the value.
    Unclaimed,
    /// The loop lies inside another.
    Nested,
}

impl Refusal {
    /// The error that says so.
    #[cold]
    pub fn to_error(self) -> Error {
        let reason = match self {
            Self::Lent => "this loop has lent it; use the loop's own item",
            Self::Parallel => {
                "a parallel loop writes that type; copy it first, or use `for_each_with`"
            }
            Self::Shared => "this loop may only read; make it with `query`",
            Self::Unclaimed => {
                "a system's query reaches only what it names; give the system another parameter"
            }
            Self::Nested => "a loop inside another reaches only its own items",
        };
        Error::new(ErrorKind::Aliased, reason)
    }
}

impl<'w> Unlent<'w> {
    /// What can be read of the storage without its values.
    #[inline]
    pub fn directory(&self) -> Directory<'w> {
        self.storage.directory()
    }

    /// Whether the loop has a right to the whole world.
    #[inline]
    pub fn reaches_all(&self) -> bool {
        matches!(self.reach, Reach::Exclusive | Reach::Shared)
    }

    /// An entity's `T`, unless that is [refused](Self::refusal), or an epoch is given and it has another.
    #[inline(always)]
    pub fn get<T: Component>(&self, entity: Entity, epoch: Option<u32>) -> Option<&T> {
        let (_, location, value) = self.find::<T>(entity, epoch)?;
        if self.refusal_at::<T>(entity, location, false).is_some() {
            return None;
        }
        // SAFETY: the loop has a right to read the value, and has not lent it mutably.
        Some(unsafe { value.as_ref() })
    }

    /// As [`get`](Self::get), mutably. The value counts as changed.
    #[inline(always)]
    pub fn get_mut<T: Component>(&mut self, entity: Entity, epoch: Option<u32>) -> Option<&mut T> {
        let (store, location, mut value) = self.find::<T>(entity, epoch)?;
        if self.refusal_at::<T>(entity, location, true).is_some() {
            return None;
        }
        if let Some(stamper) = store.stamper(entity, location, 1) {
            stamper.mark_all(&[entity], self.now);
        }
        // SAFETY: the loop has the only right to the value and has not lent it, and nothing else is
        // reached through this while it is borrowed exclusively.
        Some(unsafe { value.as_mut() })
    }

    #[inline(always)]
    fn find<T: Component>(
        &self,
        entity: Entity,
        epoch: Option<u32>,
    ) -> Option<(&'w Store, Location, NonNull<T>)> {
        let ty = TypeId::of::<T>();
        let store = self.own_stores.find(ty).or_else(|| self.storage.store_of(ty))?;
        let location = self.locator.locate(entity)?;
        // SAFETY: the store is `T`'s and the location is current.
        Some((store, location, unsafe { store.instance(entity, location, epoch)? }))
    }

    /// Why a living entity's `T` may not be read or written, if it may not.
    #[inline(always)]
    pub fn refusal<T: Component>(&self, entity: Entity, writes: bool) -> Option<Refusal> {
        self.refusal_at::<T>(entity, self.storage.slots().locate(entity)?, writes)
    }

    #[inline(always)]
    fn refusal_at<T: Component>(
        &self,
        entity: Entity,
        at: Location,
        writes: bool,
    ) -> Option<Refusal> {
        let ty = TypeId::of::<T>();
        if let Some(refusal) = self.refusal_of_type(ty, writes) {
            return Some(refusal);
        }
        if (self.clashes)(ty, writes) && self.current == Some(at) {
            return Some(Refusal::Lent);
        }
        let is_unclaimed = self.claim().is_some_and(|it| !it.covers_entity(self.storage, entity));
        is_unclaimed.then_some(Refusal::Unclaimed)
    }

    /// Why no value of a type may be read or written, if none may.
    #[inline(always)]
    fn refusal_of_type(&self, ty: TypeId, writes: bool) -> Option<Refusal> {
        match self.reach {
            Reach::Nested { .. } => Some(Refusal::Nested),
            Reach::Shared if writes => Some(Refusal::Shared),
            Reach::Claimed(claim) if !claim.covers_type(ty, writes) => Some(Refusal::Unclaimed),
            _ if self.current.is_none() && (writes || (self.clashes)(ty, false)) => {
                Some(Refusal::Parallel)
            }
            _ => None,
        }
    }

    #[inline]
    fn claim(&self) -> Option<&'w Claim> {
        match self.reach {
            Reach::Claimed(claim) => Some(claim),
            _ => None,
        }
    }

    /// A selection inside the loop. It leaves out the loop's row if its terms clash with the loop's.
    #[inline]
    pub fn select<Q: Terms>(&mut self) -> Result<Selection<'_, Q, impl Filter<Q> + use<Q>>> {
        ensure_not_aliased::<Q>()?;
        // SAFETY: the terms do not alias, and the selection keeps this borrowed exclusively.
        unsafe { self.nested() }
    }

    /// As [`select`](Self::select), by terms that only read.
    #[inline]
    pub fn select_ref<Q: ReadOnly>(&self) -> Result<Selection<'_, Q, impl Filter<Q> + use<Q>>> {
        // SAFETY: the terms only read, so they cannot alias either.
        unsafe { self.nested() }
    }

    /// Makes a selection inside the loop, or fails if the loop refuses one of its types.
    ///
    /// # Safety
    /// The terms do not alias. If they write, this stays borrowed exclusively for as long as the
    /// selection and its items live.
    #[inline]
    unsafe fn nested<Q: Terms>(&self) -> Result<Selection<'_, Q, ((), Outside)>> {
        let (mut refused, mut lent) = (None, None);
        Q::Fetch::each_borrow(&mut |ty, writes| {
            refused = refused.or(self.refusal_of_type(ty.id, writes).map(|why| (ty, why)));
            lent = lent.or(self.current.filter(|_| (self.clashes)(ty.id, writes)));
        });
        if let Some((ty, refusal)) = refused {
            return Err(cannot_borrow(ty, refusal));
        }
        let reach = Reach::Nested { is_leased: self.claim().is_some() };
        // SAFETY: the loop has a right to each type, and `Outside`, added before anything is lent,
        // keeps the selection off the lent row and within the claim. The caller promises the rest.
        let all = unsafe { Selection::<Q>::new(self.storage, reach, self.since, self.now) };
        Ok(all.and::<Outside>((self.storage, lent, self.claim())))
    }
}

#[cold]
fn cannot_borrow(ty: &Descriptor, refusal: Refusal) -> Error {
    refusal.to_error().context(format_args!("cannot borrow {ty} inside this loop"))
}

/// Keeps a query inside a loop off the row that is lent, and within the loop's claim.
struct Outside;

impl RowTest for Outside {
    type State<'w> = (&'w Storage, Option<Location>, Option<&'w Claim>);
    type Rows<'w> = Span<'w>;

    #[inline]
    fn rows<'w>(_: &Self::State<'w>, span: Span<'w>, _: ChangeMark) -> Option<Self::Rows<'w>> {
        Some(span)
    }

    #[inline]
    fn admits(&(storage, lent, claim): &Self::State<'_>, span: Span<'_>, offset: usize) -> bool {
        lent != Some(span.at.plus(offset))
            && claim.is_none_or(|it| it.covers_entity(storage, span.entities[offset]))
    }
}

impl<Q: Terms> ItemTest<Q> for Outside {}

impl<'w, Q: Terms, F: Filter<Q>> Selection<'w, Q, F> {
    /// What is left of this selection's reach while any row is lent.
    #[inline(always)]
    fn unlent(&self) -> Unlent<'w> {
        let Self { storage, locator, reach, criteria: Criteria { since, now, .. }, .. } = *self;
        let (clashes, own_stores) = (clashes::<Q::Fetch>, &StoresOf::<()>(()));
        Unlent { storage, locator, reach, current: None, clashes, own_stores, since, now }
    }

    /// Calls `body` with each item, and with all that it does not borrow.
    #[inline(always)]
    pub fn for_each_with(self, mut body: impl FnMut(Q::Item<'_>, Unlent<'_>)) {
        let (unlent, Some(stores)) = (self.unlent(), self.criteria.stores) else { return };
        let own_stores = &StoresOf::<Q::Fetch>(stores);
        // `body` must take any lifetime, so neither its item nor what it reads outlives one call.
        Runs::new(self).for_each(
            #[inline(always)]
            |row, item| body(item, Unlent { current: Some(row), own_stores, ..unlent }),
        );
    }

    /// Splits the matches into about `count` runs for other threads. What comes with them refuses
    /// every type that the terms write.
    pub fn split(self, count: usize) -> (Vec<Run<'w, Q>>, Unlent<'w>) {
        let unlent = self.unlent();
        let runs: Vec<_> = Runs::new(self).collect();
        let piece_rows = runs.iter().map(Run::len).sum::<usize>().div_ceil(count);
        let mut pieces = Vec::with_capacity(runs.len());
        for mut run in runs {
            while run.len() > 0 {
                pieces.push(run.split_off_front(piece_rows));
            }
        }
        (pieces, unlent)
    }
}
