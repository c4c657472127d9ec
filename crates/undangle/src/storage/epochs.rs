//! Telling one instance of a component from the next on the same entity.

use crate::Entity;
use crate::entity::grow_to;

/// No instance has an epoch this high, so references from here on are stale for good.
pub(crate) const GONE: u32 = 1 << 31;

/// The epoch of each slot's instance of one component. It advances when an entity that is already
/// alive gains an instance. A new entity needs no new epoch, so spawning costs nothing here.
///
/// Invariant: one entity is never given an epoch twice, whatever a restore has brought back. They
/// stop at `limit`, which no reference is ever given.
pub(super) struct Epochs {
    current: Vec<u32>,
    /// By slot: the highest epoch given, where that is above the current one.
    marks: Vec<u32>,
    limit: u32,
}

impl Epochs {
    pub(super) fn new(limit: u32) -> Self {
        Self { current: Vec::new(), marks: Vec::new(), limit: limit.min(GONE - 1) }
    }

    #[inline]
    pub(super) fn current(&self, entity: Entity) -> u32 {
        self.current.get(entity.index()).copied().unwrap_or(0)
    }

    #[inline]
    fn mark(&self, entity: Entity) -> u32 {
        self.current(entity).max(self.marks.get(entity.index()).copied().unwrap_or(0))
    }

    #[inline]
    pub(super) fn is_used_up(&self, entity: Entity) -> bool {
        self.current(entity) == self.limit
    }

    /// Begins an epoch, and says whether a reference can be given to it.
    #[inline]
    pub(super) fn advance(&mut self, entity: Entity) -> bool {
        let next = (self.mark(entity) + 1).min(self.limit);
        *grow_to(&mut self.current, entity.index(), || 0) = next;
        next < self.limit
    }
}
