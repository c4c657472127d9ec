//! Reaching components and resources by name, through [`Reflect`].

use undangle_reflect::{Components, Number, Reflect, ReflectedType};
use undangle_storage::{AnyRef, ComponentId, Entity, Error, ErrorKind, Result, Row};

use crate::world::World;

const OWN_TYPE: &str = "a resource is kept under its own type";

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
        let id = self.storage.register(ty.access.descriptor());
        let registry = &mut self.meta.registry;
        match registry.name(id) {
            None => registry.ensure_free(name).map(|()| registry.add_reflected(ty, id)),
            Some(known) if known == name => registry.find(name).map(drop),
            Some(known) => {
                let reason = format!("{} is known as {known:?} already", ty.access.descriptor());
                Err(Error::new(ErrorKind::Duplicate, reason))
            }
        }
    }

    /// Returns the component called `name`: a reflected type, or one defined at run time. The error
    /// suggests the nearest name. [`register`](Self::register) has an example.
    pub fn find_component(&self, name: &str) -> Result<ComponentId> {
        self.meta.registry.find(name)
    }

    /// The type of a component that [`find_component`](Self::find_component) can find, unless it is
    /// an extension's.
    #[inline]
    pub fn reflected_type(&self, component: ComponentId) -> Option<&ReflectedType> {
        self.meta.registry.reflected(component)
    }

    /// Every type that this world knows by name: those derived, and those registered.
    pub fn reflected_types(&self) -> impl Iterator<Item = &ReflectedType> {
        self.meta.registry.types()
    }

    /// Works like [`reference`](Self::reference), by id. The component is no extension's.
    /// [`reflect`](Self::reflect) has an example.
    #[inline(always)]
    pub fn reference_dynamic(&self, entity: Entity, component: ComponentId) -> Result<AnyRef> {
        match self.storage.store(component) {
            Some(store) if !store.holds_keys() => self.lookup().reference_in(store, entity),
            _ => Err(self.lookup().not_reflected(component)),
        }
    }

    /// As [`try_get`](Self::try_get), through reflection.
    #[inline]
    pub fn try_reflect_component(&self, entity: Entity, id: ComponentId) -> Option<&dyn Reflect> {
        self.try_reflect_in(self.row(entity)?, id)
    }

    /// As [`try_reflect_component`](Self::try_reflect_component), for an entity that has been found
    /// already.
    #[inline]
    pub fn try_reflect_in<'w>(&self, row: Row<'w>, id: ComponentId) -> Option<&'w dyn Reflect> {
        self.reflected_type(id)?.access.reflect(row.value(id)?)
    }

    /// As [`try_get_mut`](Self::try_get_mut), through reflection.
    #[inline]
    pub fn try_reflect_component_mut(
        &mut self,
        entity: Entity,
        id: ComponentId,
    ) -> Option<&mut dyn Reflect> {
        self.meta.registry.reflected(id)?.access.reflect_mut(self.storage.value_mut(entity, id)?)
    }

    /// As [`try_resolve`](Self::try_resolve), through reflection.
    #[inline(always)]
    pub fn try_reflect(&self, reference: AnyRef) -> Option<&dyn Reflect> {
        let (id, value) = self.storage.resolve_any(reference)?;
        self.reflected_type(id)?.access.reflect(value)
    }

    /// As [`try_resolve_mut`](Self::try_resolve_mut), through reflection.
    #[inline(always)]
    pub fn try_reflect_mut(&mut self, reference: AnyRef) -> Option<&mut dyn Reflect> {
        let (id, value) = self.storage.resolve_any_mut(reference)?;
        self.meta.registry.reflected(id)?.access.reflect_mut(value)
    }

    /// A shortcut for reading a number in a struct, by the bytes of its field's name. If it returns
    /// `None`, [`reflect`](Self::reflect) may still find one, or says why not.
    #[inline(always)]
    pub fn try_get_number(&self, reference: AnyRef, field: &[u8]) -> Option<Number> {
        let (id, value) = self.storage.resolve_any(reference)?;
        self.reflected_type(id)?.access.read_number(value, field)
    }

    /// The same for writing one. If it returns false, the value is as it was.
    #[inline(always)]
    pub fn try_set_number(&mut self, reference: AnyRef, field: &[u8], number: Number) -> bool {
        let Some((id, value)) = self.storage.resolve_any_mut(reference) else { return false };
        self.meta
            .registry
            .reflected(id)
            .is_some_and(|ty| ty.access.write_number(value, field, number))
    }

    /// Works like [`resolve`](Self::resolve), through reflection.
    ///
    /// ```
    /// # use undangle::{prelude::*, reflect::Value, reflect::View};
    /// #[derive(Reflect)]
    /// struct Lamp { is_lit: bool }
    ///
    /// let mut world = World::new();
    /// let lamp = world.spawn((Lamp { is_lit: false },));
    /// let reference = world.reference_dynamic(lamp, world.find_component("Lamp")?)?;
    /// world.reflect_mut(reference)?.part_mut(0).unwrap().set(Value::Bool(true))?;
    /// assert!(matches!(world.reflect(reference)?.part(0).unwrap().view(), View::Bool(true)));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn reflect(&self, reference: AnyRef) -> Result<&dyn Reflect> {
        self.component(reference)
    }

    /// Works like [`resolve_mut`](Self::resolve_mut), through reflection.
    /// [`reflect`](Self::reflect) has an example.
    #[inline]
    pub fn reflect_mut(&mut self, reference: AnyRef) -> Result<&mut dyn Reflect> {
        // Looked up twice, since a borrow that may be returned would bar building the error.
        self.reflect(reference)?;
        Ok(self.try_reflect_mut(reference).expect("found just above"))
    }

    /// Works like [`resource`](Self::resource), through reflection.
    ///
    /// ```
    /// # use undangle::{prelude::*, reflect::Value};
    /// #[derive(Reflect)]
    /// struct Wind { speed: f64 }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Wind { speed: 1.0 });
    /// let wind = world.find_component("Wind")?;
    /// world.reflect_resource_mut(wind)?.part_mut(0).unwrap().set(Value::Float(9.0))?;
    /// assert_eq!(world.reflect_resource(wind)?.downcast_ref::<Wind>().unwrap().speed, 9.0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn reflect_resource(&self, id: ComponentId) -> Result<&dyn Reflect> {
        let access = self.require_reflected(id)?.access;
        Ok(access.reflect(self.meta.resources.value(access.descriptor())?).expect(OWN_TYPE))
    }

    /// Works like [`resource_mut`](Self::resource_mut), through reflection.
    /// [`reflect_resource`](Self::reflect_resource) has an example.
    pub fn reflect_resource_mut(&mut self, id: ComponentId) -> Result<&mut dyn Reflect> {
        let access = self.require_reflected(id)?.access;
        Ok(access
            .reflect_mut(self.meta.resources.value_mut(access.descriptor(), self.storage.now())?)
            .expect(OWN_TYPE))
    }

    fn require_reflected(&self, id: ComponentId) -> Result<&ReflectedType> {
        self.reflected_type(id).ok_or_else(|| self.lookup().not_reflected(id))
    }
}
