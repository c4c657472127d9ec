//! Loops whose bodies read the values that the loop has not lent.

use std::any::TypeId;

use super::runs::{Run, Runs};
use super::terms::writes;
use super::{Filter, Selection, Terms};
use crate::descriptor::Component;
use crate::entity::Entity;
use crate::reference::Ref;
use crate::slots::Location;
use crate::storage::{Directory, Storage};

/// Every value but those that a loop has lent mutably.
#[derive(Clone, Copy)]
pub struct Unlent<'w> {
    /// Never handed out: it would reach the rows that are lent.
    storage: &'w Storage,
    /// The one row that is lent, or `None` if any may be.
    current: Option<Location>,
    is_written: fn(TypeId) -> bool,
}

impl<'w> Unlent<'w> {
    #[inline]
    fn new<Q: Terms>(storage: &'w Storage, current: Option<Location>) -> Self {
        Self { storage, current, is_written: writes::<Q> }
    }

    /// What can be read of the storage without its values.
    #[inline]
    pub fn directory(&self) -> Directory<'w> {
        self.storage.directory()
    }

    /// The `T` that `target` leads to, unless it is lent.
    #[inline(always)]
    pub fn get<T: Component>(&self, target: impl LeadsTo<T>) -> Option<&'w T> {
        let (entity, epoch) = target.parts()?;
        // The slot comes first, since a dead handle is the likeliest miss and the least predictable.
        if !self.storage.slots().is_alive(entity) || self.is_lent::<T>(entity) {
            return None;
        }
        self.storage.instance(entity, epoch)
    }

    /// Whether the loop has lent an entity's `T` mutably, or may have on another thread.
    #[inline(always)]
    pub fn is_lent<T: Component>(&self, entity: Entity) -> bool {
        (self.is_written)(TypeId::of::<T>())
            && (self.is_parallel() || self.current == self.storage.slots().locate(entity))
    }

    /// Whether the loop lends several rows at once.
    #[inline]
    pub fn is_parallel(&self) -> bool {
        self.current.is_none()
    }
}

impl<'w, Q: Terms, F: Filter<Q>> Selection<'w, Q, F> {
    /// Calls `body` with each item, and with all that it does not borrow mutably.
    #[inline(always)]
    pub fn for_each_with(self, mut body: impl FnMut(Q::Item<'_>, Unlent<'_>)) {
        // `body` must take any lifetime, so neither its item nor what it reads outlives one call.
        let storage = self.storage;
        for run in Runs::new(self) {
            run.fold((), |(), row, item| body(item, Unlent::new::<Q>(storage, Some(row))));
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
        let storage = self.storage;
        for run in Runs::new(self) {
            run.partition(
                |item| {
                    target(item).parts().is_some_and(|(entity, _)| storage.slots().is_alive(entity))
                },
                #[inline(always)]
                |row, item, is_alive| {
                    let living = is_alive.then(|| target(&item));
                    body(item, Unlent::new::<Q>(storage, Some(row)).get(living));
                },
            );
        }
    }

    /// Splits the matches into about `count` runs for other threads. What comes with them refuses
    /// every type that the terms write.
    pub fn split(self, count: usize) -> (Vec<Run<'w, Q>>, Unlent<'w>) {
        let unlent = Unlent::new::<Q>(self.storage, None);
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
