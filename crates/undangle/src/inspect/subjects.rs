//! Finding the value that is to be looked into, whoever holds it.

use std::ops::ControlFlow;

use super::path::Step;
use super::{Leaf, Node, Path, Viewer, reflected, viewer};
use crate::reflect::Value;
use crate::storage::ComponentId;
use crate::{Entity, Error, ErrorKind, Reflect, Result, Token, World};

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
    /// The data of a timer or a task.
    Data(Token),
}

enum Found<'w> {
    Rust(&'w dyn Reflect),
    Copy(Value),
    Extension(Box<dyn Viewer + 'w>, Node),
    Opaque(&'static str),
}

/// # Inspecting values
impl World {
    /// The reflected resources and the extensions' states, with their names.
    pub fn subjects(&self) -> Vec<(String, Subject)> {
        let states = (0..self.extensions.len()).filter_map(|position| {
            let (name, _) = self.extensions.viewer(position)?.state()?;
            Some((name.to_owned(), Subject::State(position)))
        });
        let resources = self.resources.iter().filter_map(|(info, _)| {
            let id = self.storage.store_of(info.id)?.id;
            Some((self.reflected_type(id)?.name().to_owned(), Subject::Resource(id)))
        });
        states.chain(resources).collect()
    }

    /// Gives `visitor` each leaf of a value, until it breaks off. A key counts too if it is a
    /// reference or has parts. A table that comes again is not gone into again.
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
    pub fn edit(&mut self, subject: Subject, path: &Path, value: Value) -> Result<()> {
        let edited = self.ensure_thawed().and_then(|()| self.replace_leaf(subject, path, value));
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
            Subject::State(_) | Subject::Data(_) => None,
        };
        reflected::set(root.ok_or_else(gone)?, path, value)
    }

    fn find_subject(&self, subject: Subject) -> Result<Found<'_>> {
        match subject {
            Subject::Component(entity, id) => self.find_instance(entity, id),
            Subject::Resource(id) => self.reflect_resource(id).map(Found::Rust),
            Subject::State(position) => {
                let found = self.extensions.viewer(position).and_then(|mut viewer| {
                    viewer.state().map(|(_, root)| Found::Extension(viewer, root))
                });
                found.ok_or_else(|| Error::new(ErrorKind::Missing, "there is no such state"))
            }
            Subject::Data(token) => {
                let Some(data) = self.callback_data(token)? else {
                    return Ok(Found::Copy(Value::Nil));
                };
                let own = (0..self.extensions.len()).find_map(|position| {
                    let mut viewer = self.extensions.viewer(position)?;
                    viewer.payload(data).map(|root| Found::Extension(viewer, root))
                });
                own.map_or_else(|| data.to_value(self).map(Found::Copy), Ok)
            }
        }
    }

    fn find_instance(&self, entity: Entity, id: ComponentId) -> Result<Found<'_>> {
        if !self.has_dynamic(entity, id) {
            return Err(self.explain_missing(entity, self.component_name(id)));
        }
        let Some(key) = self.key(entity, id) else {
            let value = self.try_reflect_component(entity, id);
            return Ok(value.map_or(Found::Opaque("a type without `Reflect`"), Found::Rust));
        };
        Ok(match self.extensions.owner(id).and_then(|owner| owner.viewer()) {
            Some(mut viewer) => {
                let root = viewer.component(id, key);
                Found::Extension(viewer, root)
            }
            None => Found::Opaque("an extension's value"),
        })
    }
}
