//! Entities' names, which cost nothing until one is given.

use super::{Entity, grow_to};

/// By slot. Callers check that the entity is alive; a name leaves with its entity.
#[derive(Clone, Default)]
pub(crate) struct Names(Vec<Option<Box<str>>>);

impl Names {
    #[inline]
    pub(crate) fn get(&self, living: Entity) -> Option<&str> {
        self.0.get(living.index())?.as_deref()
    }

    pub(crate) fn are_unused(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn set(&mut self, living: Entity, name: Box<str>) {
        *grow_to(&mut self.0, living.index(), || None) = Some(name);
    }

    #[inline]
    pub(crate) fn take(&mut self, living: Entity) -> Option<Box<str>> {
        self.0.get_mut(living.index())?.take()
    }
}
