//! Components defined at run time, and the extensions that own their values.

use std::sync::Arc;

use smallvec::SmallVec;
use undangle_storage::{ComponentId, Entity, Error, ErrorKind, HeldPanic, Parts, Result, WorldId};

use super::World;

/// The most components, Rust types included, up to which more can be defined at run time.
const MAX_COMPONENTS: usize = 65_536;

pub(crate) type Keys = SmallVec<[(ComponentId, u32); 8]>;

/// Something that keeps state about entities outside the world, such as a scripting language.
///
/// The world stores a `u32` key for each instance of the extension's components; what a key means
/// is up to the extension. It is told of each change once storage is consistent again. Its values
/// are in saves once it has been given to `World::save_extension`.
/// [`World::define_component`] has an example.
pub trait Extension: Send + Sync + 'static {
    /// An entity has gained an instance of one of this extension's components. `instance`
    /// tells it from the entity's others, for [`World::explain_removal`].
    fn key_added(&self, _entity: Entity, _component: ComponentId, _instance: u32, _key: u32) {}

    /// An instance has gone. The world no longer holds its key.
    fn key_released(&self, _entity: Entity, _component: ComponentId, _key: u32) {}

    /// An instance has gone with its level, but its value is to come back. Returns the key that the
    /// world keeps meanwhile, and saves; that one is later added, or else released.
    fn key_shelved(&self, _entity: Entity, _component: ComponentId, key: u32) -> u32 {
        key
    }

    /// An entity has died, and its keys have been released.
    fn entity_died(&self, _entity: Entity) {}
}

/// Names an [`Extension`]. Only whoever added it has this, so nobody else can give its components
/// keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExtensionId(WorldId, usize);

/// # Extensions
impl World {
    /// Adds an extension, which stays for the life of the world.
    /// [`define_component`](Self::define_component) has an example.
    pub fn add_extension(&mut self, extension: Arc<dyn Extension>) -> ExtensionId {
        self.extensions.push(extension);
        ExtensionId(self.id(), self.extensions.len() - 1)
    }

    /// Defines a component whose instances are keys that `owner` gives meaning to. Its name must
    /// differ from that of every other such component, and of every reflected type.
    ///
    /// ```
    /// # use undangle::{prelude::*, dynamic::*};
    /// struct Notes;
    /// impl Extension for Notes {}
    ///
    /// let mut world = World::new();
    /// let notes = world.add_extension(std::sync::Arc::new(Notes));
    /// let note = world.define_component("Note", notes)?;
    /// let mut bundle = DynamicBundle::new();
    /// bundle.add_key(notes, note, 7);
    /// let entity = world.spawn_dynamic(bundle)?;
    /// assert_eq!(world.key(entity, note), Some(7));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn define_component(&mut self, name: &str, owner: ExtensionId) -> Result<ComponentId> {
        let owner = self.position_of(owner)?;
        self.ensure_room_for_component().and_then(|()| self.meta.registry.ensure_free(name))?;
        let id = self.storage.define_keyed();
        self.meta.registry.add(name, id).owner = Some(owner);
        Ok(id)
    }

    /// Fails if the world has so many components that no more may be defined at run time.
    pub(crate) fn ensure_room_for_component(&self) -> Result<()> {
        if self.storage.stores().len() < MAX_COMPONENTS {
            return Ok(());
        }
        let reason = format_args!("a world has at most {MAX_COMPONENTS} component types");
        Err(Error::new(ErrorKind::Limit, reason))
    }

    /// Returns the key of an entity's instance of a component defined at run time.
    /// [`define_component`](Self::define_component) has an example.
    #[inline]
    pub fn key(&self, entity: Entity, component: ComponentId) -> Option<u32> {
        self.row(entity)?.key(component)
    }

    /// The keys of the first few entities: of as many as lie side by side, as those of a loop mostly do.
    /// There are none only if the first is not alive or lacks the component.
    #[inline]
    pub fn neighbouring_keys(
        &self,
        entities: &[Entity],
        component: ComponentId,
    ) -> impl ExactSizeIterator<Item = u32> {
        self.storage.neighbouring_keys(entities, component).iter().map(|key| key.0)
    }

    /// The position of one of this world's extensions.
    pub(crate) fn position_of(&self, extension: ExtensionId) -> Result<usize> {
        self.ensure_is(extension.0)
            .map(|()| extension.1)
            .map_err(|_| Error::invalid("the extension is from another world"))
    }

    pub(super) fn is_owner(&self, extension: ExtensionId, component: ComponentId) -> bool {
        extension.0 == self.id() && self.meta.registry.owner(component) == Some(extension.1)
    }

    pub(crate) fn has_extensions(&self) -> bool {
        !self.extensions.is_empty()
    }

    /// The extension that has defined a component.
    pub(super) fn owner(&self, component: ComponentId) -> Option<&dyn Extension> {
        Some(&*self.extensions[self.meta.registry.owner(component)?])
    }

    /// The keys of a living entity.
    #[inline]
    pub(crate) fn keys_of(&self, entity: Entity) -> Keys {
        let mut keys = Keys::new();
        if let Some(row) = self.row(entity) {
            row.for_each_key(|component, key| keys.push((component, key)));
        }
        keys
    }

    /// Tells extensions that an entity no longer has these keys.
    pub(crate) fn release_keys(
        &self,
        entity: Entity,
        keys: impl IntoIterator<Item = (ComponentId, u32)>,
        panic: &mut HeldPanic,
    ) {
        for (component, key) in keys {
            panic.catch(|| self.owner(component).map(|it| it.key_released(entity, component, key)));
        }
    }

    /// Releases the keys among an entity's former values, and drops the rest.
    pub(crate) fn discard_parts(&self, entity: Entity, parts: Parts, panic: &mut HeldPanic) {
        self.release_keys(entity, parts.keys(), panic);
        parts.discard(panic);
    }

    /// Tells every extension that an entity has died.
    pub(crate) fn tell_of_death(&self, dead: Entity, panic: &mut HeldPanic) {
        for extension in &self.extensions {
            panic.catch(|| extension.entity_died(dead));
        }
    }

    /// Tells an extension that an entity has gained one of its keys.
    pub(crate) fn tell_of_key(&self, entity: Entity, component: ComponentId, key: u32) {
        if let Some(owner) = self.owner(component) {
            owner.key_added(entity, component, self.epoch(entity, component), key);
        }
    }
}
