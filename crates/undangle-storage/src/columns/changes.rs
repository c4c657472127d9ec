//! When each instance of a component was added, and when it was last borrowed mutably.
//!
//! A type is tracked from the first time that a filter asks about it; until then it pays one
//! predictable branch. Stamps are kept by slot, so moves between archetypes do not touch them.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::dirty::DirtySlots;
use crate::entity::Entity;

/// A moment to measure changes from; see `World::mark_changes`.
/// The default lies before every change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangeMark(pub(crate) u64);

/// The stamps of one component. They are atomic only so that queries can start tracking and stamp
/// rows through a shared borrow.
#[derive(Default)]
pub(crate) struct Changes {
    /// Zero while untracked. It stands in for the stamps of instances that are older.
    tracked_from: AtomicU64,
    stamps: Vec<Stamps>,
    /// Only for a type that is followed. It covers every slot that has stamps.
    dirty: Option<Box<DirtySlots>>,
}

/// Zero means "not since tracking began".
#[derive(Default)]
struct Stamps {
    added: u64,
    changed: AtomicU64,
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

    #[inline]
    pub(crate) fn note_added(&mut self, entity: Entity, now: ChangeMark) {
        if self.is_tracked() {
            *self.stamps_to_change(entity.index()) = Stamps { added: now.0, changed: now.0.into() };
        }
    }

    #[inline]
    pub(crate) fn note_changed(&mut self, entity: Entity, now: ChangeMark) {
        if self.is_tracked() {
            *self.stamps_to_change(entity.index()).changed.get_mut() = now.0;
        }
    }

    /// Readies the stamps of `slots` slots for [`note_lent`](Self::note_lent).
    #[inline]
    pub(crate) fn cover(&mut self, slots: usize) {
        if self.is_tracked() && slots > self.stamps.len() {
            self.grow(slots);
        }
    }

    #[inline(never)]
    fn grow(&mut self, slots: usize) {
        self.stamps.resize_with(slots, Stamps::default);
        if let Some(dirty) = &mut self.dirty {
            dirty.cover(slots);
        }
    }

    /// Also lists the slots that change from now on. The type is tracked.
    pub(crate) fn follow(&mut self) {
        self.dirty.get_or_insert_default().cover(self.stamps.len());
    }

    pub(crate) fn unfollow(&mut self) {
        self.dirty = None;
    }

    pub(crate) fn drain_followed(&mut self, visit: impl FnMut(usize)) {
        if let Some(dirty) = &mut self.dirty {
            dirty.drain(visit);
        }
    }

    /// Stamps a row that a query lends mutably. It can lack stamps only if that same query began
    /// the tracking, and then `tracked_from` is `now` already.
    #[inline]
    pub(crate) fn note_lent(&self, entity: Entity, now: ChangeMark) {
        if let Some(stamps) = self.stamps.get(entity.index()) {
            stamps.changed.store(now.0, Relaxed);
            if let Some(dirty) = &self.dirty {
                dirty.insert(entity.index());
            }
        }
    }

    #[inline]
    pub(crate) fn added_since(&self, entity: Entity, mark: ChangeMark) -> bool {
        self.is_after(self.stamps.get(entity.index()).map(|stamps| stamps.added), mark)
    }

    #[inline]
    pub(crate) fn changed_since(&self, entity: Entity, mark: ChangeMark) -> bool {
        let stamps = self.stamps.get(entity.index());
        self.is_after(stamps.map(|stamps| stamps.changed.load(Relaxed)), mark)
    }

    /// The moment of the last change, or of the start of tracking if that is later.
    pub(crate) fn last_change(&self, entity: Entity) -> u64 {
        let stamp = self.stamps.get(entity.index()).map(|stamps| stamps.changed.load(Relaxed));
        stamp.unwrap_or(0).max(self.tracked_from.load(Relaxed))
    }

    #[inline]
    fn is_after(&self, stamp: Option<u64>, mark: ChangeMark) -> bool {
        stamp.unwrap_or(0).max(self.tracked_from.load(Relaxed)) > mark.0
    }

    #[inline(never)]
    fn stamps_to_change(&mut self, slot: usize) -> &mut Stamps {
        self.cover(slot + 1);
        if let Some(dirty) = &self.dirty {
            dirty.insert(slot);
        }
        &mut self.stamps[slot]
    }
}
