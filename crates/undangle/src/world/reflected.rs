//! Reaching components and resources by name, through [`Reflect`].

use crate::entity::AnyRef;
use crate::reflect::{Number, ReflectedType};
use crate::storage::ComponentId;
use crate::{Entity, Error, ErrorKind, Reflect, Result, Scope, World};

/// # Reflection
impl World {
    /// Makes a type known under `name`. `#[derive(Reflect)]` does this by itself, except for
    /// generic types.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect)]
    /// struct Stack<T> { items: Vec<T> }
    ///
    /// let mut world = World::new();
    /// world.register::<Stack<Entity>>("Pile")?;
    /// assert_eq!(world.find_component("Pile")?, world.component_id::<Stack<Entity>>());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn register<T: Reflect>(&mut self, name: &'static str) -> Result<()> {
        let ty = ReflectedType::of::<T>(name);
        self.registry.add_reflected(ty, self.storage.register(ty.info))?;
        self.storage.add_caster(ty.caster);
        Ok(())
    }

    /// The component called `name`: a reflected type, or one defined at run time. The error
    /// suggests the nearest name.
    pub fn find_component(&self, name: &str) -> Result<ComponentId> {
        self.registry.find(name)
    }

    /// The type of a component that [`find_component`](Self::find_component) can find, if it is
    /// a Rust one.
    #[inline]
    pub fn reflected_type(&self, component: ComponentId) -> Option<&ReflectedType> {
        self.registry.of_component(component)
    }

    /// As [`reference`](Self::reference), by id. The component is a Rust type.
    #[inline(always)]
    pub fn reference_dynamic(&self, entity: Entity, component: ComponentId) -> Result<AnyRef> {
        match self.storage.store(component) {
            Some(store) if !store.holds_keys => self.reference_in(store, entity),
            _ => Err(self.not_reflected(self.component_name(component))),
        }
    }

    /// The component that a reference is to, if this world has ever seen its type.
    #[inline(always)]
    pub fn component_of_reference(&self, reference: AnyRef) -> Option<ComponentId> {
        Some(self.storage.store_of(reference.info.id)?.id)
    }

    /// As [`try_get`](Self::try_get), through reflection.
    #[inline]
    pub fn try_reflect_component(&self, entity: Entity, id: ComponentId) -> Option<&dyn Reflect> {
        self.row(entity)?.reflect(id)
    }

    /// As [`try_get_mut`](Self::try_get_mut), through reflection.
    #[inline]
    pub fn try_reflect_component_mut(
        &mut self,
        entity: Entity,
        id: ComponentId,
    ) -> Option<&mut dyn Reflect> {
        self.storage.reflect_component_mut(entity, id)
    }

    /// As [`try_resolve`](Self::try_resolve), through reflection.
    #[inline(always)]
    pub fn try_reflect(&self, reference: AnyRef) -> Option<&dyn Reflect> {
        self.storage.reflect(reference)
    }

    /// As [`try_resolve_mut`](Self::try_resolve_mut), through reflection.
    #[inline(always)]
    pub fn try_reflect_mut(&mut self, reference: AnyRef) -> Option<&mut dyn Reflect> {
        self.storage.reflect_mut(reference)
    }

    /// A shortcut for reading a number in a struct, by the bytes of its field's name. If it returns
    /// `None`, [`reflect`](Self::reflect) may still find one, or says why not.
    #[inline(always)]
    pub fn try_get_number(&self, reference: AnyRef, field: &[u8]) -> Option<Number> {
        self.storage.read_number(reference, field)
    }

    /// The same for writing one. If it returns false, the value is as it was.
    #[inline(always)]
    pub fn try_set_number(&mut self, reference: AnyRef, field: &[u8], number: Number) -> bool {
        self.storage.write_number(reference, field, number)
    }

    /// As [`resolve`](Self::resolve), through reflection.
    #[inline]
    pub fn reflect(&self, reference: AnyRef) -> Result<&dyn Reflect> {
        self.try_reflect(reference).ok_or_else(|| self.cannot_reflect(reference))
    }

    /// As [`resolve_mut`](Self::resolve_mut), through reflection.
    #[inline]
    pub fn reflect_mut(&mut self, reference: AnyRef) -> Result<&mut dyn Reflect> {
        // Looked up twice, since a borrow that may be returned would bar building the error.
        self.reflect(reference)?;
        Ok(self.try_reflect_mut(reference).expect("found just above"))
    }

    /// As [`resource`](Self::resource), through reflection.
    pub fn reflect_resource(&self, id: ComponentId) -> Result<&dyn Reflect> {
        let ty = self.require_reflected(id)?;
        Ok((ty.downcast)(self.resources.get(ty.info)?))
    }

    /// As [`resource_mut`](Self::resource_mut), through reflection.
    pub fn reflect_resource_mut(&mut self, id: ComponentId) -> Result<&mut dyn Reflect> {
        let ty = *self.require_reflected(id)?;
        Ok((ty.downcast_mut)(self.resources.get_mut(ty.info)?))
    }

    /// A number that grows when an entity's component, or the world's resource, is replaced or borrowed
    /// mutably. A component's type is [tracked](Self::track_changes) from the first call, and its changes
    /// count from the next [`mark_changes`](Self::mark_changes).
    pub fn change_stamp(&self, owner: Scope, id: ComponentId) -> Option<u64> {
        let Scope::Entity(entity) = owner else {
            return self.resources.change_count(self.reflected_type(id)?.info);
        };
        let store = self.storage.store(id)?;
        self.storage.track(store);
        Some(store.changes.last_change(entity))
    }

    fn require_reflected(&self, id: ComponentId) -> Result<&ReflectedType> {
        self.reflected_type(id).ok_or_else(|| self.not_reflected(self.component_name(id)))
    }

    #[cold]
    fn cannot_reflect(&self, reference: AnyRef) -> Error {
        match self.component_of_reference(reference).and_then(|id| self.reflected_type(id)) {
            Some(_) => self.explain_stale(reference),
            None => self.not_reflected(reference.info.to_string()),
        }
    }

    #[cold]
    fn not_reflected(&self, name: String) -> Error {
        Error::new(ErrorKind::Invalid, format_args!("{name} is not a Rust type with `Reflect`"))
    }
}
