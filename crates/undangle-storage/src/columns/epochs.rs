//! Telling one instance of a component from the next on the same entity.

use crate::entity::Entity;
use crate::reference::GONE;
use crate::util::grow_to;

/// The epoch of each slot's instance of one component. It advances when an entity that is already
/// alive gains an instance. A new entity needs no new epoch, so spawning costs nothing here.
///
/// Invariant: one entity is never given an epoch twice, whatever a restore has brought back. They
/// stop at `limit`, which no reference is ever given.
pub(crate) struct Epochs {
    current: Vec<u32>,
    /// By slot: the highest epoch given, where that is above the current one.
    marks: Vec<u32>,
    limit: u32,
}

impl Epochs {
    pub(crate) fn new(limit: u32) -> Self {
        Self { current: Vec::new(), marks: Vec::new(), limit: limit.min(GONE - 1) }
    }

    #[inline]
    pub(crate) fn current(&self, entity: Entity) -> u32 {
        self.current.get(entity.index()).copied().unwrap_or(0)
    }

    #[inline]
    fn mark(&self, entity: Entity) -> u32 {
        self.current(entity).max(self.marks.get(entity.index()).copied().unwrap_or(0))
    }

    #[inline]
    pub(crate) fn is_limit(&self, epoch: u32) -> bool {
        epoch == self.limit
    }

    /// Whether every epoch is still 0.
    pub(crate) fn are_unused(&self) -> bool {
        self.current.is_empty()
    }

    pub(crate) fn has_given(&self, entity: Entity, epoch: u32) -> bool {
        epoch <= self.mark(entity)
    }

    /// The next epoch, which [`advance`](Self::advance) will now pass over.
    pub(crate) fn set_aside(&mut self, entity: Entity) -> u32 {
        let next = (self.mark(entity) + 1).min(self.limit);
        *grow_to(&mut self.marks, entity.index(), || 0) = next;
        next
    }

    pub(crate) fn set(&mut self, entity: Entity, given: u32) {
        let mark = self.mark(entity);
        if given < mark {
            *grow_to(&mut self.marks, entity.index(), || 0) = mark;
        }
        *grow_to(&mut self.current, entity.index(), || 0) = given;
    }

    /// By slot, as far as any is not 0.
    pub(crate) fn all(&self) -> &[u32] {
        &self.current
    }

    /// Goes back to what [`all`](Self::all) has once been. The marks stay.
    pub(crate) fn return_to(&mut self, earlier: &[u32]) {
        self.marks.resize(self.marks.len().max(self.current.len()), 0);
        for (mark, &current) in self.marks.iter_mut().zip(&self.current) {
            *mark = current.max(*mark);
        }
        let (kept, later) = self.current.split_at_mut(earlier.len());
        kept.copy_from_slice(earlier);
        later.fill(0);
    }

    /// Begins an epoch, and says whether a reference can be given to it.
    #[inline]
    pub(crate) fn advance(&mut self, entity: Entity) -> bool {
        match self.current.get_mut(entity.index()) {
            Some(current) if self.marks.is_empty() && *current + 1 < self.limit => *current += 1,
            _ => return self.advance_past_mark(entity),
        }
        true
    }

    #[inline(never)]
    fn advance_past_mark(&mut self, entity: Entity) -> bool {
        let next = (self.mark(entity) + 1).min(self.limit);
        *grow_to(&mut self.current, entity.index(), || 0) = next;
        next < self.limit
    }
}
