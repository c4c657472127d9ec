//! One entity of a world, for several calls in a row.

use std::fmt;

use undangle_storage::{Bundle, Component, ComponentId, Entity, ReadOnly, Result, Terms};

use crate::world::{Spawnable, World};

/// A view of one living entity, to read; see [`World::entity`]. Each method is the [`World`]'s.
///
/// ```
/// # use undangle::prelude::*;
/// struct Health(u32);
/// struct Armour(u32);
///
/// let mut world = World::new();
/// let (knight, sword) = (world.spawn((Health(9), Armour(2))), world.spawn(()));
/// world.set_parent(sword, knight)?;
///
/// let view = world.entity(knight)?;
/// let (health, armour) = view.query::<(&Health, &Armour)>()?;
/// assert_eq!(health.0 + armour.0, 11);
/// assert!(view.satisfies::<&Armour>() && view.components().count() == 2);
/// assert_eq!(Vec::from_iter(view.children()), [sword]);
/// assert_eq!((view.id(), view.name(), view.parent()), (knight, None, None));
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct EntityRef<'w> {
    world: &'w World,
    entity: Entity,
}

/// A view of one entity, to change; see [`World::entity_mut`]. Each method is the [`World`]'s, and
/// fails as that does if a hook has despawned the entity meanwhile.
///
/// ```
/// # use undangle::prelude::*;
/// struct Ammo(u32);
/// struct Damage(u32);
///
/// let mut world = World::new();
/// let (hero, gun) = (world.spawn(()), world.spawn(()));
/// let mut view = world.entity_mut(gun)?;
/// view.insert((Ammo(6), Damage(2)))?.set_parent(hero)?;
/// view.query::<&mut Ammo>()?.0 -= 1;
/// assert!(view.has::<Damage>() && view.get::<Ammo>()?.0 == 5);
///
/// let (ammo, _) = view.remove::<(Ammo, Damage)>()?;
/// view.despawn()?;
/// assert!(ammo.0 == 5 && !world.is_alive(gun));
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct EntityMut<'w> {
    world: &'w mut World,
    entity: Entity,
}

/// # Views of one entity
impl World {
    /// Returns a view of one entity, or says why that is not alive.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    /// struct Poisoned;
    ///
    /// fn status(unit: EntityRef) -> String {
    ///     let health = unit.try_get::<Health>().map_or(0, |health| health.0);
    ///     format!("{health}{}", if unit.has::<Poisoned>() { ", poisoned" } else { "" })
    /// }
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Health(7), Poisoned));
    /// assert_eq!(status(world.entity(orc)?), "7, poisoned");
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn entity(&self, entity: Entity) -> Result<EntityRef<'_>> {
        self.ensure_alive(entity).map(|()| EntityRef { world: self, entity })
    }

    /// Returns a view of one entity that can change it, or says why that is not alive.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    /// struct Asleep;
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Asleep,));
    ///
    /// let mut view = world.entity_mut(orc)?;
    /// view.insert_one(Health(9))?.set_name("orc")?.remove_one::<Asleep>()?;
    /// view.get_mut::<Health>()?.0 += 1;
    /// assert_eq!(view.as_ref()?.get::<Health>()?.0, 10);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn entity_mut(&mut self, entity: Entity) -> Result<EntityMut<'_>> {
        self.ensure_alive(entity).map(|()| EntityMut { world: self, entity })
    }

    /// Returns a view of each living entity, in the order of a loop.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (orc, _rock) = (world.spawn(()), world.spawn(()));
    /// world.set_name(orc, "Grub")?;
    /// assert_eq!(Vec::from_iter(world.iter().filter_map(|view| view.name())), ["Grub"]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn iter(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.storage.entities().map(|entity| EntityRef { world: self, entity })
    }
}

impl<'w> EntityRef<'w> {
    /// The entity's handle.
    pub fn id(self) -> Entity {
        self.entity
    }

    /// Says whether it has a `T`. [`World::entity`] has an example.
    pub fn has<T: Component>(self) -> bool {
        self.world.has::<T>(self.entity)
    }

    /// Borrows a component, or says why it cannot. [`World::entity_mut`] has an example.
    pub fn get<T: Component>(self) -> Result<&'w T> {
        self.world.get(self.entity)
    }

    /// Works like [`get`](Self::get), without the cost of an error.
    /// [`World::entity`] has an example.
    pub fn try_get<T: Component>(self) -> Option<&'w T> {
        self.world.try_get(self.entity)
    }

    /// Borrows several components.
    pub fn query<Q: ReadOnly>(self) -> Result<Q::Item<'w>> {
        self.world.query_ref::<Q>().into_one(self.entity)
    }

    /// Whether it matches the terms.
    pub fn satisfies<Q: Terms>(self) -> bool {
        self.world.satisfies::<Q>(self.entity)
    }

    /// The entity's components, which [`World::component_name`] can name.
    pub fn components(self) -> impl Iterator<Item = ComponentId> {
        self.world.components_of(self.entity)
    }

    /// The entity's name, if it has one.
    pub fn name(self) -> Option<&'w str> {
        self.world.meta.names.get(self.entity)
    }

    /// The entity's parent, if it has one.
    pub fn parent(self) -> Option<Entity> {
        self.world.meta.hierarchy.parent(self.entity)
    }

    /// The entity's children, in the order that they came.
    pub fn children(self) -> impl Iterator<Item = Entity> {
        self.world.meta.hierarchy.children(self.entity)
    }
}

impl EntityMut<'_> {
    /// The entity's handle.
    pub fn id(&self) -> Entity {
        self.entity
    }

    /// Returns the view that only reads. [`World::entity_mut`] has an example.
    pub fn as_ref(&self) -> Result<EntityRef<'_>> {
        self.world.entity(self.entity)
    }

    /// Whether it has a `T`.
    pub fn has<T: Component>(&self) -> bool {
        self.world.has::<T>(self.entity)
    }

    /// Borrows a component, or says why it cannot.
    pub fn get<T: Component>(&self) -> Result<&T> {
        self.world.get(self.entity)
    }

    /// Borrows a component mutably, or says why it cannot. [`World::entity_mut`] has an example.
    pub fn get_mut<T: Component>(&mut self) -> Result<&mut T> {
        self.world.get_mut(self.entity)
    }

    /// Borrows several components.
    pub fn query<Q: Terms>(&mut self) -> Result<Q::Item<'_>> {
        self.world.query_one::<Q>(self.entity)
    }

    /// Adds or overwrites components.
    pub fn insert(&mut self, bundle: impl Spawnable) -> Result<&mut Self> {
        self.world.insert(self.entity, bundle).map(|()| self)
    }

    /// Adds or overwrites one component. [`World::entity_mut`] has an example.
    pub fn insert_one(&mut self, component: impl Component) -> Result<&mut Self> {
        self.insert((component,))
    }

    /// Takes a bundle off: all of it, or nothing.
    #[track_caller]
    pub fn remove<B: Bundle>(&mut self) -> Result<B> {
        self.world.remove(self.entity)
    }

    /// Takes one component off. [`World::entity_mut`] has an example.
    #[track_caller]
    pub fn remove_one<T: Component>(&mut self) -> Result<T> {
        self.world.remove_one(self.entity)
    }

    /// Names it. [`World::entity_mut`] has an example.
    pub fn set_name(&mut self, name: impl Into<String>) -> Result<&mut Self> {
        self.world.set_name(self.entity, name).map(|()| self)
    }

    /// Gives it a parent, or with `None` takes that away.
    pub fn set_parent(&mut self, parent: impl Into<Option<Entity>>) -> Result<&mut Self> {
        self.world.set_parent(self.entity, parent).map(|()| self)
    }

    /// Ends it and its subtree.
    #[track_caller]
    pub fn despawn(self) -> Result<()> {
        self.world.despawn(self.entity)
    }
}

impl fmt::Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EntityRef({})", self.entity)
    }
}

impl fmt::Debug for EntityMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EntityMut({})", self.entity)
    }
}
