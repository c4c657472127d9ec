//! Asking extensions for their values, and gathering the tables that those share into one list.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use undangle_reflect::Value;
use undangle_reflect::encoding::{Numbering, damaged};
use undangle_storage::{ComponentId, Entity, Error, Result};

use super::{Notes, SavedPayload, Saver, name_of_code};
use crate::callbacks::Token;
use crate::save::Purpose;
use crate::save::paths::{self, Key};
use crate::save::unknown::UnknownPayload;
use crate::world::{Payload, World};

/// Who knows the content of a table: a saved extension, by its position, or with `None` the unknown data.
type Source = Option<usize>;

/// Gives values whose tables are numbered from 0, as they are met, and at the end those tables.
pub(in crate::save) struct Collector<'w> {
    world: &'w World,
    savers: Vec<Box<dyn Saver + 'w>>,
    met: Numbering<(Source, u64)>,
    /// By table: where it was first met.
    origins: Vec<Origin<'w>>,
    /// The content of those that have been asked for.
    pub(in crate::save) tables: Vec<Value>,
}

enum Origin<'w> {
    /// In a value outside tables: in this field of that, if it is one. The function says in an
    /// error where the value is.
    Root(Option<Arc<str>>, Box<dyn Fn(Error) -> Error + 'w>),
    Table(usize),
}

impl<'w> Collector<'w> {
    pub(in crate::save) fn new(world: &'w World, purpose: Purpose) -> Self {
        let extensions = world.saves().extensions.iter().filter(|_| purpose != Purpose::Snapshot);
        let savers = extensions.map(|it| it.saved.saver(purpose)).collect();
        Self { world, savers, met: Numbering::default(), origins: Vec::new(), tables: Vec::new() }
    }

    /// The value of an extension's component, on an entity that has it and is alive or on the shelf.
    pub(in crate::save) fn instance(
        &mut self,
        saver: usize,
        entity: Entity,
        component: ComponentId,
    ) -> Result<Value> {
        let world = self.world;
        let key = self.world.storage.key(entity, component).expect("it has the component");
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

    /// What a callback runs, or a callback's or an event's data.
    pub(in crate::save) fn payload(
        &mut self,
        payload: &dyn Payload,
        blame: impl Fn(Error) -> Error + Clone + 'w,
    ) -> Result<SavedPayload> {
        let world = self.world;
        let mut savers = self.savers.iter_mut().enumerate();
        let own =
            savers.find_map(|(position, saver)| Some((position, saver.payload(world, payload)?)));
        let (name, source, value) = match (own, payload.downcast_ref()) {
            (Some((saver, value)), _) => {
                (&*world.saves().extensions[saver].name, Some(saver), value)
            }
            (None, Some(UnknownPayload { extension, value })) => {
                (&**extension, None, Ok(value.clone()))
            }
            (None, None) => ("", None, payload.to_value(world)),
        };
        Ok(SavedPayload::Copy(name.to_owned(), self.root(source, value, blame)?))
    }

    /// Tells the extensions the numbers of the callbacks.
    pub(in crate::save) fn number_callbacks(&mut self, numbers: &FxHashMap<Token, u32>) {
        for saver in &mut self.savers {
            saver.number_callbacks(&mut numbers.iter().map(|(&token, &number)| (token, number)));
        }
    }

    /// The notes of each extension, under their names.
    pub(in crate::save) fn notes(&mut self) -> Result<Vec<(String, Value)>> {
        self.gather_tables()?;
        let mut all = Vec::new();
        for (saver, extension) in self.world.saves().extensions.iter().enumerate() {
            let Notes { code, values } = self.savers[saver].notes(self.world)?;
            all.push((name_of_code(&extension.name), code));
            all.push((extension.name.clone(), self.root(Some(saver), Ok(values), |error| error)?));
        }
        all.retain(|(_, notes)| *notes != Value::Nil);
        Ok(all)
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
            self.origins.push(Origin::Root(field_with(&value, id), Box::new(blame.clone())));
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

    /// Gets the content of every table that has been met. It works through a list, so any depth will do.
    pub(in crate::save) fn gather_tables(&mut self) -> Result<()> {
        while let Some(&(source, id)) = self.met.list.get(self.tables.len()) {
            let unknown = || self.world.unknown_data().tables.get(id as usize).cloned();
            let content = match source {
                Some(saver) => self.savers[saver].table(self.world, id),
                None => unknown().ok_or_else(|| damaged("a table is missing")),
            };
            let mut content = content.map_err(|error| self.locate(error))?;
            self.renumber(source, &mut content);
            self.origins.resize_with(self.met.list.len(), || Origin::Table(self.tables.len()));
            self.tables.push(content);
        }
        Ok(())
    }

    /// Says by which path the next table was reached. Paths are not kept, so it is retraced.
    #[cold]
    fn locate(&self, error: Error) -> Error {
        let (mut id, mut backwards) = (self.tables.len(), Vec::new());
        loop {
            match &self.origins[id] {
                Origin::Table(parent) => {
                    backwards.extend(paths::steps_to(
                        &self.tables[*parent],
                        id as u64,
                        &self.tables,
                    ));
                    id = *parent;
                }
                Origin::Root(field, blame) => {
                    let is_local = backwards.iter().any(|key| matches!(key, Key::Local { .. }));
                    return match paths::write_path(
                        field.as_deref().unwrap_or_default(),
                        backwards.into_iter(),
                    ) {
                        path if is_local => error.context(path),
                        path if path.is_empty() => blame(error),
                        path => blame(error.in_field(path)),
                    };
                }
            }
        }
    }
}

/// The name of the field of `holder` that has the table `id`.
fn field_with(holder: &Value, id: usize) -> Option<Arc<str>> {
    let Value::Fields(fields) = holder else { return None };
    fields.iter().find(|(_, value)| *value == Value::Table(id as u64)).map(|(name, _)| name.clone())
}
