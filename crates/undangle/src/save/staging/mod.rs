//! The half of a restore that can fail: building every value, while the world stays as it is.

mod instances;
mod shares;

use std::any::TypeId;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::shares::Share;
use crate::level::SavedLevel;
use crate::lifetime::{SavedCallback, Ties};
use crate::save::codec::{Codec, RowError, Treatment};
use crate::save::commit::KeyOf;
use crate::save::contents::Contents;
use crate::save::decoder::Decoder;
use crate::save::encoder::Encoder;
use crate::save::extension::Commit;
use crate::save::filler::Defaults;
use crate::save::handles::{Epochs, Plan};
use crate::save::loaded::{Column, Loaded, Section};
use crate::save::strangers::Strangers;
use crate::save::{Data, Instance, Save};
use crate::storage::{BoxedValue, ComponentId, NewColumn, TypeInfo, Values};
use crate::{Entity, Result, World};

/// All that a restore puts into the world.
#[derive(Default)]
pub(super) struct Staged {
    pub(super) columns: Vec<NewColumn>,
    /// The instances whose epoch is not the one that their slot has now.
    pub(super) epochs: Vec<(Entity, ComponentId, u32)>,
    /// The components whose values are keys, with each instance and its key.
    pub(super) keys: Vec<KeyOf>,
    /// `None` removes one.
    pub(super) resources: Vec<(&'static TypeInfo, Option<BoxedValue>)>,
    pub(super) archetypes: Vec<Vec<ComponentId>>,
    pub(super) ties: Ties,
    pub(super) levels: Vec<SavedLevel>,
    pub(super) callbacks: Vec<SavedCallback>,
    pub(super) strangers: Strangers,
    pub(super) commits: Vec<Commit>,
    pub(super) dropped: BTreeSet<String>,
}

pub(super) struct Staging<'a> {
    contents: &'a Contents<'a>,
    plan: &'a Plan,
    loaded: Loaded,
    staged: Staged,
    /// The epochs of extensions' instances, in the order of their rows.
    keyed_epochs: FxHashMap<ComponentId, Vec<u32>>,
}

impl World {
    pub(super) fn stage(
        &mut self,
        save: &Save,
        contents: &mut Contents<'_>,
        plan: &Plan,
        mut epochs: Epochs<'_>,
    ) -> Result<Staged> {
        let mut loaded = Loaded::new(save, contents, plan.entities.clone())?;
        if save.version() < self.save_version() {
            loaded = self.migrate(loaded, save.version())?;
            // These are other instances than any that the world has had.
            epochs = Epochs::default();
        }
        let (staged, keyed_epochs) = Default::default();
        let mut staging = Staging { contents, plan, loaded, staged, keyed_epochs };
        staging.plan_instances(self, &epochs)?;
        staging.build(self)
    }

    /// The component called `name`, if its instances are saved.
    fn saved_component(&self, name: &str) -> Result<Option<ComponentId>> {
        Ok(self.registry.lookup(name)?.filter(|&id| self.treatment(id).is_saved()))
    }
}

impl Staging<'_> {
    fn build(mut self, world: &World) -> Result<Staged> {
        let mut shares: Vec<Share> =
            (0..world.extensions.len()).map(|_| Share::default()).collect();
        for (name, mut column) in std::mem::take(&mut self.loaded.components) {
            let component = world.saved_component(&name)?;
            match component.map(|id| (id, world.treatment(id))) {
                Some((component, Treatment::Rust(codec))) => {
                    let values = self.read_rows(world, &name, codec, &mut column)?;
                    self.staged.columns.push(NewColumn { component, runs: column.runs, values });
                }
                Some((component, Treatment::Keyed(owner))) => {
                    let epochs = self.keyed_epochs.remove(&component).unwrap_or_default();
                    let rows = self.take_rows(&mut column)?.into_iter().zip(epochs);
                    let instances = rows.map(|((entity, data), epoch)| {
                        (Instance::keyed(entity, component, epoch), data)
                    });
                    shares[owner].instances.extend(instances);
                    shares[owner].columns.push((component, column));
                }
                _ => {
                    let rows = self.take_rows(&mut column)?;
                    self.staged.strangers.components.insert(name, rows.into_iter().collect());
                }
            }
        }
        if !self.contents.is_prefab {
            self.build_resources(world)?;
            self.list_archetypes(world);
        }
        self.build_callbacks_and_shares(world, shares)?;
        (self.staged.ties, self.staged.levels) = (self.loaded.ties, self.loaded.levels);
        Ok(self.staged)
    }

    fn take_rows(&self, column: &mut Column) -> Result<Vec<(Entity, Data)>> {
        self.loaded.decode(Section::Components, column)?;
        let values = std::mem::take(&mut column.decoded);
        Ok(column.numbers().map(|number| self.plan.entities[number as usize]).zip(values).collect())
    }

    fn read_rows(
        &mut self,
        world: &World,
        name: &str,
        codec: Codec,
        column: &mut Column,
    ) -> Result<Values> {
        let rows = column.rows();
        let values = self
            .read(world, Section::Components, column, |decoder| (codec.read_rows)(decoder, rows));
        values.map_err(|(row, error)| {
            let number = column.numbers().nth(row).unwrap_or_default();
            error.in_field(name).context(self.describe(number))
        })
    }

    /// Reads Rust values straight from the save if it can, and otherwise from their data: that of a
    /// migration, or with a script's tables put in place.
    fn read<T>(
        &mut self,
        world: &World,
        section: Section,
        column: &mut Column,
        read: impl Fn(&mut Decoder<'_>) -> Result<T, RowError>,
    ) -> Result<T, RowError> {
        let mut read_all = |decoder: Decoder<'_>| {
            let mut decoder = decoder.with_defaults(Defaults(Some(&world.registry)));
            let values = read(&mut decoder)?;
            decoder.input.finish().map_err(|error| (0, error))?;
            let dropped = decoder
                .dropped
                .iter()
                .map(|(owner, field)| format!("the field {field} of {owner}"));
            self.staged.dropped.extend(dropped);
            Ok(values)
        };
        if let Some((bytes, _)) = column.encoded.clone() {
            let outcome = read_all(self.loaded.decoder(bytes));
            if outcome.is_ok() || self.loaded.tables.is_empty() {
                return outcome;
            }
            self.loaded.decode(section, column).map_err(|error| (0, error))?;
        }
        let mut encoder = Encoder::default();
        for (row, data) in column.decoded.iter().enumerate() {
            encoder.data(data, Some(&self.loaded.tables)).map_err(|error| (row, error))?;
        }
        read_all(encoder.into_encoded().decoder())
    }

    /// A resource that the writer could have saved, and did not have, is removed.
    fn build_resources(&mut self, world: &World) -> Result<()> {
        let rust_type = |name: &str| {
            let store = world.saved_component(name)?.and_then(|id| world.storage.store(id));
            Ok(store.and_then(|store| match world.treatment(store.id) {
                Treatment::Rust(codec) => Some((store.info, codec)),
                _ => None,
            }))
        };
        let mut removed = FxHashMap::<TypeId, _>::default();
        for name in &self.loaded.known_types {
            removed.extend(rust_type(name).unwrap_or_default().map(|(info, _)| (info.id, info)));
        }
        for (name, mut column) in std::mem::take(&mut self.loaded.resources) {
            let found: Result<_> = rust_type(&name);
            let Some((info, codec)) = found? else {
                self.loaded.decode(Section::Resources, &mut column)?;
                self.staged
                    .strangers
                    .resources
                    .extend(column.decoded.pop().map(|data| (name, data)));
                continue;
            };
            let read =
                |decoder: &mut Decoder<'_>| (codec.read_one)(decoder).map_err(|error| (0, error));
            let value = self.read(world, Section::Resources, &mut column, read);
            self.staged
                .resources
                .push((info, Some(value.map_err(|(_, error)| error.in_field(&name))?)));
            removed.remove(&info.id);
        }
        self.staged.resources.extend(removed.into_values().map(|info| (info, None)));
        Ok(())
    }

    /// Their order decides that of loops, also for the ones that are empty now.
    fn list_archetypes(&mut self, world: &World) {
        /// An empty archetype costs memory that nothing in the file pays for.
        const MOST: usize = 100_000;
        let known =
            self.loaded.known_types.iter().map(|name| world.saved_component(name).ok().flatten());
        let known: Vec<Option<ComponentId>> = known.collect();
        let components =
            |positions: &Vec<u32>| positions.iter().filter_map(|&at| known[at as usize]).collect();
        self.staged.archetypes =
            self.contents.archetypes.iter().take(MOST).map(components).collect();
    }

    /// A member as messages name it. Its handle would mean nothing to the reader.
    #[cold]
    fn describe(&self, member: u32) -> String {
        let uid = self
            .contents
            .uids()
            .nth(member as usize)
            .map(|uid| uid.to_string())
            .unwrap_or_default();
        match self.contents.names.iter().find(|(number, _)| *number == member) {
            Some((_, name)) => format!("entity {name:?} ({uid})"),
            None => format!("entity {uid}"),
        }
    }
}
