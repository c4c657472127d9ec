//! How an [`Extension`](crate::dynamic::Extension) takes part in saves.

mod collect;
mod prepare;
mod snapshots;

use std::sync::Arc;

use undangle_reflect::Value;
use undangle_storage::{AnyRef, ComponentId, Result};

pub(super) use self::collect::Collector;
pub(super) use self::prepare::{PreparedScripts, ScriptValues};
pub(super) use self::snapshots::ScriptSnapshots;
use super::{Purpose, Remedy, RestoreReport, Saves};
use crate::callbacks::Token;
use crate::world::{ExtensionId, Payload, World};

/// An extension whose state is saved with the world's. It only converts its values to and from
/// [`Value`]: their references and the checksum are the world's business.
pub trait SavedExtension: Send + Sync + 'static {
    /// What its state is filed under, in every release.
    fn name(&self) -> &str;

    /// The sorted names of the fields of one of its components, for [`World::describe_component`].
    fn field_names(&self, _world: &World, _component: ComponentId) -> Result<Vec<Arc<str>>> {
        Ok(Vec::new())
    }

    /// Begins one save, checksum or exchange.
    fn saver(&self, purpose: Purpose) -> Box<dyn Saver + '_>;

    /// Defines whatever a save's game had defined in play, before anything of that save is read. It
    /// is given the save's [`Notes::code`], and returns what takes that back if the restore then
    /// fails.
    fn get_ready(&self, _world: &mut World, _code: &Value) -> Result<Option<Undo>> {
        Ok(None)
    }

    /// Does all of a restore that can fail, and changes nothing that can be seen. The entities are
    /// not alive yet.
    fn prepare(&self, world: &World, incoming: Incoming<'_>) -> Result<Prepared>;

    /// Copies its state, with the instances that have these keys, and with those of the payloads
    /// that are its own.
    fn snapshot(
        &self,
        world: &World,
        instances: &[(AnyRef, u32)],
        payloads: &[Arc<dyn Payload>],
    ) -> Result<Box<dyn ExtensionSnapshot>>;
}

/// What takes [`SavedExtension::get_ready`] back.
pub type Undo = Box<dyn FnOnce(&mut World)>;

/// An extension's share of a snapshot.
pub trait ExtensionSnapshot: Send + Sync {
    /// As [`SavedExtension::prepare`], for the instances that were copied. The payloads stay the
    /// ones that they are.
    fn prepare(&self, world: &World, instances: &[(AnyRef, u32)]) -> Result<Prepared>;
}

/// Gives an extension's values to one save. Any of them may refer to a [`Value::Table`], by a number
/// of the saver's choosing.
pub trait Saver {
    /// What belongs to no entity.
    fn state(&mut self, world: &World) -> Result<Value>;

    /// What the key of an instance stands for.
    fn component(&mut self, world: &World, component: ComponentId, key: u32) -> Result<Value>;

    /// What a callback runs, or its data; `None` if it is not this extension's.
    fn payload(&mut self, world: &World, payload: &dyn Payload) -> Option<Result<Value>>;

    /// Is told the number of each callback that is saved, before any table is asked for.
    fn number_callbacks(&mut self, _numbers: &mut dyn Iterator<Item = (Token, u32)>) {}

    /// The content of a table. Equal state must give its entries in equal order.
    fn table(&mut self, world: &World, id: u64) -> Result<Value>;

    /// What a save or a prefab needs beyond that. It is asked once all the other values' tables have been.
    fn notes(&mut self, _world: &World) -> Result<Notes> {
        Ok(Notes::default())
    }
}

/// What an extension needs in order to restore, though it differs between equal games.
#[derive(Debug, Default)]
pub struct Notes {
    /// About the code that has made the save. It has no references and no tables.
    pub code: Value,
    /// About its values.
    pub values: Value,
}

/// The name that an extension's [`Notes::code`] is filed under.
pub(super) fn name_of_code(extension: &str) -> String {
    format!("{extension} code")
}

/// An extension's share of a save.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Incoming<'a> {
    /// What is to replace its state: nil if the save has none. `None` for a prefab, which leaves the
    /// state as it is.
    pub state: Option<Value>,
    /// The extension's notes, which are nil in format 1.
    pub notes: Notes,
    /// The instances of its components.
    pub instances: Vec<(AnyRef, Value)>,
    /// What its callbacks run, and their data.
    pub payloads: Vec<Value>,
    /// All the callbacks of the save, by their numbers.
    pub callbacks: Vec<IncomingCallback>,
    /// The content of each [`Value::Table`], by its number.
    pub tables: &'a [Value],
    /// What migrations have said about functions.
    pub remedies: &'a [Remedy],
}

/// One callback of a save.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IncomingCallback {
    /// The token that is to name it.
    pub token: Token,
    /// Whether it is a task.
    pub is_task: bool,
    /// The name of what it runs.
    pub handler: Option<Arc<str>>,
    /// What it runs, as a position among the extension's payloads.
    pub script: Option<usize>,
    /// The same for its data.
    pub data: Option<usize>,
}

/// A restore that can no longer fail. If it is called off, this is dropped.
pub struct Prepared {
    keys: Vec<u32>,
    payloads: Vec<Arc<dyn Payload>>,
    report: RestoreReport,
    commit: Commit,
    settle: Option<Settle>,
}

type Commit = Box<dyn FnOnce(&World)>;
type Settle = Box<dyn FnOnce(&mut World)>;

impl Prepared {
    /// Takes a key for each incoming instance, and a payload for each incoming one. An instance that
    /// the world has already may keep its key, which is then neither released nor added.
    ///
    /// `commit` is called once the entities have changed and the extension has been told of each key.
    pub fn new(
        keys: Vec<u32>,
        payloads: Vec<Arc<dyn Payload>>,
        commit: impl FnOnce(&World) + 'static,
    ) -> Self {
        Self {
            keys,
            payloads,
            report: RestoreReport::default(),
            commit: Box::new(commit),
            settle: None,
        }
    }

    /// Has `settle` called once the callbacks and all else are in place too, and before any hook.
    /// It may change callbacks, systems and handlers.
    #[must_use]
    pub fn settling(self, settle: impl FnOnce(&mut World) + 'static) -> Self {
        Self { settle: Some(Box::new(settle)), ..self }
    }

    /// Adds to [`RestoreReport::dropped`] and [`RestoreReport::restarted`].
    #[must_use]
    pub fn reporting(
        mut self,
        dropped: impl IntoIterator<Item = String>,
        restarted: Vec<String>,
    ) -> Self {
        self.report.dropped.extend(dropped);
        self.report.restarted.extend(restarted);
        self
    }
}

/// One extension that saves.
pub(super) struct Registered {
    /// The extension's position among all the world's extensions.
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
    /// The very data, unless it is a copy.
    pub(super) fn into_original(self) -> Option<Arc<dyn Payload>> {
        if let Self::Original(payload) = self { Some(payload) } else { None }
    }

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
