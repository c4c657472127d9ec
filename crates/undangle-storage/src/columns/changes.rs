//! When each instance of a component was added, and when it was last borrowed mutably.
//!
//! A type is tracked from the first time that a filter asks about it; until then it pays one
//! predictable branch. Stamps lie in the order of their values, so a loop reads and writes them as arrays.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::dirty::DirtySlots;
use crate::entity::Entity;
use crate::slots::Location;
use crate::util::{grow_to, rarely};

/// A moment to measure changes from; see `World::mark_changes`.
/// The default lies before every change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangeMark(pub(crate) u64);

/// Which of an instance's two stamps is meant.
#[derive(Clone, Copy)]
pub(crate) enum Stamp {
    Added,
    Changed,
}

/// The stamps of one component. They are atomic only so that queries can start tracking and stamp
/// rows through a shared borrow.
///
/// A stamp that is missing or zero means "not since tracking began". Those past an archetype's last
/// row mean nothing, and are overwritten when a row comes there.
#[derive(Default)]
pub(crate) struct Changes {
    /// Zero while untracked. It stands in for the stamps of instances that are older.
    tracked_from: AtomicU64,
    /// By archetype, then by [`Stamp`], then by row. See `Store::stamped_at` for a sparse component.
    stamps: Vec<[Vec<AtomicU64>; 2]>,
    /// Only for a type that is followed. It covers the slot of every instance.
    dirty: Option<Box<DirtySlots>>,
}

impl Changes {
    #[inline]
    pub(crate) fn is_tracked(&self) -> bool {
        self.tracked_from.load(Relaxed) != 0
    }

    /// Begins to track a type that is not tracked.
    pub(crate) fn track(&self, now: ChangeMark) {
        self.tracked_from.store(now.0, Relaxed);
    }

    /// Stops tracking, unless the type is followed.
    pub(crate) fn untrack(&mut self) {
        if self.dirty.is_none() {
            *self = Self::default();
        }
    }

    /// Forgets the stamps, for a component whose instances are all replaced.
    pub(crate) fn clear(&mut self) {
        self.stamps.clear();
    }

    /// Stamps new instances that lie side by side from `first` on. The type is tracked.
    #[inline(never)]
    pub(crate) fn note_added(&mut self, entities: &[Entity], first: Location, now: ChangeMark) {
        for list in self.cover(first, entities.len()) {
            list.iter_mut().for_each(|stamp| *stamp.get_mut() = now.0);
        }
        entities.iter().for_each(|&entity| self.list_as_changed(entity));
    }

    /// Stamps an instance. The type is tracked.
    #[inline(never)]
    pub(crate) fn note_changed(&mut self, entity: Entity, at: Location, now: ChangeMark) {
        *self.cover(at, 1)[Stamp::Changed as usize][0].get_mut() = now.0;
        self.list_as_changed(entity);
    }

    /// Lists an entity among those that have changed, if the type is followed.
    #[inline]
    pub(crate) fn list_as_changed(&mut self, entity: Entity) {
        if let Some(dirty) = &mut self.dirty {
            dirty.cover(entity.index() + 1);
            dirty.insert(entity.index());
        }
    }

    /// Has the stamps follow a value that has moved.
    pub(crate) fn copy(&mut self, from: Location, to: Location) {
        let stamps = [Stamp::Added, Stamp::Changed].map(|which| self.stored(which, from));
        for (list, stamp) in self.cover(to, 1).into_iter().zip(stamps) {
            *list[0].get_mut() = stamp;
        }
    }

    /// Both stamps of `len` rows, for which the lists first grow.
    #[inline]
    pub(crate) fn cover(&mut self, first: Location, len: usize) -> [&mut [AtomicU64]; 2] {
        let rows = first.rows(len);
        grow_to(&mut self.stamps, first.archetype.index(), Default::default).each_mut().map(
            |list| {
                if let Some(last) = rows.end.checked_sub(1) {
                    grow_to(list, last, AtomicU64::default);
                }
                &mut list[rows.clone()]
            },
        )
    }

    /// Also lists the slots that change from now on. The type is tracked, and no instance has a slot
    /// from `slots` on.
    pub(crate) fn follow(&mut self, slots: usize) {
        self.dirty.get_or_insert_default().cover(slots);
    }

    pub(crate) fn unfollow(&mut self) {
        self.dirty = None;
    }

    pub(crate) fn drain_followed(&mut self, visit: impl FnMut(usize)) {
        if let Some(dirty) = &mut self.dirty {
            dirty.drain(visit);
        }
    }

    /// What stamps `len` rows as a query lends them mutably; `None` if they have no stamps. A tracked
    /// type lacks them only if tracking has begun during that same loop, and so stands for `now` already.
    #[inline(always)]
    pub(crate) fn stamper(&self, first: Location, len: usize) -> Option<Stamper<'_>> {
        let [_, changed] = self.stamps.get(first.archetype.index())?;
        Some(Stamper { stamps: changed.get(first.rows(len))?, dirty: self.dirty.as_deref() })
    }

    /// Which of the rows from `first` on have a stamp that is later than `mark`.
    #[inline]
    pub(crate) fn later_than(&self, which: Stamp, first: Location, mark: ChangeMark) -> Recent<'_> {
        let stamps = self.stamps_from(which, first);
        Recent { stamps, mark, are_all: self.tracked_from.load(Relaxed) > mark.0 }
    }

    /// The moment of the last change, or of the start of tracking if that is later.
    pub(crate) fn last_change(&self, at: Location) -> ChangeMark {
        ChangeMark(self.stored(Stamp::Changed, at).max(self.tracked_from.load(Relaxed)))
    }

    fn stored(&self, which: Stamp, at: Location) -> u64 {
        self.stamps_from(which, at).first().map_or(0, |stamp| stamp.load(Relaxed))
    }

    #[inline]
    fn stamps_from(&self, which: Stamp, first: Location) -> &[AtomicU64] {
        let lists = self.stamps.get(first.archetype.index());
        lists.and_then(|it| it[which as usize].get(first.row as usize..)).unwrap_or_default()
    }
}

/// The right to mark some rows as changed.
#[derive(Clone, Copy)]
pub struct Stamper<'w> {
    stamps: &'w [AtomicU64],
    dirty: Option<&'w DirtySlots>,
}

impl Stamper<'_> {
    /// Marks the row at `offset`, whose entity is given.
    ///
    /// # Safety
    /// It is one of these rows.
    #[inline(always)]
    pub(crate) unsafe fn mark(self, offset: usize, entity: &Entity, now: ChangeMark) {
        // SAFETY: the caller's promise.
        unsafe { self.stamps.get_unchecked(offset) }.store(now.0, Relaxed);
        if let Some(dirty) = self.dirty {
            rarely();
            dirty.insert(entity.index());
        }
    }

    /// Marks all of these rows, whose entities are given.
    #[inline]
    pub(crate) fn mark_all(self, entities: &[Entity], now: ChangeMark) {
        self.stamps.iter().for_each(|stamp| stamp.store(now.0, Relaxed));
        if let Some(dirty) = self.dirty {
            entities.iter().for_each(|entity| dirty.insert(entity.index()));
        }
    }

    /// The same for only some of the rows.
    #[inline(always)]
    pub(crate) fn narrow(self, rows: Range<usize>) -> Self {
        Self { stamps: &self.stamps[rows], ..self }
    }
}

/// Tells which of some rows have changed lately.
#[derive(Clone, Copy)]
pub struct Recent<'w> {
    stamps: &'w [AtomicU64],
    mark: ChangeMark,
    /// Whether tracking has begun after the mark.
    are_all: bool,
}

impl Recent<'_> {
    #[inline(always)]
    pub(crate) fn has(self, offset: usize) -> bool {
        self.are_all || self.stamps.get(offset).is_some_and(|it| it.load(Relaxed) > self.mark.0)
    }
}
