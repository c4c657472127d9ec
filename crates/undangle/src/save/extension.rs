//! How an [`Extension`](crate::dynamic::Extension) takes part in saves.

use std::sync::Arc;

use super::{Data, Instance};
use crate::storage::ComponentId;
use crate::{Error, Payload, Result, World};

/// An extension whose state is saved with the world's. It only converts its values to and from
/// [`Data`]: their order, their references and the checksum are the world's business.
pub trait SavedExtension {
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

/// Gives an extension's values to one save. Any of them may refer to a [`Data::Table`], by a number
/// of the saver's choosing.
pub trait Saver {
    /// What belongs to no entity.
    fn state(&mut self, world: &World) -> Result<Data>;

    /// What the key of an instance stands for.
    fn component(&mut self, world: &World, component: ComponentId, key: u32) -> Result<Data>;

    /// The data of a timer or a task; `None` if it is not this extension's.
    fn payload(&mut self, world: &World, payload: &dyn Payload) -> Option<Result<Data>>;

    /// The content of a table, with its entries in any order.
    fn table(&mut self, world: &World, id: u64) -> Result<Data>;
}

/// An extension's share of a save.
#[derive(Debug)]
#[non_exhaustive]
pub struct Incoming<'a> {
    /// What is to replace its state: nil if the save has none. `None` for a prefab, which leaves the
    /// state as it is.
    pub state: Option<Data>,
    /// The instances of its components.
    pub instances: Vec<(Instance, Data)>,
    /// The data of its timers and tasks.
    pub payloads: Vec<Data>,
    /// The content of each [`Data::Table`], by its number.
    pub tables: &'a [Data],
}

/// A restore that can no longer fail. If it is called off, this is dropped.
pub struct Prepared {
    pub(super) keys: Vec<u32>,
    pub(super) payloads: Vec<Arc<dyn Payload>>,
    pub(super) dropped: Vec<String>,
    pub(super) commit: Commit,
}

pub(super) type Commit = Box<dyn FnOnce(&World)>;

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

impl World {
    /// Has the extension at this position, which saves, prepare its share.
    pub(super) fn prepare_share(&self, extension: usize, share: Incoming<'_>) -> Result<Prepared> {
        let given = (share.instances.len(), share.payloads.len());
        let prepared = self.extensions.saved(extension).expect("it saves").prepare(self, share)?;
        if (prepared.keys.len(), prepared.payloads.len()) != given {
            return Err(Error::invalid("an extension has not prepared all that it was given"));
        }
        Ok(prepared)
    }
}
