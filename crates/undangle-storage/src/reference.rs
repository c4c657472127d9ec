//! References to one instance of a component.

use std::any::TypeId;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use crate::descriptor::{Component, ComponentId, Descriptor, Key};
use crate::entity::Entity;

/// The lowest epoch that no instance can have. A reference with one is stale for good.
pub const GONE: u32 = 1 << 31;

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
    #[inline]
    pub(crate) fn new(entity: Entity, epoch: u32) -> Self {
        Self { entity, epoch, component: PhantomData }
    }

    /// Returns the entity that has, or had, this instance.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Hull(u32);
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn((Hull(10),));
    /// let hull = world.reference::<Hull>(ship)?;
    /// world.despawn(hull.entity())?;
    /// assert!(!world.is_alive(ship));
    /// # Ok::<(), undangle::Error>(())
    /// ```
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

/// A reference to one instance of any component: a Rust type's, or one defined at run time.
#[derive(Clone, Copy)]
pub struct AnyRef {
    pub(crate) entity: Entity,
    pub(crate) epoch: u32,
    pub(crate) info: &'static Descriptor,
    /// For a type, the id that it had in the world that gave this: that spares a lookup, and is
    /// checked. An extension's component is known by this alone.
    pub(crate) component: ComponentId,
}

/// The type of a reference to a component that the program does not know.
enum Unknown {}

impl AnyRef {
    /// An instance of an extension's component, as `Extension::key_added` has described it.
    pub fn keyed(entity: Entity, component: ComponentId, number: u32) -> Self {
        Self { entity, epoch: number, info: Descriptor::of::<Key>(), component }
    }

    /// An instance of a foreign type, from the [`entity`](Self::entity) and the [`number`](Self::number)
    /// of a reference that another language has kept. With the type's `component` it is followed faster.
    #[inline]
    pub fn foreign(
        descriptor: &'static Descriptor,
        component: Option<ComponentId>,
        entity: Entity,
        number: u32,
    ) -> Self {
        let component = component.unwrap_or(ComponentId::NONE);
        Self { entity, epoch: number, info: descriptor, component }
    }

    /// A stale reference to a component that the program does not know. `tag` is the caller's.
    #[doc(hidden)]
    pub fn unknown(entity: Entity, number: u32, tag: u32) -> Self {
        Self {
            entity,
            epoch: number | GONE,
            info: Descriptor::of::<Unknown>(),
            component: ComponentId(tag),
        }
    }

    /// The tag that [`unknown`](Self::unknown) was given.
    #[doc(hidden)]
    pub fn unknown_tag(self) -> Option<u32> {
        (self.info.id == TypeId::of::<Unknown>()).then_some(self.component.0)
    }

    /// The entity that has, or had, this instance.
    #[inline]
    pub fn entity(self) -> Entity {
        self.entity
    }

    /// Tells this instance from the others of its component that the entity has had.
    #[inline]
    pub fn number(self) -> u32 {
        self.epoch
    }

    /// The descriptor of the component's values.
    pub fn descriptor(self) -> &'static Descriptor {
        self.info
    }

    /// The component, if an extension has defined it.
    #[inline]
    pub fn keyed_component(self) -> Option<ComponentId> {
        (self.info.id == TypeId::of::<Key>()).then_some(self.component)
    }

    /// Whether the component is a type, of Rust or of another language, and no extension's.
    #[inline]
    pub fn is_typed(self) -> bool {
        self.keyed_component().is_none() && self.unknown_tag().is_none()
    }

    /// Whether the component is this type. A reference to one that the program does not know is
    /// stale, and passes for any.
    #[inline]
    pub fn is_to(self, descriptor: &Descriptor) -> bool {
        self.info.is(descriptor) || self.unknown_tag().is_some()
    }

    /// The typed reference, if it [is to](Self::is_to) a `T`.
    pub fn downcast<T: Component>(self) -> Option<Ref<T>> {
        self.is_to(Descriptor::of::<T>()).then(|| Ref::new(self.entity, self.epoch))
    }
}

impl<T: Component> From<Ref<T>> for AnyRef {
    #[inline]
    fn from(Ref { entity, epoch, .. }: Ref<T>) -> Self {
        Self { entity, epoch, info: Descriptor::of::<T>(), component: ComponentId::NONE }
    }
}

impl PartialEq for AnyRef {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.entity, self.epoch) == (other.entity, other.epoch)
            && self.info.is(other.info)
            && (self.component == other.component || self.is_typed())
    }
}

impl Eq for AnyRef {}

impl Hash for AnyRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let component = (!self.is_typed()).then_some(self.component);
        (self.entity, self.epoch, self.info.id, component).hash(state);
    }
}

impl fmt::Debug for AnyRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ref<{}>({}, instance {})", self.info, self.entity, self.epoch)
    }
}
