//! Single components as plain data, for sending to another world.

use undangle_reflect::encoding::Encoder;
use undangle_reflect::{Codec, Reader, Rows, TypeChanges, Value, deeper};
use undangle_storage::{
    ComponentId, Descriptor, Entity, Error, ErrorKind, HeldPanic, Key, Owned, Part, Result,
};

use super::scripts::{Collector, PreparedScripts};
use super::types::Treatment;
use super::{Incoming, Purpose};
use crate::world::World;

/// Tables that share their parts can be few in a script and vast as a tree.
const MAX_VALUES: usize = 1 << 22;

/// The [`Treatment`]s that let a component leave its world.
enum Exchanged {
    Typed(&'static dyn Codec),
    Keyed(usize),
}

/// # Components as data
///
/// These take the components that are saved: Rust's with `Reflect` and serde's traits, and scripts'.
impl World {
    /// Returns a copy of a component. A script's tables are put in place, so the copy has no
    /// [`Value::Table`]; a cycle among them is an error.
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
    pub fn export_component(&self, entity: Entity, component: ComponentId) -> Result<Value> {
        if !self.has_dynamic(entity, component) {
            return Err(self.lookup().explain_missing(entity, self.component_name(component)));
        }
        let value = match self.exchanged(component)? {
            Exchanged::Typed(codec) => {
                let mut encoder = Encoder::default();
                let written = codec.write_rows(&self.storage, &[entity], &mut encoder);
                written.map_err(|(_, error)| error).and_then(|()| encoder.into_value())
            }
            Exchanged::Keyed(saver) => {
                let mut collector = Collector::new(self, Purpose::Exchange);
                let mut root = collector.instance(saver, entity, component)?;
                collector.gather_tables()?;
                Tree { world: self, holder: entity, tables: &collector.tables, values: 0 }
                    .expand(&mut root, 0)
                    .map(|()| root)
            }
        };
        value.map_err(|it| {
            it.in_field(self.component_name(component)).context(self.describe(entity))
        })
    }

    /// Gives an entity the component that `data` is a copy of, or fails and changes nothing. An
    /// instance that is there already is overwritten, and stays the same one.
    /// [`export_component`](Self::export_component) has an example.
    pub fn import_component(
        &mut self,
        entity: Entity,
        component: ComponentId,
        data: &Value,
    ) -> Result<()> {
        self.ensure_alive(entity).and_then(|()| self.ensure_may_gain(entity))?;
        let is_new = !self.has_dynamic(entity, component);
        let mut scripts = PreparedScripts::default();
        let part = match self.exchanged(component)? {
            Exchanged::Typed(codec) => self.read_copy(codec, component, data)?.map(Part::Value),
            Exchanged::Keyed(saver) => {
                let known = self.instance(entity, component);
                let instances = vec![(
                    known.unwrap_or_else(|| self.ended_instance(entity, component)),
                    data.clone(),
                )];
                let incoming = Incoming { instances, ..Incoming::default() };
                scripts.add(self, &self.saves().extensions[saver], incoming)?;
                is_new.then(|| Part::Key(Key(scripts.keys[0].2)))
            }
        };
        let overwritten = part.map(|part| self.insert_part(entity, component, part));
        let mut panic = HeldPanic::default();
        scripts.commit(self, &mut panic);
        panic.resume();
        self.finish_insert(entity, is_new.then_some(component).into_iter().collect(), overwritten);
        Ok(())
    }

    /// A copy of a resource, or `None` if the world has none of that type.
    pub fn export_resource(&self, resource: ComponentId) -> Result<Option<Value>> {
        let (codec, ty) = self.exchanged_resource(resource)?;
        let Ok(value) = self.meta.resources.value(ty) else { return Ok(None) };
        let mut encoder = Encoder::default();
        let copy = codec.write_one(value, &mut encoder).and_then(|()| encoder.into_value());
        copy.map(Some).map_err(|error| error.in_field(self.component_name(resource)))
    }

    /// Gives the world the resource that `data` is a copy of, or with `None` removes it. If it fails,
    /// nothing has changed.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Treasury(u8);
    ///
    /// let (mut world, mut other) = (World::new(), World::new());
    /// world.insert_resource(Treasury(3));
    /// let copy = world.export_resource(world.find_component("Treasury")?)?;
    /// other.import_resource(other.find_component("Treasury")?, copy.as_ref())?;
    /// assert_eq!(other.resource::<Treasury>()?.0, 3);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn import_resource(&mut self, resource: ComponentId, data: Option<&Value>) -> Result<()> {
        let (codec, ty) = self.exchanged_resource(resource)?;
        let value = data.map(|data| self.read_copy(codec, resource, data)).transpose()?;
        self.meta.resources.replace(ty, value.flatten(), self.storage.now());
        Ok(())
    }

    /// A description of a component, which is equal where two programs define it alike.
    pub fn describe_component(&self, component: ComponentId) -> Result<String> {
        match self.exchanged(component)? {
            Exchanged::Typed(_) => {
                let ty = self.reflected_type(component).expect("a type that is saved is reflected");
                Ok(ty.schema().to_string())
            }
            Exchanged::Keyed(saver) => {
                let saved = &self.saves().extensions[saver].saved;
                Ok(format!("{{{}}}", saved.field_names(self, component)?.join(", ")))
            }
        }
    }

    /// Builds the Rust value that `data` is a copy of.
    fn read_copy(&self, codec: &dyn Codec, id: ComponentId, data: &Value) -> Result<Option<Owned>> {
        let changes = TypeChanges::filling_from(&|_| None, ["", ""]);
        let reader = Reader::of_save(&[], &changes);
        let values = codec.read_rows(Rows::Decoded(&reader, std::slice::from_ref(data)));
        Ok(values.map_err(|(_, error)| error.in_field(self.component_name(id)))?.pop())
    }

    fn exchanged_resource(
        &self,
        id: ComponentId,
    ) -> Result<(&'static dyn Codec, &'static Descriptor)> {
        match (self.exchanged(id)?, self.reflected_type(id)) {
            (Exchanged::Typed(codec), Some(ty)) => Ok((codec, ty.access.descriptor())),
            _ => {
                let name = self.component_name(id);
                Err(Error::invalid(format_args!("{name} is a script's, and so is no resource")))
            }
        }
    }

    fn exchanged(&self, component: ComponentId) -> Result<Exchanged> {
        let why = match self.storage.store(component).map(|_| self.treatment(component)) {
            Some(Treatment::Typed(codec)) => return Ok(Exchanged::Typed(codec)),
            Some(Treatment::Keyed(owner)) => return Ok(Exchanged::Keyed(owner)),
            Some(Treatment::Refused(why)) => why,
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
    tables: &'w [Value],
    values: usize,
}

impl Tree<'_> {
    fn expand(&mut self, data: &mut Value, depth: usize) -> Result<()> {
        self.values += 1;
        if self.values > MAX_VALUES {
            let reason = format_args!("a component may hold at most {MAX_VALUES} values");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        if let Value::Table(id) = *data {
            *data = self.content(id)?;
        }
        match data {
            Value::List(list) => list.iter_mut().try_for_each(|it| self.expand(it, deeper(depth)?)),
            Value::Fields(fields) => fields.iter_mut().try_for_each(|(name, value)| {
                self.expand(value, deeper(depth)?).map_err(|error| error.in_field(name))
            }),
            Value::Map(entries) => entries.iter_mut().try_for_each(|(key, value)| {
                self.expand(key, deeper(depth)?)?;
                self.expand(value, deeper(depth)?)
            }),
            _ => Ok(()),
        }
    }

    fn content(&mut self, id: u64) -> Result<Value> {
        Ok(match &self.tables[id as usize] {
            // An instance that has gone no longer knows whose it was.
            Value::Text(name) => {
                let component = self.world.meta.registry.find(name)?;
                Value::Ref(self.world.ended_instance(self.holder, component))
            }
            content => content.clone(),
        })
    }
}
