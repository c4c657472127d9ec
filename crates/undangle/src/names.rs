//! Entities' names, which cost nothing until one is given.

use undangle_storage::{Entity, grow_to};

/// The names, by slot. Callers check that the entity is alive; a name leaves with its entity.
#[derive(Default)]
pub(crate) struct Names {
    by_slot: Vec<Option<Box<str>>>,
    bytes: usize,
}

impl Names {
    #[inline]
    pub(crate) fn get(&self, living: Entity) -> Option<&str> {
        self.by_slot.get(living.index())?.as_deref()
    }

    pub(crate) fn are_unused(&self) -> bool {
        self.by_slot.is_empty()
    }

    /// The length of all names together.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn set(&mut self, living: Entity, name: Box<str>) {
        self.bytes += name.len();
        let earlier = grow_to(&mut self.by_slot, living.index(), || None).replace(name);
        self.bytes -= earlier.map_or(0, |name| name.len());
    }

    #[inline]
    pub(crate) fn take(&mut self, living: Entity) -> Option<Box<str>> {
        self.by_slot.get_mut(living.index())?.take().inspect(|name| self.bytes -= name.len())
    }
}
