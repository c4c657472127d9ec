//! Single components as plain data, for sending to another world.

use super::codec::{Codec, Treatment};
use super::encoder::{Encoded, Encoder};
use super::tables::Tables;
use super::{Data, Incoming};
use crate::reflect::deeper;
use crate::storage::{ComponentId, Key, Part};
use crate::{Entity, Error, ErrorKind, Result, World};

/// Tables that share their parts can be few in a script and vast as a tree.
const MAX_VALUES: usize = 1 << 22;

/// The [`Treatment`]s that let a component leave its world.
enum Exchanged {
    Rust(Codec),
    Keyed(usize),
}

/// # Components as data
///
/// These take the components that are saved: Rust's with `Reflect` and serde's traits, and scripts'.
impl World {
    /// A copy of a component. A script's tables are put in place, with their keys in a stable order, so
    /// the copy has no [`Data::Table`]; a cycle among them is an error.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Fuel { litres: u8 }
    ///
    /// let mut world = World::new();
    /// let (tanker, car) = (world.spawn((Fuel { litres: 9 },)), world.spawn(()));
    /// let fuel = world.find_component("Fuel")?;
    /// world.import_component(car, fuel, &world.export_component(tanker, fuel)?)?;
    /// assert_eq!(world.get::<Fuel>(car)?.litres, 9);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn export_component(&self, entity: Entity, component: ComponentId) -> Result<Data> {
        if !self.has_dynamic(entity, component) {
            return Err(self.explain_missing(entity, self.component_name(component)));
        }
        let mut encoder = Encoder::default();
        let data = match self.exchanged(component)? {
            Exchanged::Rust(codec) => (codec.write_rows)(&self.storage, &[entity], &mut encoder)
                .map_err(|(_, error)| error)
                .and_then(|()| encoder.into_encoded().data()),
            Exchanged::Keyed(owner) => {
                let key = self.key(entity, component).expect("the entity has the component");
                encoder.source = Some(owner);
                let tables = Tables::new(self);
                let mut tree = Tree { world: self, holder: entity, tables, encoder, values: 0 };
                let root = tree.tables.saver(owner).component(self, component, key);
                root.and_then(|mut root| tree.expand(&mut root, 0).map(|()| root))
            }
        };
        data.map_err(|it| {
            it.in_field(self.component_name(component)).context(self.describe(entity))
        })
    }

    /// Gives an entity the component that `data` is a copy of, or fails and changes nothing. An
    /// instance that is there already is overwritten, and stays the same one.
    pub fn import_component(
        &mut self,
        entity: Entity,
        component: ComponentId,
        data: &Data,
    ) -> Result<()> {
        self.ensure_alive(entity).and_then(|()| self.ensure_may_gain(entity))?;
        let (part, commit) = match self.exchanged(component)? {
            Exchanged::Rust(codec) => {
                let encoded = Encoded::of(data, Some(&[]))?;
                let value = (codec.read_one)(&mut encoded.decoder());
                let value =
                    value.map_err(|error| error.in_field(self.component_name(component)))?;
                (Part::Boxed(value), None)
            }
            Exchanged::Keyed(owner) => {
                let known = self.instance(entity, component);
                let instance = known.unwrap_or_else(|| self.ended_instance(entity, component));
                let instances = vec![(instance, data.clone())];
                let incoming =
                    Incoming { state: None, instances, payloads: Vec::new(), tables: &[] };
                let prepared = self.prepare_share(owner, incoming)?;
                (Part::Key(Key(prepared.keys[0])), Some(prepared.commit))
            }
        };
        let is_new = !self.has_dynamic(entity, component);
        let is_refilled = !is_new && commit.is_some();
        let overwritten = (!is_refilled).then(|| self.insert_part(entity, component, part));
        if let Some(commit) = commit {
            commit(self);
        }
        self.welcome(entity, is_new.then_some(component).into_iter().collect(), overwritten);
        Ok(())
    }

    /// A description of a component, which is equal where two programs define it alike.
    pub fn describe_component(&self, component: ComponentId) -> Result<String> {
        match self.exchanged(component)? {
            Exchanged::Rust(_) => {
                let ty = self.reflected_type(component).expect("a type that is saved is reflected");
                Ok(ty.schema().to_string())
            }
            Exchanged::Keyed(owner) => {
                let saved = self.extensions.saved(owner).expect("its components are saved");
                Ok(format!("{{{}}}", saved.field_names(self, component)?.join(", ")))
            }
        }
    }

    fn exchanged(&self, component: ComponentId) -> Result<Exchanged> {
        let why = match self.storage.store(component).map(|_| self.treatment(component)) {
            Some(Treatment::Rust(codec)) => return Ok(Exchanged::Rust(codec)),
            Some(Treatment::Keyed(owner)) => return Ok(Exchanged::Keyed(owner)),
            Some(Treatment::Skipped(why)) => why,
            Some(Treatment::Transient) => "it is transient",
            None => "it is another world's",
        };
        let name = self.component_name(component);
        Err(Error::invalid(format_args!("{name} cannot leave its world, since {why}")))
    }
}

/// Puts an extension's tables in the places that refer to them.
struct Tree<'w> {
    world: &'w World,
    holder: Entity,
    tables: Tables<'w>,
    encoder: Encoder,
    values: usize,
}

impl Tree<'_> {
    fn expand(&mut self, data: &mut Data, depth: usize) -> Result<()> {
        self.values += 1;
        if self.values > MAX_VALUES {
            let reason = format_args!("a component may hold at most {MAX_VALUES} values");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        if let Data::Table(id) = *data {
            *data = self.content(id)?;
        }
        match data {
            Data::List(list) => list.iter_mut().try_for_each(|it| self.expand(it, deeper(depth)?)),
            Data::Fields(fields) => fields.iter_mut().try_for_each(|(name, value)| {
                self.expand(value, deeper(depth)?).map_err(|error| error.in_field(name))
            }),
            Data::Map(entries) => entries.iter_mut().try_for_each(|(key, value)| {
                self.expand(key, deeper(depth)?)?;
                self.expand(value, deeper(depth)?)
            }),
            _ => Ok(()),
        }
    }

    fn content(&mut self, id: u64) -> Result<Data> {
        Ok(match self.tables.content(self.encoder.source, id)? {
            Data::Map(mut entries) => {
                self.tables.sort(&self.encoder, &mut entries);
                Data::Map(entries)
            }
            // An instance that has gone no longer knows whose it was.
            Data::Text(name) => {
                let component = self.world.registry.find(&name)?;
                Data::Instance(self.world.ended_instance(self.holder, component))
            }
            list => list,
        })
    }
}
