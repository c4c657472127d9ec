//! Components defined at run time, and the extensions that own their values.

use std::sync::Arc;

use smallvec::SmallVec;

use super::WorldId;
use crate::entity::grow_to;
use crate::inspect::Viewer;
use crate::save::SavedExtension;
use crate::storage::ComponentId;
use crate::unwind::HeldPanic;
use crate::{Entity, Error, ErrorKind, Result, World};

/// The most components, Rust types included, up to which more can be defined at run time.
const MAX_COMPONENTS: usize = 65_536;

pub(crate) type Keys = SmallVec<[(ComponentId, u32); 8]>;

/// Something that keeps state about entities outside the world, such as a scripting language.
///
/// The world stores a `u32` key for each instance of the extension's components; what a key means
/// is up to the extension. It is told of each change once storage is consistent again.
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

    /// Its part in saves. Without one, its components are left out of them and reported.
    fn saved(&self) -> Option<&dyn SavedExtension> {
        None
    }

    /// Begins one [visit](World::visit). Without a viewer, its values are opaque to tools.
    fn viewer(&self) -> Option<Box<dyn Viewer + '_>> {
        None
    }
}

/// Names an [`Extension`]. Only whoever added it has this, so nobody else can give its components
/// keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExtensionId(WorldId, usize);

#[derive(Default)]
pub(crate) struct Extensions {
    all: Vec<Arc<dyn Extension>>,
    /// By component; `None` for a Rust type.
    definitions: Vec<Option<Definition>>,
}

struct Definition {
    name: Box<str>,
    owner: ExtensionId,
}

impl Extensions {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    pub(crate) fn position_of_owner(&self, component: ComponentId) -> Option<usize> {
        Some(self.definition(component)?.owner.1)
    }

    pub(crate) fn saved(&self, position: usize) -> Option<&dyn SavedExtension> {
        self.all[position].saved()
    }

    pub(crate) fn viewer(&self, position: usize) -> Option<Box<dyn Viewer + '_>> {
        self.all.get(position)?.viewer()
    }

    /// The position of each extension that saves, and what it is filed under. The second of one
    /// name gets a 2 after it, and so on.
    pub(crate) fn saved_names(&self) -> Vec<(usize, String)> {
        let name = |position| self.saved(position).map(SavedExtension::name);
        let filed = |position| {
            let own = name(position)?;
            Some(match (0..=position).filter(|&other| name(other) == Some(own)).count() {
                1 => (position, own.to_owned()),
                nth => (position, format!("{own} {nth}")),
            })
        };
        (0..self.len()).filter_map(filed).collect()
    }

    fn definition(&self, component: ComponentId) -> Option<&Definition> {
        self.definitions.get(component.index())?.as_ref()
    }

    pub(crate) fn owner(&self, component: ComponentId) -> Option<&dyn Extension> {
        Some(&*self.all[self.definition(component)?.owner.1])
    }

    pub(super) fn is_owner(&self, extension: ExtensionId, component: ComponentId) -> bool {
        self.definition(component).is_some_and(|definition| definition.owner == extension)
    }

    pub(super) fn name(&self, component: ComponentId) -> Option<&str> {
        Some(&self.definition(component)?.name)
    }
}

/// # Extensions
impl World {
    /// Adds an extension, which stays for the life of the world.
    pub fn add_extension(&mut self, extension: Arc<dyn Extension>) -> ExtensionId {
        self.extensions.all.push(extension);
        ExtensionId(self.id(), self.extensions.all.len() - 1)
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
        if owner.0 != self.id() {
            return Err(Error::invalid("the extension is from another world"));
        }
        self.registry.ensure_free(name)?;
        if self.storage.component_count() >= MAX_COMPONENTS {
            let reason = format_args!("a world has at most {MAX_COMPONENTS} component types");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        let id = self.storage.define_keyed();
        self.registry.add_keyed(name, id);
        let definition = Definition { name: name.into(), owner };
        *grow_to(&mut self.extensions.definitions, id.index(), || None) = Some(definition);
        Ok(id)
    }

    /// What an extension's state is filed under in saves, for [`Migration::state_mut`].
    ///
    /// [`Migration::state_mut`]: crate::save::Migration::state_mut
    pub fn saved_name(&self, extension: ExtensionId) -> Option<String> {
        let mut names = self.extensions.saved_names().into_iter();
        names
            .find(|(position, _)| extension == ExtensionId(self.id(), *position))
            .map(|(_, name)| name)
    }

    /// The key of an entity's instance of a component defined at run time.
    #[inline]
    pub fn key(&self, entity: Entity, component: ComponentId) -> Option<u32> {
        self.row(entity)?.key(component)
    }

    #[inline(always)]
    pub(crate) fn keys_of(&self, entity: Entity) -> Keys {
        let mut keys = Keys::new();
        if let Some(row) = self.row(entity) {
            row.for_each_key(|component, key| keys.push((component, key)));
        }
        keys
    }

    pub(crate) fn release_keys(
        &self,
        entity: Entity,
        keys: impl IntoIterator<Item = (ComponentId, u32)>,
        panic: &mut HeldPanic,
    ) {
        for (component, key) in keys {
            panic.catch(|| self.release_key(entity, component, key));
        }
    }

    #[inline(never)]
    pub(crate) fn despawn_and_tell_extensions(&mut self, living: Entity, panic: &mut HeldPanic) {
        let keys = self.keys_of(living);
        self.storage.despawn(living, panic);
        self.release_keys(living, keys.iter().copied(), panic);
        self.announce_death(living, panic);
    }

    pub(crate) fn announce_death(&self, dead: Entity, panic: &mut HeldPanic) {
        for extension in &self.extensions.all {
            panic.catch(|| extension.entity_died(dead));
        }
    }

    pub(crate) fn announce_key(&self, entity: Entity, component: ComponentId, key: u32) {
        if let Some(owner) = self.extensions.owner(component) {
            owner.key_added(entity, component, self.epoch(entity, component), key);
        }
    }

    pub(crate) fn release_key(&self, entity: Entity, component: ComponentId, key: u32) {
        if let Some(owner) = self.extensions.owner(component) {
            owner.key_released(entity, component, key);
        }
    }
}
