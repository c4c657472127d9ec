//! Upgrading a save that an earlier version of the game has made.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Data;
use super::encoder::Encoded;
use super::loaded::{Column, Loaded, Section};
use crate::schedule::Code;
use crate::{Entity, Error, ErrorKind, Result, Scope, World};

type Step = dyn Fn(&mut World, &mut Migration) -> Result<()> + Send + Sync;

/// By version, and then as added.
#[derive(Default)]
pub(crate) struct Migrations(Vec<(u32, Code, Arc<Step>)>);

impl Migrations {
    /// Removes those of `code`, and returns all that there were.
    pub(crate) fn withdraw(&mut self, code: Code) -> Self {
        let before = Self(self.0.clone());
        self.0.retain(|(_, owner, _)| *owner != code);
        before
    }
}

/// # Migrations
impl World {
    /// Adds a step that upgrades saves older than `version` to it. The highest version is the one
    /// that saves are written with; without any it is 0. A field that is only added or removed needs
    /// no step.
    ///
    /// The world is still the old one, and its entities cannot be changed.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Vigour { points: f32 }
    ///
    /// let mut world = World::new();
    /// world.add_migration(1, |_world, save| {
    ///     save.rename("Stamina", "Vigour")?;
    ///     save.convert("Vigour", |percent: u8| Vigour { points: f32::from(percent) / 100.0 })
    /// });
    /// assert_eq!(world.save()?.version(), 1);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Panics
    /// If `version` is 0, which no save is older than.
    #[track_caller]
    pub fn add_migration(
        &mut self,
        version: u32,
        step: impl Fn(&mut Self, &mut Migration) -> Result<()> + Send + Sync + 'static,
    ) {
        assert!(version > 0, "a migration's version counts from 1");
        let (code, steps) = (self.defining_code(), &mut self.saves.migrations.0);
        steps.insert(
            steps.partition_point(|(other, ..)| *other <= version),
            (version, code, Arc::new(step)),
        );
    }

    pub(super) fn save_version(&self) -> u32 {
        self.saves.migrations.0.last().map_or(0, |(version, ..)| *version)
    }

    /// Runs the steps above the version `from`.
    pub(super) fn migrate(&mut self, loaded: Loaded, from: u32) -> Result<Loaded> {
        let steps: Vec<_> =
            self.saves.migrations.0.iter().filter(|(to, ..)| *to > from).cloned().collect();
        let (id, mut migration) = (self.id(), Migration { loaded, numbers: FxHashMap::default() });
        for (version, _, step) in steps {
            let (outcome, refusal) = self.frozen("a migration", |world| {
                world.with_code(None, |world| step(world, &mut migration))
            });
            let outcome = outcome.and(refusal.map_or(Ok(()), Err)).and(self.ensure_is(id));
            outcome.map_err(|error| {
                error.context(format_args!("the migration to version {version} failed"))
            })?;
        }
        match migration.loaded.save {
            Some(_) => Ok(migration.loaded),
            None => Err(Error::invalid("a migration has taken the save away")),
        }
    }
}

/// A save that is being upgraded; see [`World::add_migration`]. The default is one of nothing.
///
/// A name stands for the component and for the resource that have it, and one that the save lacks
/// is no error. Handles are those that the entities are about to have, and are not alive yet.
#[derive(Default)]
pub struct Migration {
    loaded: Loaded,
    /// Each entity's number, once one has been needed.
    numbers: FxHashMap<Entity, u32>,
}

const SECTIONS: [Section; 2] = [Section::Components, Section::Resources];

impl Migration {
    /// The entities of the save.
    pub fn entities(&self) -> &[Entity] {
        &self.loaded.legend.entities[..self.loaded.member_count]
    }

    /// Renames a component, a resource or a relation. References to the component follow.
    pub fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        let loaded = &mut self.loaded;
        for section in SECTIONS {
            if let Some(column) = loaded.section(section).remove(old) {
                loaded.add(section, new, column)?;
            }
        }
        let relations = loaded.ties.links.iter_mut().map(|links| &mut links.relation);
        let names = relations.chain(&mut loaded.referred).chain(&mut loaded.known_types);
        names.filter(|name| *name == old).for_each(|name| new.clone_into(name));
        Ok(())
    }

    /// Renames a field of a component or of a resource.
    pub fn rename_field(&mut self, name: &str, old: &str, new: &str) -> Result<()> {
        let new = Arc::<str>::from(new);
        self.update(name, |_, value| {
            if let Data::Fields(fields) = value
                && fields.iter().any(|(field, _)| **field == *old)
            {
                fields.retain(|(field, _)| *field != new || *new == *old);
                fields
                    .iter_mut()
                    .filter(|(field, _)| **field == *old)
                    .for_each(|it| it.0 = new.clone());
            }
            Ok(())
        })
    }

    /// Has the timers, listeners and tasks that run the handler `old` run `new`.
    pub fn rename_handler(&mut self, old: &str, new: &str) {
        let renamed = self.loaded.callbacks.iter_mut().filter(|callback| *callback.handler == *old);
        renamed.for_each(|callback| callback.handler = new.into());
    }

    /// Renames a level. It fails if the save has another of the new name.
    pub fn rename_level(&mut self, old: &str, new: &str) -> Result<()> {
        let has = |name| self.loaded.levels.iter().position(|level| level.name == name);
        match (has(old), has(new)) {
            (Some(position), None) => new.clone_into(&mut self.loaded.levels[position].name),
            (Some(position), Some(other)) if position != other => {
                return Err(Error::new(
                    ErrorKind::Duplicate,
                    format_args!("the save has a level {new:?} already"),
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Drops a component, a resource or a relation, which would otherwise be kept as unknown.
    pub fn remove(&mut self, name: &str) {
        SECTIONS.into_iter().for_each(|section| _ = self.loaded.section(section).remove(name));
        self.loaded.ties.links.retain(|links| links.relation != name);
    }

    /// Reads each value as an `Old`, and replaces it with what `change` makes of that.
    pub fn convert<Old: DeserializeOwned, New: Serialize>(
        &mut self,
        name: &str,
        mut change: impl FnMut(Old) -> New,
    ) -> Result<()> {
        let tables = std::mem::take(&mut self.loaded.tables);
        let converted = self.update(name, |_, value| {
            *value = Data::from_serde(&change(Encoded::of(value, Some(&tables))?.deserialize()?))?;
            Ok(())
        });
        self.loaded.tables = tables;
        converted
    }

    /// Lets `change` alter each value in place. It is also given the value's entity or, for a
    /// resource, the world.
    pub fn update(
        &mut self,
        name: &str,
        mut change: impl FnMut(Scope, &mut Data) -> Result<()>,
    ) -> Result<()> {
        for section in SECTIONS {
            let Some(mut column) = self.loaded.section(section).remove(name) else { continue };
            let changed = self.loaded.decode(section, &mut column).and_then(|()| {
                let numbers = column.runs.iter().cloned().flatten();
                let entities =
                    numbers.map(|it| Scope::Entity(self.loaded.legend.entities[it as usize]));
                let owners = entities.chain([Scope::World]);
                owners.zip(&mut column.decoded).try_for_each(|(owner, value)| change(owner, value))
            });
            self.loaded.section(section).insert(name.to_owned(), column);
            changed.map_err(|error| error.in_field(name))?;
        }
        Ok(())
    }

    /// Gives an entity of the save a component that it lacks, or gives the world a resource.
    pub fn add(&mut self, owner: impl Into<Scope>, name: &str, value: Data) -> Result<()> {
        let mut column = Column { decoded: vec![value], ..Column::default() };
        let Scope::Entity(entity) = owner.into() else {
            return self.loaded.add(Section::Resources, name, column);
        };
        if self.numbers.is_empty() {
            self.numbers = self.entities().iter().copied().zip(0..).collect();
        }
        let number = *self.numbers.get(&entity).ok_or_else(|| {
            Error::new(
                ErrorKind::Missing,
                format_args!("cannot add {name}: entity {entity} is not in the save"),
            )
        })?;
        column.runs.push(number..number + 1);
        self.loaded.add(Section::Components, name, column)
    }

    /// The content of each [`Data::Table`], by its number. More may be added at the end.
    pub fn tables_mut(&mut self) -> &mut Vec<Data> {
        &mut self.loaded.tables
    }

    /// The state of an extension, which is nil if the save has none.
    pub fn state_mut(&mut self, extension: &str) -> &mut Data {
        let states = &mut self.loaded.states;
        let position = states.iter().position(|(name, _)| name == extension).unwrap_or_else(|| {
            states.push((extension.to_owned(), Data::Nil));
            states.len() - 1
        });
        &mut states[position].1
    }
}

impl fmt::Debug for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Migration")
            .field("entities", &self.entities().len())
            .finish_non_exhaustive()
    }
}
