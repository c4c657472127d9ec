//! Which types are saved, and which are cloned into snapshots.

use std::any::TypeId;

use serde::Serialize;
use serde::de::DeserializeOwned;
use undangle_reflect::{Codec, Reflect, codec_of};
use undangle_storage::{Cloner, Component, ComponentId, Descriptor, Result};

use super::{Save, SaveFolder, Snapshot};
use crate::world::World;

/// What a save does with the instances of a component, or with a resource.
#[derive(Clone, Copy)]
pub(super) enum Treatment {
    Typed(&'static dyn Codec),
    /// The saved extension at this position converts them.
    Keyed(usize),
    Transient,
    /// The save fails. This says why, and what to do.
    Refused(&'static str),
}

impl Treatment {
    pub(super) fn is_saved(self) -> bool {
        matches!(self, Self::Typed(_) | Self::Keyed(_))
    }
}

const NO_REFLECT: &str = "it lacks `Reflect`: derive `Reflect`, `Serialize` and `Deserialize` for it (a \
    generic type then needs `register_saved`), or call `mark_transient`";
const NO_SERDE: &str = "it lacks serde's traits: derive `Serialize` and `Deserialize` for it (a generic \
    type then needs `register_saved`), or give it `#[reflect(transient)]`";
const NOT_DESCRIBED: &str = "its fields are not described: describe them, or mark it transient";
const NO_SAVER: &str =
    "nothing converts its values: call `save_extension` or `mark_transient_dynamic`";

/// # Saved types
impl World {
    /// [Registers](Self::register) a generic type that is also to be saved.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Bag<T> { items: Vec<T> }
    ///
    /// let mut world = World::new();
    /// world.register_saved::<Bag<String>>("Backpack")?;
    /// let hero = world.spawn((Bag { items: vec!["rope".to_owned()] },));
    /// let save = world.save()?;
    /// world.clear();
    /// world.restore(&save)?;
    /// assert_eq!(world.get::<Bag<String>>(hero)?.items, ["rope"]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn register_saved<T: Reflect + Serialize + DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) -> Result<()> {
        self.register::<T>(name)?;
        let id = self.component_id::<T>();
        if let Some(ty) = &mut self.meta.registry.entry(id).reflected {
            ty.codec = Some(codec_of::<T>());
        }
        Ok(())
    }

    /// Has snapshots hold the components and the resource of type `T`. A type that derives `Reflect`
    /// and is not generic needs only to have `Clone`.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Clone)]
    /// struct Ammo(u32);
    ///
    /// let mut world = World::new();
    /// world.register_cloned::<Ammo>();
    /// let gun = world.spawn((Ammo(6),));
    /// let snapshot = world.snapshot()?;
    /// world.get_mut::<Ammo>(gun)?.0 = 0;
    /// world.roll_back(&snapshot)?;
    /// assert_eq!(world.get::<Ammo>(gun)?.0, 6);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn register_cloned<T: Component + Clone>(&mut self) {
        self.register_cloner(Cloner::of::<T>());
    }

    /// As [`register_cloned`](Self::register_cloned), for a type that may be another language's.
    pub fn register_cloner(&mut self, cloner: Cloner) {
        self.storage.add_cloner(cloner);
    }

    /// Says that `T` is no part of the game's state, so that saves and snapshots may leave it out. A
    /// type of one's own can have `#[reflect(transient)]` instead.
    ///
    /// ```
    /// struct Texture(u32);
    ///
    /// let mut world = undangle::World::new();
    /// world.spawn((Texture(7),));
    /// assert!(world.save().is_err());
    /// world.mark_transient::<Texture>();
    /// assert!(world.save().is_ok());
    /// ```
    pub fn mark_transient<T: Component>(&mut self) {
        let id = self.component_id::<T>();
        self.mark_transient_dynamic(id);
    }

    /// As [`mark_transient`](Self::mark_transient), by id.
    pub fn mark_transient_dynamic(&mut self, component: ComponentId) {
        if self.storage.store(component).is_some() {
            self.meta.registry.entry(component).is_transient = true;
        }
    }

    /// Says whether a component or a resource has been [marked transient](Self::mark_transient).
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Texture(u32);
    ///
    /// let mut world = World::new();
    /// let texture = world.component_id::<Texture>();
    /// assert!(!world.is_transient(texture));
    /// world.mark_transient::<Texture>();
    /// assert!(world.is_transient(texture));
    /// ```
    pub fn is_transient(&self, component: ComponentId) -> bool {
        matches!(self.treatment(component), Treatment::Transient)
    }

    pub(super) fn treatment(&self, component: ComponentId) -> Treatment {
        let not_reflected = || match self.storage.store(component) {
            Some(store) if store.descriptor().is_foreign() => Treatment::Refused(NOT_DESCRIBED),
            _ => Treatment::Refused(NO_REFLECT),
        };
        let Some(entry) = self.meta.registry.get(component) else { return not_reflected() };
        let saver = self.saves().extensions.iter().position(|it| Some(it.position) == entry.owner);
        match (saver, entry.reflected) {
            _ if entry.is_transient => Treatment::Transient,
            (Some(saver), _) => Treatment::Keyed(saver),
            (None, Some(ty)) => ty.codec.map_or(Treatment::Refused(NO_SERDE), Treatment::Typed),
            (None, None) if entry.name.is_some() => Treatment::Refused(NO_SAVER),
            (None, None) => not_reflected(),
        }
    }

    /// The treatment of a resource. A save or a snapshot that a game keeps as one is no part of the next.
    pub(super) fn treatment_of_type(&self, ty: &Descriptor) -> Treatment {
        let about_saves =
            [TypeId::of::<Save>(), TypeId::of::<Snapshot>(), TypeId::of::<SaveFolder>()];
        match self.storage.store_of(ty.type_id()) {
            _ if about_saves.contains(&ty.type_id()) => Treatment::Transient,
            Some(store) => self.treatment(store.id()),
            None => Treatment::Refused(NO_REFLECT),
        }
    }

    /// The component called `name`, if its instances are saved.
    pub(super) fn saved_component(&self, name: &str) -> Result<Option<ComponentId>> {
        Ok(self.meta.registry.lookup(name)?.filter(|&id| self.treatment(id).is_saved()))
    }

    /// The name that a component is saved under. It fails if two types have that.
    pub(super) fn saved_name_of(&self, component: ComponentId) -> Result<String> {
        let name = self.component_name(component);
        self.meta.registry.lookup(&name).map(|_| name)
    }
}
