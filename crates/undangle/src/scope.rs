//! An entity or the world, as an owner or a source.

use undangle_storage::{Entity, grow_to};

/// An entity or the world itself: the owner of a timer, the source of an event, a holder.
/// Wherever one is asked for, an [`Entity`] will do.
///
/// ```
/// # use undangle::prelude::*;
/// # let mut world = World::new();
/// let torch = world.spawn(());
/// let flicker = world.every(torch, 1.0, |_| {})?;
/// let sunrise = world.every(Scope::World, 600.0, |_| {})?;
/// world.despawn(torch)?;
/// assert!(!world.is_active(flicker) && world.is_active(sunrise));
/// assert_eq!((Scope::from(torch).entity(), Scope::World.entity()), (Some(torch), None));
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// The world, which never dies.
    World,
    /// An entity.
    Entity(Entity),
}

impl Scope {
    /// Returns the entity, unless this is the world. [`Scope`] has an example.
    pub fn entity(self) -> Option<Entity> {
        match self {
            Self::World => None,
            Self::Entity(entity) => Some(entity),
        }
    }
}

impl From<Entity> for Scope {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

/// A value for some entities and for the world. Callers check that an entity is alive, and take
/// its value out when it dies.
pub(crate) struct ByScope<T> {
    world: Option<Box<T>>,
    pub(crate) slots: Vec<Option<Box<T>>>,
}

impl<T: Default> ByScope<T> {
    #[inline]
    pub(crate) fn get(&self, scope: impl Into<Scope>) -> Option<&T> {
        match scope.into() {
            Scope::World => self.world.as_deref(),
            Scope::Entity(entity) => self.slots.get(entity.index())?.as_deref(),
        }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, scope: impl Into<Scope>) -> Option<&mut T> {
        match scope.into() {
            Scope::World => self.world.as_deref_mut(),
            Scope::Entity(entity) => self.slots.get_mut(entity.index())?.as_deref_mut(),
        }
    }

    #[inline]
    pub(crate) fn entry(&mut self, scope: impl Into<Scope>) -> &mut T {
        let place = match scope.into() {
            Scope::World => &mut self.world,
            Scope::Entity(entity) => grow_to(&mut self.slots, entity.index(), || None),
        };
        place.get_or_insert_default()
    }

    #[inline]
    pub(crate) fn take(&mut self, entity: Entity) -> Option<Box<T>> {
        self.slots.get_mut(entity.index())?.take()
    }
}

impl<T> Default for ByScope<T> {
    fn default() -> Self {
        Self { world: None, slots: Vec::new() }
    }
}
