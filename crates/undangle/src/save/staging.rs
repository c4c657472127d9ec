//! The half of a restore that can fail: building every value, while the world stays as it is.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::codec::{Codec, RowError, Treatment};
use super::contents::Contents;
use super::data::{Of, RustType};
use super::decoder::Decoder;
use super::encoder::Encoder;
use super::extension::Commit;
use super::filler::Defaults;
use super::handles::{Epochs, Handle, Plan};
use super::loaded::{Column, Loaded, Shelf};
use super::strangers::{StrangePayload, Strangers};
use super::wire::damaged;
use super::{Data, Incoming, Instance, Save};
use crate::lifetime::{SavedCallback, Ties};
use crate::reflect::Value;
use crate::storage::{BoxedValue, ComponentId, GONE, Key, NewColumn, TypeInfo, Values};
use crate::{Entity, Error, Payload, Result, World};

/// All that a restore puts into the world.
#[derive(Default)]
pub(super) struct Staged {
    pub(super) columns: Vec<NewColumn>,
    /// The instances whose epoch is not the one that their slot has now.
    pub(super) epochs: Vec<(Entity, ComponentId, u32)>,
    /// The components whose values are keys, with each instance and its key.
    pub(super) keys: Vec<(Entity, ComponentId, u32)>,
    /// `None` removes one.
    pub(super) resources: Vec<(&'static TypeInfo, Option<BoxedValue>)>,
    pub(super) archetypes: Vec<Vec<ComponentId>>,
    pub(super) ties: Ties,
    pub(super) callbacks: Vec<SavedCallback>,
    pub(super) strangers: Strangers,
    pub(super) commits: Vec<Commit>,
    pub(super) dropped: BTreeSet<String>,
}

/// An extension's share, before it is given to it.
#[derive(Default)]
struct Share {
    columns: Vec<(ComponentId, Column)>,
    instances: Vec<(Instance, Data)>,
    /// Positions among the callbacks.
    callbacks: Vec<usize>,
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
        plan: &mut Plan,
    ) -> Result<Staged> {
        let mut epochs = plan.fill(self, contents)?;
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
    /// Gives each instance its epoch, and each reference the epoch of what it leads to.
    fn plan_instances(&mut self, world: &mut World, epochs: &Epochs<'_>) -> Result<()> {
        let mut references = self.stale_references(world, epochs)?;
        let mut awaited = FxHashMap::<&str, FxHashMap<u32, Vec<usize>>>::default();
        for (position, (saved, name)) in
            self.contents.instances.iter().zip(&self.loaded.referred).enumerate()
        {
            if saved.is_in_save {
                awaited.entry(name).or_default().entry(saved.entity).or_default().push(position);
            }
        }

        let mut last_column = vec![usize::MAX; self.loaded.member_count];
        for (position, (name, column)) in self.loaded.components.iter().enumerate() {
            let (component, awaited) = (world.saved_component(name)?, awaited.get(&**name));
            let mut saved_epochs =
                column.encoded.as_ref().and_then(|(_, at)| *epochs.of_columns.get(*at)?);
            let is_keyed =
                component.is_some_and(|id| matches!(world.treatment(id), Treatment::Keyed(_)));
            let mut keyed_epochs = Vec::new();
            for number in column.numbers() {
                if std::mem::replace(&mut last_column[number as usize], position) == position {
                    let error = Error::invalid(format_args!("it has {name} twice"));
                    return Err(error.context(self.describe(number)));
                }
                let saved = match &mut saved_epochs {
                    Some(input) if input.0.is_empty() => Some(0),
                    Some(input) => Some(input.number()?),
                    None => None,
                };
                let (entity, handle) =
                    (self.plan.entities[number as usize], self.plan.handles[number as usize]);
                let epoch = component
                    .map(|id| plan_epoch(world, &mut self.staged, entity, handle, id, saved));
                let epoch = epoch.transpose()?;
                keyed_epochs.extend(epoch.filter(|_| is_keyed));
                for &position in awaited.and_then(|it| it.get(&number)).into_iter().flatten() {
                    aim(world, &mut references[position], component.zip(epoch));
                }
            }
            self.keyed_epochs.extend(component.filter(|_| is_keyed).map(|id| (id, keyed_epochs)));
        }
        self.loaded.resolve(references);
        Ok(())
    }

    /// Each reference as it is to be if its instance is not in the save: the very one that was saved,
    /// where that still means something, and otherwise one that leads nowhere for good.
    fn stale_references(&self, world: &World, epochs: &Epochs<'_>) -> Result<Vec<Instance>> {
        let mut references = self.loaded.legend.instances.clone();
        for (position, (reference, name)) in
            references.iter_mut().zip(&self.loaded.referred).enumerate()
        {
            let store = world.registry.lookup(name)?.and_then(|id| world.storage.store(id));
            reference.of = match store {
                Some(store) if world.reflected_type(store.id).is_some() => {
                    Of::Rust(RustType(store.info))
                }
                Some(store) => Of::Keyed(store.id),
                None => Of::Unknown { name: Arc::from(&**name), is_kept: false },
            };
            let handle = self.plan.handles[self.contents.instances[position].entity as usize];
            let was_given = |&&epoch: &&u32| {
                epoch >= GONE
                    || store.is_none_or(|store| store.has_given_epoch(reference.entity, epoch))
            };
            let saved = epochs.of_references.get(position).filter(|_| handle == Handle::Same);
            reference.epoch = saved.filter(was_given).copied().unwrap_or(reference.epoch);
        }
        Ok(references)
    }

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
            self.list_archetypes(world)?;
        }
        self.build_callbacks_and_shares(world, shares)?;
        self.staged.ties = self.loaded.ties;
        Ok(self.staged)
    }

    fn take_rows(&self, column: &mut Column) -> Result<Vec<(Entity, Data)>> {
        self.loaded.decode(Shelf::Components, column)?;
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
        let values =
            self.read(world, Shelf::Components, column, |decoder| (codec.read_rows)(decoder, rows));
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
        shelf: Shelf,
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
            self.loaded.decode(shelf, column).map_err(|error| (0, error))?;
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
                self.loaded.decode(Shelf::Resources, &mut column)?;
                self.staged
                    .strangers
                    .resources
                    .extend(column.decoded.pop().map(|data| (name, data)));
                continue;
            };
            let read = |decoder: &mut Decoder<'_>| {
                (codec.read_resource)(decoder).map_err(|error| (0, error))
            };
            let value = self.read(world, Shelf::Resources, &mut column, read);
            self.staged
                .resources
                .push((info, Some(value.map_err(|(_, error)| error.in_field(&name))?)));
            removed.remove(&info.id);
        }
        self.staged.resources.extend(removed.into_values().map(|info| (info, None)));
        Ok(())
    }

    /// Their order decides that of loops, also for the ones that are empty now.
    fn list_archetypes(&mut self, world: &World) -> Result<()> {
        /// An empty archetype costs memory that nothing in the file pays for.
        const MOST: usize = 100_000;
        let known =
            self.loaded.known_types.iter().map(|name| world.saved_component(name).ok().flatten());
        let known: Vec<Option<ComponentId>> = known.collect();
        let components =
            |positions: &Vec<u32>| positions.iter().filter_map(|&at| known[at as usize]).collect();
        self.staged.archetypes =
            self.contents.archetypes.iter().take(MOST).map(components).collect();
        Ok(())
    }

    fn build_callbacks_and_shares(&mut self, world: &World, mut shares: Vec<Share>) -> Result<()> {
        let names = world.extensions.saved_names();
        let position_of = |name: &str| names.iter().find(|(_, it)| it == name).map(|&(at, _)| at);
        let (mut states, mut data, mut strange) = (FxHashMap::default(), Vec::new(), Vec::new());
        for (name, state) in std::mem::take(&mut self.loaded.states) {
            match position_of(&name) {
                Some(extension) => states.insert(extension, state),
                None if self.contents.is_prefab => None,
                None => self.staged.strangers.states.insert(name, state),
            };
        }
        for (position, callback) in
            std::mem::take(&mut self.loaded.callbacks).into_iter().enumerate()
        {
            let SavedCallback { owner, site, handler, trigger, data: (extension, mut value) } =
                callback;
            let mut payload = Value::Nil;
            match position_of(&extension) {
                Some(extension) => shares[extension].callbacks.push(position),
                None if extension.is_empty() => {
                    payload = std::mem::take(&mut value).into_value().map_err(damaged)?
                }
                None => strange.push((
                    position,
                    StrangePayload { extension, data: std::mem::take(&mut value) },
                )),
            }
            data.push(value);
            self.staged.callbacks.push(SavedCallback {
                owner,
                site,
                handler,
                trigger,
                data: Arc::new(payload),
            });
        }

        let first_table =
            if self.contents.is_prefab { world.saves.strangers.tables.len() } else { 0 };
        let strange_data = strange.iter_mut().map(|(_, payload)| &mut payload.data);
        self.staged.strangers.keep_tables(strange_data, &self.loaded.tables, first_table as u64);
        for (position, payload) in strange {
            self.staged.callbacks[position].data = Arc::new(payload);
        }

        for (extension, _) in names.iter().cloned() {
            let mut share = std::mem::take(&mut shares[extension]);
            let incoming = Incoming {
                state: (!self.contents.is_prefab)
                    .then(|| states.remove(&extension).unwrap_or_default()),
                instances: std::mem::take(&mut share.instances),
                payloads: share.callbacks.iter().map(|&at| std::mem::take(&mut data[at])).collect(),
                tables: &self.loaded.tables,
            };
            let (instances, saved) = (incoming.instances.len(), world.extensions.saved(extension));
            let prepared = saved.expect("it has a name").prepare(world, incoming)?;
            if (prepared.keys.len(), prepared.payloads.len()) != (instances, share.callbacks.len())
            {
                return Err(Error::invalid("an extension has not prepared all that it was given"));
            }
            self.staged.commits.push(prepared.commit);
            self.staged.dropped.extend(prepared.dropped);
            self.place_share(share, prepared.keys, prepared.payloads);
        }
        Ok(())
    }

    fn place_share(&mut self, share: Share, keys: Vec<u32>, payloads: Vec<Arc<dyn Payload>>) {
        let mut keys = keys.into_iter();
        for (component, column) in share.columns {
            let values: Vec<Key> = keys.by_ref().take(column.rows()).map(Key).collect();
            let rows = column.numbers().zip(&values);
            self.staged
                .keys
                .extend(rows.map(|(it, key)| (self.plan.entities[it as usize], component, key.0)));
            self.staged.columns.push(NewColumn {
                component,
                runs: column.runs,
                values: Values::new(values),
            });
        }
        for (position, payload) in share.callbacks.into_iter().zip(payloads) {
            self.staged.callbacks[position].data = payload;
        }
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

/// The epoch of an instance that is to come. `saved` is the one that it had in this world.
#[inline]
fn plan_epoch(
    world: &mut World,
    staged: &mut Staged,
    entity: Entity,
    handle: Handle,
    component: ComponentId,
    saved: Option<u32>,
) -> Result<u32> {
    let store = &world.storage.stores()[component.index()];
    let current = store.epoch(entity);
    let epoch = match (handle, saved) {
        (Handle::Reserved, _) => current,
        (Handle::Same, Some(saved)) if saved == current || store.has_given_epoch(entity, saved) => {
            saved
        }
        (Handle::Same, Some(_)) => {
            return Err(damaged("it has an instance that this world never had"));
        }
        _ => world.storage.plan_epoch(entity, component),
    };
    if epoch != current {
        staged.epochs.push((entity, component, epoch));
    }
    Ok(epoch)
}

/// Has a reference lead to an instance that is to come, or with `None` to a stranger.
fn aim(world: &World, reference: &mut Instance, instance: Option<(ComponentId, u32)>) {
    match (instance, &mut reference.of) {
        (Some((id, epoch)), _) if world.storage.stores()[id.index()].can_refer_to(epoch) => {
            reference.epoch = epoch
        }
        (Some(_), _) => reference.epoch |= GONE,
        (None, Of::Unknown { is_kept, .. }) => *is_kept = true,
        (None, _) => {}
    }
}
