//! Finding the value that is to be looked into, whoever holds it.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use undangle_reflect::{Reflect, Value};
use undangle_storage::{ComponentId, Entity, Error, ErrorKind, Result};

use super::path::Step;
use super::{Leaf, Node, Path, Viewable, Viewer, reflected, viewer};
use crate::callbacks::Token;
use crate::phase::Act;
use crate::world::{ExtensionId, World};

/// Something that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subject {
    /// An entity's component.
    Component(Entity, ComponentId),
    /// A resource.
    Resource(ComponentId),
    /// An extension's own state, such as scripts' `storage`, as [`World::subjects`] has numbered it.
    State(usize),
    /// A kind of state that [`World::add_state`] has added, numbered likewise. It cannot be edited.
    AddedState(usize),
    /// The data of a timer or a task.
    Data(Token),
}

pub(super) enum Found<'w> {
    Rust(&'w dyn Reflect),
    Copy(Value),
    Extension(Box<dyn Viewer + 'w>, Node),
    Opaque(&'static str),
}

/// The extensions that can be looked into, by their positions.
type Viewables = BTreeMap<usize, Arc<dyn Viewable>>;

/// # Inspecting values
impl World {
    /// Lets tools look into an extension's values, which are otherwise opaque.
    pub fn view_extension(
        &mut self,
        extension: ExtensionId,
        viewable: Arc<dyn Viewable>,
    ) -> Result<()> {
        self.position_of(extension)
            .map(|position| _ = self.feature_mut::<Viewables>().insert(position, viewable))
    }

    /// A new viewer of each extension that has one, with the extension's position.
    pub(super) fn viewers(&self) -> impl Iterator<Item = (usize, Box<dyn Viewer + '_>)> {
        self.feature::<Viewables>()
            .into_iter()
            .flatten()
            .map(|(&position, it)| (position, it.viewer()))
    }

    fn viewer(&self, position: usize) -> Option<Box<dyn Viewer + '_>> {
        Some(self.feature::<Viewables>()?.get(&position)?.viewer())
    }

    /// Returns the reflected resources, the extensions' states and the added ones, with their
    /// names. [`edit`](Self::edit) has an example.
    pub fn subjects(&self) -> Vec<(String, Subject)> {
        let states = self.viewers().filter_map(|(position, mut viewer)| {
            let (name, _) = viewer.state()?;
            Some((name.to_owned(), Subject::State(position)))
        });
        let resources = self.meta.resources.iter().filter_map(|value| {
            let id = self.storage.store_of(value.descriptor().type_id())?.id();
            Some((self.reflected_type(id)?.name().to_owned(), Subject::Resource(id)))
        });
        let added = self
            .added_states()
            .iter()
            .enumerate()
            .map(|(at, it)| (it.name.to_owned(), Subject::AddedState(at)));
        states.chain(added).chain(resources).collect()
    }

    /// Gives `visitor` each leaf of a value, until it breaks off. A key counts too if it is a
    /// reference or has parts. A table that comes again is not gone into again.
    /// [`edit`](Self::edit) has an example.
    pub fn visit(
        &self,
        subject: Subject,
        mut visitor: impl FnMut(&Path, Leaf) -> ControlFlow<()>,
    ) -> Result<()> {
        let path = &mut Path::default();
        _ = match self.find_subject(subject)? {
            Found::Rust(value) => reflected::walk(value, path, &mut visitor),
            Found::Copy(value) => reflected::walk(&value, path, &mut visitor),
            Found::Extension(mut viewer, root) => {
                viewer::walk(&mut *viewer, root, &mut |path, leaf, _| visitor(path, leaf))
            }
            Found::Opaque(what) => visitor(path, Leaf::Opaque(what.to_owned())),
        };
        Ok(())
    }

    /// Replaces a leaf that a [visit](Self::visit) has shown, or fails and changes nothing.
    ///
    /// ```
    /// # use undangle::{prelude::*, reflect::Value};
    /// #[derive(Reflect)]
    /// struct Gravity { pull: f64 }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Gravity { pull: 9.8 });
    /// let (_, gravity) = world.subjects().into_iter().find(|it| it.0 == "Gravity").unwrap();
    /// let mut paths = Vec::new();
    /// world.visit(gravity, |path, _| std::ops::ControlFlow::Continue(paths.push(path.clone())))?;
    /// world.edit(gravity, &paths[0], Value::Float(1.6))?;
    /// assert_eq!(world.resource::<Gravity>()?.pull, 1.6);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn edit(&mut self, subject: Subject, path: &Path, value: Value) -> Result<()> {
        let edited = self
            .phases
            .check(Act::ChangeEntities)
            .and_then(|()| self.replace_leaf(subject, path, value));
        edited.map_err(|error| error.context(format_args!("cannot edit {path}")))
    }

    fn replace_leaf(&mut self, subject: Subject, path: &Path, value: Value) -> Result<()> {
        let gone = || Error::new(ErrorKind::Missing, "it is no longer there");
        let stop_at_it = |found: &Path| match found == path {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        let is_vague = |step: &Step| matches!(step, Step::Entry(key) if key.as_key().is_none());
        if path.is_key() || path.0.iter().any(is_vague) {
            return Err(Error::invalid("it is a key, or is under one that has parts"));
        }
        match self.find_subject(subject)? {
            Found::Rust(root) => {
                let search =
                    reflected::walk(root, &mut Path::default(), &mut |it, _| stop_at_it(it));
                search.break_value().ok_or_else(gone)?;
            }
            Found::Extension(mut viewer, root) => {
                let mut holder = None;
                let search = viewer::walk(&mut *viewer, root, &mut |found, _, table| {
                    holder = table;
                    stop_at_it(found)
                });
                search.break_value().ok_or_else(gone)?;
                let (Some(table), Some(Step::Entry(key))) = (holder, path.0.last()) else {
                    return Err(Error::invalid("it cannot be written"));
                };
                return viewer.set(self, table, &key.as_key().unwrap_or_default(), &value);
            }
            Found::Copy(_) | Found::Opaque(_) => {
                return Err(Error::invalid("it cannot be written"));
            }
        }
        let root = match subject {
            Subject::Component(entity, id) => self.try_reflect_component_mut(entity, id),
            Subject::Resource(id) => self.reflect_resource_mut(id).ok(),
            Subject::State(_) | Subject::AddedState(_) | Subject::Data(_) => None,
        };
        reflected::set(root.ok_or_else(gone)?, path, value)
    }

    pub(super) fn find_subject(&self, subject: Subject) -> Result<Found<'_>> {
        match subject {
            Subject::Component(entity, id) => self.find_instance(entity, id),
            Subject::Resource(id) => self.reflect_resource(id).map(Found::Rust),
            Subject::State(position) => {
                let found = self.viewer(position).and_then(|mut viewer| {
                    viewer.state().map(|(_, root)| Found::Extension(viewer, root))
                });
                found.ok_or_else(|| Error::new(ErrorKind::Missing, "there is no such state"))
            }
            Subject::AddedState(position) => match self.added_states().get(position) {
                Some(kind) => self.copy_of_state(kind).map(Found::Copy),
                None => Err(Error::new(ErrorKind::Missing, "there is no such state")),
            },
            Subject::Data(token) => {
                let record = self.callbacks.records.get(token);
                let record = record
                    .ok_or_else(|| Error::new(ErrorKind::Missing, "the callback has ended"))?;
                let Some(data) = record.action.data().map(|data| &**data) else {
                    return Ok(Found::Copy(Value::Nil));
                };
                let own = self.viewers().find_map(|(_, mut viewer)| {
                    viewer.payload(data).map(|root| Found::Extension(viewer, root))
                });
                own.map_or_else(|| data.to_value(self).map(Found::Copy), Ok)
            }
        }
    }

    fn find_instance(&self, entity: Entity, id: ComponentId) -> Result<Found<'_>> {
        if !self.has_dynamic(entity, id) {
            return Err(self.lookup().explain_missing(entity, self.component_name(id)));
        }
        let Some(key) = self.key(entity, id) else {
            let value = self.try_reflect_component(entity, id);
            return Ok(value.map_or(Found::Opaque("a type without `Reflect`"), Found::Rust));
        };
        Ok(match self.meta.registry.owner(id).and_then(|owner| self.viewer(owner)) {
            Some(mut viewer) => {
                let root = viewer.component(id, key);
                Found::Extension(viewer, root)
            }
            None => Found::Opaque("an extension's value"),
        })
    }
}
