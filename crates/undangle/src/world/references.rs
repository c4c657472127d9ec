//! Taking and following references to components.

use std::ops::{Index, IndexMut};

use undangle_storage::{
    AnyRef, Component, ComponentId, Entity, Error, ErrorKind, GONE, Ref, Result, or_panic,
};

use super::World;

/// # References
impl World {
    /// Returns a [`Ref`] to the instance of `T` that the entity has now.
    ///
    /// ```
    /// # use undangle::{prelude::*, ErrorKind};
    /// struct Shield(u32);
    ///
    /// let mut world = World::new();
    /// let knight = world.spawn((Shield(5),));
    /// let shield = world.reference::<Shield>(knight)?;
    /// world.resolve_mut(shield)?.0 -= 1;
    /// assert_eq!(world.resolve(shield)?.0, 4);
    ///
    /// world.remove_one::<Shield>(knight)?;
    /// assert!(world.resolve(shield).is_err_and(|error| error.kind() == ErrorKind::Stale));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn reference<T: Component>(&self, entity: Entity) -> Result<Ref<T>> {
        self.lookup().reference(entity)
    }

    /// Follows a reference, or says what ended it. `world[reference]` panics with that instead.
    /// [`reference`](Self::reference) has an example.
    #[inline]
    pub fn resolve<T: Component>(&self, reference: Ref<T>) -> Result<&T> {
        self.try_resolve(reference).ok_or_else(|| self.lookup().explain_stale(reference.into()))
    }

    /// Follows a reference to change its component, or says what ended it.
    /// [`reference`](Self::reference) has an example.
    #[inline]
    pub fn resolve_mut<T: Component>(&mut self, reference: Ref<T>) -> Result<&mut T> {
        // Looked up twice, since a borrow that may be returned would bar building the error.
        self.resolve(reference)?;
        Ok(self.try_resolve_mut(reference).expect("found just above"))
    }

    /// Follows a reference unless it has ended, without the cost of [`resolve`](Self::resolve)'s
    /// error.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Hull(u32);
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn((Hull(10),));
    /// let target = world.reference::<Hull>(ship)?;
    /// if let Some(hull) = world.try_resolve_mut(target) {
    ///     hull.0 -= 4;
    /// }
    /// assert_eq!(world[target].0, 6);
    /// world.despawn(ship)?;
    /// assert!(world.try_resolve(target).is_none());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn try_resolve<T: Component>(&self, reference: Ref<T>) -> Option<&T> {
        self.storage.resolve(reference)
    }

    /// Follows a reference mutably unless it has ended, without the cost of an error.
    /// [`try_resolve`](Self::try_resolve) has an example.
    #[inline]
    pub fn try_resolve_mut<T: Component>(&mut self, reference: Ref<T>) -> Option<&mut T> {
        self.storage.resolve_mut(reference)
    }
}

/// # References to any component
impl World {
    /// A reference to an entity's instance of any component, if it has one.
    pub fn instance(&self, entity: Entity, component: ComponentId) -> Option<AnyRef> {
        let store =
            self.storage.store(component).filter(|_| self.has_dynamic(entity, component))?;
        let epoch = store.epoch(entity);
        Some(store.reference(
            entity,
            if store.holds_keys() || store.can_refer_to(epoch) { epoch } else { GONE },
        ))
    }

    /// A reference to a component of this entity that is stale for good.
    pub fn ended_instance(&self, entity: Entity, component: ComponentId) -> AnyRef {
        let store = self.storage.store(component);
        store.map_or(AnyRef::keyed(entity, component, GONE), |store| store.reference(entity, GONE))
    }

    /// The component that a reference is to, if this world knows it.
    #[inline]
    pub fn component_of_reference(&self, reference: AnyRef) -> Option<ComponentId> {
        Some(self.storage.store_of_reference(reference)?.id())
    }

    /// Whether a reference still reaches its instance.
    pub fn has_instance(&self, reference: AnyRef) -> bool {
        self.storage.resolve_any(reference).is_some()
    }

    /// As [`has_instance`](Self::has_instance), with the reason if it does not.
    pub fn ensure_instance(&self, reference: AnyRef) -> Result<()> {
        match self.component_of_reference(reference) {
            _ if self.has_instance(reference) => Ok(()),
            Some(id) => Err(self.explain_removal(reference.entity(), id, reference.number())),
            None => Err(Error::new(ErrorKind::Stale, "this program does not know the component")),
        }
    }

    /// Why an instance of a component has gone.
    pub fn explain_removal(&self, entity: Entity, component: ComponentId, instance: u32) -> Error {
        self.lookup().explain_removal(entity, component, instance)
    }
}

impl<T: Component> Index<Ref<T>> for World {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, reference: Ref<T>) -> &T {
        or_panic(self.resolve(reference))
    }
}

impl<T: Component> IndexMut<Ref<T>> for World {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, reference: Ref<T>) -> &mut T {
        or_panic(self.resolve_mut(reference))
    }
}
