//! How an [`Extension`](crate::dynamic::Extension) takes part in saves.

mod collect;
mod prepare;

use std::sync::Arc;

use undangle_reflect::Value;
use undangle_storage::{AnyRef, ComponentId, Result};

pub(super) use self::collect::Collector;
pub(super) use self::prepare::{PreparedScripts, ScriptValues};
use super::Saves;
use crate::world::{ExtensionId, Payload, World};

/// An extension whose state is saved with the world's. It only converts its values to and from
/// [`Value`]: their order, their references and the checksum are the world's business.
pub trait SavedExtension: Send + Sync + 'static {
    /// What its state is filed under, in every release.
    fn name(&self) -> &str;

    /// The sorted names of the fields of one of its components, for [`World::describe_component`].
    fn field_names(&self, _world: &World, _component: ComponentId) -> Result<Vec<Arc<str>>> {
        Ok(Vec::new())
    }

    /// Begins one save.
    fn saver(&self) -> Box<dyn Saver + '_>;

    /// Does all of a restore that can fail, and changes nothing that can be seen. The entities are
    /// not alive yet.
    fn prepare(&self, world: &World, incoming: Incoming<'_>) -> Result<Prepared>;
}

/// Gives an extension's values to one save. Any of them may refer to a [`Value::Table`], by a number
/// of the saver's choosing.
pub trait Saver {
    /// What belongs to no entity.
    fn state(&mut self, world: &World) -> Result<Value>;

    /// What the key of an instance stands for.
    fn component(&mut self, world: &World, component: ComponentId, key: u32) -> Result<Value>;

    /// The data of a timer or a task; `None` if it is not this extension's.
    fn payload(&mut self, world: &World, payload: &dyn Payload) -> Option<Result<Value>>;

    /// The content of a table, with its entries in any order.
    fn table(&mut self, world: &World, id: u64) -> Result<Value>;
}

/// An extension's share of a save.
#[derive(Debug)]
#[non_exhaustive]
pub struct Incoming<'a> {
    /// What is to replace its state: nil if the save has none. `None` for a prefab, which leaves the
    /// state as it is.
    pub state: Option<Value>,
    /// The instances of its components.
    pub instances: Vec<(AnyRef, Value)>,
    /// The data of its timers and tasks.
    pub payloads: Vec<Value>,
    /// The content of each [`Value::Table`], by its number.
    pub tables: &'a [Value],
}

/// A restore that can no longer fail. If it is called off, this is dropped.
pub struct Prepared {
    keys: Vec<u32>,
    payloads: Vec<Arc<dyn Payload>>,
    dropped: Vec<String>,
    commit: Commit,
}

type Commit = Box<dyn FnOnce(&World)>;

impl Prepared {
    /// Takes a key for each incoming instance, and a payload for each incoming one. An instance that
    /// the world has already may keep its key, which is then neither released nor added.
    ///
    /// `commit` is called once the world has changed and the extension has been told of each key,
    /// and before any hook.
    pub fn new(
        keys: Vec<u32>,
        payloads: Vec<Arc<dyn Payload>>,
        commit: impl FnOnce(&World) + 'static,
    ) -> Self {
        Self { keys, payloads, dropped: Vec::new(), commit: Box::new(commit) }
    }

    /// Adds to [`RestoreReport::dropped`](crate::RestoreReport::dropped).
    #[must_use]
    pub fn dropping(mut self, fields: impl IntoIterator<Item = String>) -> Self {
        self.dropped.extend(fields);
        self
    }
}

/// One extension that saves.
pub(super) struct Registered {
    /// Its position among all the world's extensions.
    pub(super) position: usize,
    /// What it is filed under.
    pub(super) name: String,
    pub(super) saved: Arc<dyn SavedExtension>,
}

/// The data of a timer, a task or a queued event, outside the world.
#[derive(Clone)]
pub(super) enum SavedPayload {
    /// The very data, which only a snapshot can keep.
    Original(Arc<dyn Payload>),
    /// A copy, with the name of the extension that it is from, or an empty one.
    Copy(String, Value),
}

impl SavedPayload {
    /// The extension's name and the value, if it is a copy.
    pub(super) fn copy_mut(&mut self) -> Option<(&str, &mut Value)> {
        match self {
            Self::Copy(extension, value) => Some((extension, value)),
            Self::Original(_) => None,
        }
    }
}

/// # Extensions in saves
impl World {
    /// Has an extension's components and state saved. It returns what they are filed under, for
    /// [`Migration::state_mut`](super::Migration::state_mut): the second of one name gets a 2 after it.
    pub fn save_extension(
        &mut self,
        extension: ExtensionId,
        saved: Arc<dyn SavedExtension>,
    ) -> Result<String> {
        let position = self.position_of(extension)?;
        let extensions = &mut self.feature_mut::<Saves>().extensions;
        let name = match extensions.iter().filter(|it| it.saved.name() == saved.name()).count() {
            0 => saved.name().to_owned(),
            earlier => format!("{} {}", saved.name(), earlier + 1),
        };
        extensions.push(Registered { position, name: name.clone(), saved });
        Ok(name)
    }
}
