//! Loops whose bodies reach the values that the loop has not lent.

use std::any::TypeId;

use super::filter::{ItemTest, Row, RowTest};
use super::runs::{Run, Runs};
use super::terms::{Fetch, clashes};
use super::{Claim, Filter, Reach, ReadOnly, Selection, Terms, ensure_not_aliased};
use crate::columns::ChangeMark;
use crate::descriptor::{Component, Descriptor};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, Result};
use crate::reference::Ref;
use crate::slots::Location;
use crate::storage::{Directory, Storage};

/// Every value that a loop has a right to, but for those that it has lent.
pub struct Unlent<'w> {
    /// Never handed out: it would reach the rows that are lent.
    storage: &'w Storage,
    reach: Reach<'w>,
    /// The one row that is lent, or `None` if any may be.
    current: Option<Location>,
    /// Whether the loop's terms clash with a borrow of a type, which writes or only reads.
    clashes: fn(TypeId, bool) -> bool,
    since: ChangeMark,
    now: ChangeMark,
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

    /// The `T` that `target` leads to, unless it is [refused](Self::refusal).
    #[inline(always)]
    pub fn get<T: Component>(&self, target: impl LeadsTo<T>) -> Option<&T> {
        let (entity, epoch) = target.parts()?;
        // The slot comes first, since a dead handle is the likeliest miss and the least predictable.
        if !self.storage.slots().is_alive(entity) || self.refusal::<T>(entity, false).is_some() {
            return None;
        }
        self.storage.instance(entity, epoch)
    }

    /// As [`get`](Self::get), mutably. The value counts as changed.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, target: impl LeadsTo<T>) -> Option<&mut T> {
        let (entity, epoch) = target.parts()?;
        if self.refusal::<T>(entity, true).is_some() {
            return None;
        }
        let (id, mut value) = self.storage.find::<T>(entity, epoch)?;
        self.storage.stores()[id.index()].changes.note_lent(entity, self.now);
        // SAFETY: the loop has the only right to the value and has not lent it, and nothing else is
        // reached through this while it is borrowed exclusively.
        Some(unsafe { value.as_mut() })
    }

    /// Why a living entity's `T` may not be read or written, if it may not.
    #[inline(always)]
    pub fn refusal<T: Component>(&self, entity: Entity, writes: bool) -> Option<Refusal> {
        let ty = TypeId::of::<T>();
        if let Some(refusal) = self.refusal_of_type(ty, writes) {
            return Some(refusal);
        }
        if (self.clashes)(ty, writes) && self.current == self.storage.slots().locate(entity) {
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
        self.nested()
    }

    /// As [`select`](Self::select), by terms that only read.
    #[inline]
    pub fn select_ref<Q: ReadOnly>(&self) -> Result<Selection<'_, Q, impl Filter<Q> + use<Q>>> {
        self.nested()
    }

    /// The terms do not alias, and this is borrowed exclusively if they write.
    #[inline]
    fn nested<Q: Terms>(&self) -> Result<Selection<'_, Q, ((), Outside)>> {
        let (mut refused, mut lent) = (None, None);
        Q::Fetch::each_borrow(&mut |ty, writes| {
            refused = refused.or(self.refusal_of_type(ty.id, writes).map(|why| (ty, why)));
            lent = lent.or(self.current.filter(|_| (self.clashes)(ty.id, writes)));
        });
        if let Some((ty, refusal)) = refused {
            return Err(cannot_borrow(ty, refusal));
        }
        let reach = Reach::Nested { is_leased: self.claim().is_some() };
        let all = Selection::<Q>::new(self.storage, reach, self.since, self.now);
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

    #[inline]
    fn goes_by_row((_, lent, claim): &Self::State<'_>) -> bool {
        lent.is_some() || claim.is_some()
    }

    #[inline]
    fn admits(&(storage, lent, claim): &Self::State<'_>, row: Row) -> bool {
        lent != Some(row.location) && claim.is_none_or(|it| it.covers_entity(storage, row.entity))
    }
}

impl<Q: Terms> ItemTest<Q> for Outside {}

impl<'w, Q: Terms, F: Filter<Q>> Selection<'w, Q, F> {
    /// Makes what is left of this selection's reach while one row is lent, or with `None` any.
    #[inline(always)]
    fn unlent(&self) -> impl Fn(Option<Location>) -> Unlent<'w> + use<'w, Q, F> {
        let Self { storage, reach, since, now, .. } = *self;
        move |current| Unlent { storage, reach, current, clashes: clashes::<Q::Fetch>, since, now }
    }

    /// Calls `body` with each item, and with all that it does not borrow.
    #[inline(always)]
    pub fn for_each_with(self, mut body: impl FnMut(Q::Item<'_>, Unlent<'_>)) {
        // `body` must take any lifetime, so neither its item nor what it reads outlives one call.
        let unlent = self.unlent();
        for run in Runs::new(self) {
            run.fold((), |(), row, item| body(item, unlent(Some(row))));
        }
    }

    /// Calls `body` with each item, and with the `T` that its `target` leads to.
    ///
    /// Whether a target is alive is a branch that a processor cannot guess, and a wrong guess costs more
    /// than the lookup. So neighbouring rows are first sorted by the answer, which takes no branch.
    #[inline(always)]
    pub fn for_each_following<T: Component, R: LeadsTo<T>>(
        self,
        target: impl Fn(&Q::Item<'_>) -> R,
        mut body: impl FnMut(Q::Item<'_>, Option<&T>),
    ) {
        // `body` must take any lifetime, so neither its item nor its target outlives one call.
        let (storage, unlent) = (self.storage, self.unlent());
        for run in Runs::new(self) {
            run.partition(
                |item| {
                    target(item).parts().is_some_and(|(entity, _)| storage.slots().is_alive(entity))
                },
                #[inline(always)]
                |row, item, is_alive| {
                    let living = is_alive.then(|| target(&item));
                    body(item, unlent(Some(row)).get(living));
                },
            );
        }
    }

    /// Splits the matches into about `count` runs for other threads. What comes with them refuses
    /// every type that the terms write.
    pub fn split(self, count: usize) -> (Vec<Run<'w, Q>>, Unlent<'w>) {
        let unlent = self.unlent()(None);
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

/// What can lead to a `T`: an [`Entity`], a [`Ref<T>`], or an `Option` of either.
pub trait LeadsTo<T>: Target {}

/// The sealed half of [`LeadsTo`].
pub trait Target: Copy {
    /// The entity, and the epoch if only one instance will do.
    fn parts(self) -> Option<(Entity, Option<u32>)>;
}

impl<T> LeadsTo<T> for Entity {}
impl Target for Entity {
    #[inline]
    fn parts(self) -> Option<(Entity, Option<u32>)> {
        Some((self, None))
    }
}

impl<T> LeadsTo<T> for Ref<T> {}
impl<T> Target for Ref<T> {
    #[inline]
    fn parts(self) -> Option<(Entity, Option<u32>)> {
        Some((self.entity, Some(self.epoch)))
    }
}

impl<T, R: LeadsTo<T>> LeadsTo<T> for Option<R> {}
impl<R: Target> Target for Option<R> {
    #[inline]
    fn parts(self) -> Option<(Entity, Option<u32>)> {
        self?.parts()
    }
}
