//! Asking extensions for their values, and gathering the tables that those share into one list.

use std::sync::Arc;

use undangle_reflect::Value;
use undangle_reflect::encoding::{Numbering, damaged};
use undangle_storage::{ComponentId, Entity, Error, Result};

use super::{SavedPayload, Saver};
use crate::save::unknown::UnknownPayload;
use crate::world::{Payload, World};

/// The most steps that an error's path names.
const LONGEST_PATH: usize = 32;

/// Who knows the content of a table: a saved extension, by its position, or with `None` the unknown data.
type Source = Option<usize>;

/// Gives values whose tables are numbered from 0, as they are met, and at the end those tables.
pub(in crate::save) struct Collector<'w> {
    world: &'w World,
    savers: Vec<Box<dyn Saver + 'w>>,
    met: Numbering<(Source, u64)>,
    /// By table: where it was first met.
    origins: Vec<Origin<'w>>,
}

enum Origin<'w> {
    /// In a value outside tables, which this puts the place of into an error.
    Root(Box<dyn Fn(Error) -> Error + 'w>),
    Table(usize),
}

impl<'w> Collector<'w> {
    pub(in crate::save) fn new(world: &'w World) -> Self {
        let savers = world.saves().extensions.iter().map(|it| it.saved.saver()).collect();
        Self { world, savers, met: Numbering::default(), origins: Vec::new() }
    }

    /// The value of an extension's component, on an entity that has it and is alive or on the shelf.
    pub(in crate::save) fn instance(
        &mut self,
        saver: usize,
        entity: Entity,
        component: ComponentId,
    ) -> Result<Value> {
        let (world, key) =
            (self.world, self.world.storage.key(entity, component).expect("it has the component"));
        let value = self.savers[saver].component(world, component, key);
        self.root(Some(saver), value, move |error| {
            error.in_field(world.component_name(component)).context(world.describe(entity))
        })
    }

    /// The state of each extension, under its name.
    pub(in crate::save) fn states(&mut self) -> Result<Vec<(String, Value)>> {
        let mut states = Vec::new();
        for (saver, extension) in self.world.saves().extensions.iter().enumerate() {
            let state = self.savers[saver].state(self.world);
            states.push((extension.name.clone(), self.root(Some(saver), state, |error| error)?));
        }
        Ok(states)
    }

    /// A value of the world's unknown data.
    pub(in crate::save) fn unknown(&mut self, value: &Value) -> Result<Value> {
        self.root(None, Ok(value.clone()), |error| error)
    }

    /// A callback's or an event's data. What is no extension's is copied only if it `must_copy`.
    pub(in crate::save) fn payload(
        &mut self,
        payload: &Arc<dyn Payload>,
        must_copy: bool,
        blame: impl Fn(Error) -> Error + Clone + 'w,
    ) -> Result<SavedPayload> {
        let world = self.world;
        let mut savers = self.savers.iter_mut().enumerate();
        let own = savers
            .find_map(|(position, saver)| Some((position, saver.payload(world, &**payload)?)));
        let (name, source, value) = match (own, payload.downcast_ref()) {
            (Some((saver, value)), _) => {
                (&*world.saves().extensions[saver].name, Some(saver), value)
            }
            _ if !must_copy => return Ok(SavedPayload::Original(payload.clone())),
            (None, Some(UnknownPayload { extension, value })) => {
                (&**extension, None, Ok(value.clone()))
            }
            (None, None) => ("", None, payload.to_value(world)),
        };
        Ok(SavedPayload::Copy(name.to_owned(), self.root(source, value, blame)?))
    }

    /// Takes a value from outside tables. `blame` says where it is.
    fn root(
        &mut self,
        source: Source,
        value: Result<Value>,
        blame: impl Fn(Error) -> Error + Clone + 'w,
    ) -> Result<Value> {
        let mut value = value.map_err(&blame)?;
        self.renumber(source, &mut value);
        for id in self.origins.len()..self.met.list.len() {
            let (blame, field) = (blame.clone(), field_with(&value, id));
            let place = move |error| blame(field.iter().fold(error, Error::in_field));
            self.origins.push(Origin::Root(Box::new(place)));
        }
        Ok(value)
    }

    fn renumber(&mut self, source: Source, value: &mut Value) {
        value.for_each_leaf(&mut |leaf| {
            if let Value::Table(id) = leaf {
                *id = self.met.number((source, *id)).into();
            }
        });
    }

    /// The content of every table that has been met. It works through a list, so any depth will do.
    pub(in crate::save) fn finish(mut self) -> Result<Vec<Value>> {
        let mut tables = Vec::new();
        while let Some(&(source, id)) = self.met.list.get(tables.len()) {
            let content = match source {
                Some(saver) => self.savers[saver].table(self.world, id),
                None => self
                    .world
                    .unknown_data()
                    .tables
                    .get(id as usize)
                    .cloned()
                    .ok_or_else(|| damaged("a table is missing")),
            };
            let mut content = content.map_err(|error| self.locate(&tables, error))?;
            self.renumber(source, &mut content);
            self.origins.resize_with(self.met.list.len(), || Origin::Table(tables.len()));
            tables.push(content);
        }
        Ok(tables)
    }

    /// Says by which path the table after `tables` was reached. Paths are not kept, so it is retraced.
    #[cold]
    fn locate(&self, tables: &[Value], mut error: Error) -> Error {
        let mut id = tables.len();
        for steps in 0.. {
            let parent = match &self.origins[id] {
                Origin::Root(place) => return place(error),
                Origin::Table(parent) => *parent,
            };
            if steps < LONGEST_PATH {
                error = place_in(&tables[parent], id, error);
            } else if steps == LONGEST_PATH {
                error = error.in_field("(further in)");
            }
            id = parent;
        }
        error
    }
}

/// The name of the field of `holder` that has the table `id`.
fn field_with(holder: &Value, id: usize) -> Option<Arc<str>> {
    let Value::Fields(fields) = holder else { return None };
    fields.iter().find(|(_, value)| *value == Value::Table(id as u64)).map(|(name, _)| name.clone())
}

/// Says that `error` lies in the table `id`, which is directly in the table `holder`.
fn place_in(holder: &Value, id: usize, error: Error) -> Error {
    let is_it = |value: &Value| *value == Value::Table(id as u64);
    match holder {
        Value::List(list) => list.iter().position(is_it).into_iter().fold(error, Error::in_element),
        Value::Map(entries) => match entries.iter().find(|(_, value)| is_it(value)) {
            Some((key, _)) => key.blame(error),
            None => error.in_field("(a key)"),
        },
        _ => error,
    }
}
