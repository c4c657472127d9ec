//! Telling one instance of a component from the next on the same entity.

use crate::Entity;
use crate::entity::grow_to;

/// How many instances of one component have been removed from each slot. Empty until the first
/// removal, so spawning and taking a `Ref` cost nothing.
///
/// Invariant: an epoch never goes back, not even when the slot is reused. It stops at `limit`,
/// which no reference is ever given.
pub(super) struct Epochs {
    by_slot: Vec<u32>,
    limit: u32,
}

impl Epochs {
    pub(super) fn new(limit: u32) -> Self {
        Self { by_slot: Vec::new(), limit }
    }

    #[inline]
    pub(super) fn current(&self, entity: Entity) -> u32 {
        self.by_slot.get(entity.index()).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn is_used_up(&self, entity: Entity) -> bool {
        self.current(entity) == self.limit
    }

    /// Ends the current epoch, and says whether there is a next one to give.
    #[inline]
    pub(super) fn advance(&mut self, entity: Entity) -> bool {
        let epoch = grow_to(&mut self.by_slot, entity.index(), || 0);
        *epoch = epoch.saturating_add(1).min(self.limit);
        *epoch < self.limit
    }
}
