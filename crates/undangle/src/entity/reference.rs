//! References to one instance of a component.

use std::any::TypeId;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::Entity;
use crate::Component;
use crate::storage::{ComponentId, TypeInfo};

/// A weak reference to one instance of a component: 12 bytes, `Copy`, and free to take.
///
/// It follows its entity through every change of other components, and survives overwriting. It
/// ends when the component is removed or the entity despawned; adding `T` again does not revive it.
///
/// ```
/// # use undangle::prelude::*;
/// struct Health(i32);
///
/// let mut world = World::new();
/// let orc = world.spawn((Health(10),));
/// let health = world.reference::<Health>(orc)?;
/// world[health].0 -= 3;
///
/// world.remove_one::<Health>(orc)?;
/// world.insert_one(orc, Health(99))?;
/// assert!(world.resolve(health).is_err());
/// # Ok::<(), undangle::Error>(())
/// ```
#[repr(Rust, packed(4))]
pub struct Ref<T> {
    pub(crate) entity: Entity,
    pub(crate) epoch: u32,
    component: PhantomData<fn() -> T>,
}

impl<T> Ref<T> {
    pub(crate) fn new(entity: Entity, epoch: u32) -> Self {
        Self { entity, epoch, component: PhantomData }
    }

    /// The entity that has, or had, this instance.
    pub fn entity(self) -> Entity {
        self.entity
    }
}

// By hand, because a derive would ask the same of `T`.
impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<T> {}

impl<T> PartialEq for Ref<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.entity, self.epoch) == (other.entity, other.epoch)
    }
}

impl<T> Eq for Ref<T> {}

impl<T> Hash for Ref<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.entity, self.epoch).hash(state);
    }
}

impl<T: Component> fmt::Debug for Ref<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        AnyRef::from(*self).fmt(f)
    }
}

/// A [`Ref`] whose type is known only at run time.
#[derive(Clone, Copy)]
pub struct AnyRef {
    pub(crate) entity: Entity,
    pub(crate) epoch: u32,
    pub(crate) info: &'static TypeInfo,
    /// The id that its type had in the world that gave it. It spares a lookup, and is checked.
    pub(crate) likely_component: ComponentId,
}

impl AnyRef {
    pub(crate) fn new(entity: Entity, epoch: u32, info: &'static TypeInfo) -> Self {
        Self { entity, epoch, info, likely_component: ComponentId::NONE }
    }

    /// The entity that has, or had, this instance.
    #[inline]
    pub fn entity(self) -> Entity {
        self.entity
    }

    /// Tells this instance from the others of its type that the entity has had.
    #[inline]
    pub fn number(self) -> u32 {
        self.epoch
    }

    /// The typed reference, if the component is a `T`.
    pub fn downcast<T: Component>(self) -> Option<Ref<T>> {
        (self.info.id == TypeId::of::<T>()).then(|| Ref::new(self.entity, self.epoch))
    }
}

impl<T: Component> From<Ref<T>> for AnyRef {
    fn from(reference: Ref<T>) -> Self {
        Self::new(reference.entity, reference.epoch, TypeInfo::of::<T>())
    }
}

impl PartialEq for AnyRef {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.entity, self.epoch, self.info.id) == (other.entity, other.epoch, other.info.id)
    }
}

impl Eq for AnyRef {}

impl fmt::Debug for AnyRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ref<{}>({}, instance {})", self.info, self.entity, self.epoch)
    }
}
