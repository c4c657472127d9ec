//! Upgrading a save that an earlier version of the game has made.

mod fields;

use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use undangle_reflect::encoding::as_saved;
use undangle_reflect::{Reader, TypeChanges, Value};
use undangle_storage::{Entity, Error, ErrorKind, Result, nearest_name};

use super::read::{Column, Loaded};
use super::state::{
    Callbacks, Changes, History, Levels, Links, QueuedEvents, SavedTrigger, is_built_in,
};
use super::unknown::Section;
use crate::phase::Phase;
use crate::scope::Scope;
use crate::world::World;

/// One step, with the version that it upgrades to.
struct Step(u32, Box<StepFn>);

type StepFn = dyn Fn(&mut World, &mut Migration) -> Result<()> + Send + Sync;

/// # Migrations
impl World {
    /// Adds a step that upgrades saves older than `version` to it. The highest version is the one
    /// that saves are written with; without any it is 0. A type that only gains fields, or only loses
    /// some, needs no step.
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
        self.define(Step(version, Box::new(step)));
    }

    /// The version that saves are written with.
    pub(crate) fn save_version(&self) -> u32 {
        self.defined::<Step>().map(|step| step.0).max().unwrap_or(0)
    }

    /// Runs the steps above the version `from`.
    pub(crate) fn migrate(&mut self, loaded: Loaded, from: u32) -> Result<Loaded> {
        let mut steps: Vec<_> = self.defined::<Step>().filter(|step| step.0 > from).collect();
        steps.sort_by_key(|step| step.0);
        let (id, mut migration) = (self.id(), Migration { loaded, ..Migration::default() });
        for Step(version, step) in steps.iter().map(|it| &**it) {
            let run = |world: &mut Self| world.with_code(None, |world| step(world, &mut migration));
            let outcome = self.strictly_during(Phase::Migration, run).and(self.ensure_is(id));
            outcome.map_err(|error| {
                error.context(format_args!("the migration to version {version} failed"))
            })?;
        }
        self.ensure_no_misspelling(&migration)
            .map_err(|error| error.context("a migration failed"))?;
        match migration.loaded.save {
            Some(_) => Ok(migration.loaded),
            None => Err(Error::invalid("a migration has taken the save away")),
        }
    }

    /// Fails if the save is left with a name that the game does not know, and a step has most likely
    /// misspelt that or the one that it was to become.
    fn ensure_no_misspelling(&self, migration: &Migration) -> Result<()> {
        let (loaded, registry) = (&migration.loaded, &self.meta.registry);
        let resources = loaded.named.keys().filter(|(section, _)| *section == Section::Resources);
        let saved = loaded.components.keys().chain(resources.map(|(_, name)| name));
        let unknown: Vec<&String> =
            saved.filter(|name| matches!(registry.lookup(name), Ok(None))).collect();
        if let Some(name) =
            migration.missed.iter().find(|name| nearest_name(name, &unknown).is_some())
        {
            return Err(Error::unknown_name("saved component", name, &unknown));
        }
        let is_misspelt = |name: &&String| {
            unknown.contains(name) && nearest_name(name, registry.names()).is_some()
        };
        migration
            .given
            .iter()
            .find(is_misspelt)
            .map_or(Ok(()), |name| registry.find(name).map(drop))
    }
}

/// What a migration has said about a script's function, under the name that a failed restore prints.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// See [`Migration::rename_function`].
    Rename(String, String),
    /// See [`Migration::restart`].
    Restart(String),
    /// See [`Migration::cancel`].
    Cancel(String),
}

/// A save that is being upgraded; see [`World::add_migration`]. The default is one of nothing.
///
/// A name stands for the component, the resource and the added state that have it. One that the save
/// lacks is no error, unless it is a near miss of one that the save has and the game does not know.
/// Handles are those that the entities are about to have, and are not alive yet.
///
/// ```
/// # use undangle::prelude::*;
/// # #[derive(Reflect, serde::Serialize, serde::Deserialize)]
/// # struct Purse { coins: u32, lint: u32 }
/// # let mut first_release = World::new();
/// # first_release.spawn((Purse { coins: 250, lint: 1 },));
/// # let old_save = first_release.save()?;
/// // The old save has a `Purse { coins: 250, lint: 1 }`.
/// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
/// struct Wallet { gold: u32 }
///
/// let mut world = World::new();
/// world.add_migration(1, |_, save| {
///     save.rename("Purse", "Wallet")?;
///     save.rename_field("Wallet", "coins", "gold")?;
///     save.remove_field("Wallet", "lint")
/// });
/// world.restore(&old_save)?;
/// assert_eq!(world.query::<&Wallet>().single()?.gold, 250);
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Default)]
pub struct Migration {
    loaded: Loaded,
    /// Each entity's number, once one has been needed.
    numbers: FxHashMap<Entity, u32>,
    /// The names that steps have asked for and the save has lacked.
    missed: Vec<String>,
    /// The names that steps have given.
    given: Vec<String>,
}

impl Migration {
    /// Returns the entities of the save. [`add`](Self::add) has an example.
    pub fn entities(&self) -> &[Entity] {
        &self.loaded.legend.entities[..self.loaded.member_count]
    }

    /// Renames a component, a resource or a relation. References to the component follow.
    /// [`Migration`] has an example.
    pub fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        for (section, column) in self.take_games_own(old) {
            self.put(section, new, column)?;
            self.given.push(new.to_owned());
        }
        let names = self.loaded.referred.iter_mut().chain(&mut self.loaded.known_types);
        names.filter(|name| *name == old).for_each(|name| new.clone_into(name));
        self.loaded.edit_state::<Callbacks>(|callbacks| {
            for callback in &mut callbacks.list {
                if let SavedTrigger::Hook { component, .. } = &mut callback.trigger
                    && component == old
                {
                    new.clone_into(component);
                }
            }
            Ok(())
        })?;
        self.loaded.edit_state::<Changes>(|changes| {
            changes.names_mut().filter(|it| *it == old).for_each(|it| new.clone_into(it));
            Ok(())
        })?;
        self.loaded.edit_state::<History>(|history| {
            history.relations_mut().filter(|it| *it == old).for_each(|it| new.clone_into(it));
            Ok(())
        })?;
        self.loaded.edit_state::<QueuedEvents>(|queues| {
            let removals = queues.iter_mut().filter(|it| it.is_of_removals && it.name == old);
            removals.for_each(|it| new.clone_into(&mut it.name));
            Ok(())
        })?;
        self.loaded.edit_state::<Links>(|links| {
            links
                .iter_mut()
                .filter(|it| it.relation == old)
                .for_each(|it| new.clone_into(&mut it.relation));
            Ok(())
        })
    }

    /// Has the timers, listeners and tasks that run the handler `old` run `new`.
    ///
    /// ```
    /// # use undangle::{prelude::*, Callback};
    /// # let mut first_release = World::new();
    /// # first_release.define_handler("boom", |_, _| {});
    /// # first_release.after_callback(Scope::World, 1.0, Callback::named("boom"), ())?;
    /// # let old_save = first_release.save()?;
    /// // The old save has a timer that runs "boom".
    /// let mut world = World::new();
    /// world.define_handler("explode", |world, _| _ = world.spawn(("crater",)));
    /// world.add_migration(1, |_, save| {
    ///     save.rename_handler("boom", "explode");
    ///     Ok(())
    /// });
    /// world.restore(&old_save)?;
    /// world.step(1.0)?;
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn rename_handler(&mut self, old: &str, new: &str) {
        // Callbacks that cannot be read fail the restore later on.
        _ = self.loaded.edit_state::<Callbacks>(|callbacks| {
            callbacks
                .list
                .iter_mut()
                .filter(|it| it.handler.as_deref() == Some(old))
                .for_each(|it| it.handler = Some(new.into()));
            Ok(())
        });
    }

    /// Has a script's function that the save calls `old` be the one that the scripts now call `new`.
    pub fn rename_function(&mut self, old: &str, new: &str) {
        self.loaded.remedies.push(Remedy::Rename(old.to_owned(), new.to_owned()));
    }

    /// Has the tasks that wait in a script's function, or that run a handler of that name, start
    /// over from their saved callback and data.
    pub fn restart(&mut self, name: &str) {
        self.loaded.remedies.push(Remedy::Restart(name.to_owned()));
    }

    /// Ends the callbacks that run a script's function or a handler of that name, and the
    /// coroutines that wait in it. What has held the function holds nil.
    ///
    /// ```
    /// # use undangle::{prelude::*, Callback};
    /// # let mut first_release = World::new();
    /// # first_release.define_handler("nag", |_, _| {});
    /// # first_release.every_callback(Scope::World, 1.0, Callback::named("nag"), ())?;
    /// # let old_save = first_release.save()?;
    /// // The old save has a timer that runs "nag", which this version no longer has.
    /// let mut world = World::new();
    /// world.add_migration(1, |_, save| {
    ///     save.cancel("nag");
    ///     Ok(())
    /// });
    /// world.restore(&old_save)?;
    /// world.step(1.0)?;
    /// assert!(world.take_reports().is_empty());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn cancel(&mut self, name: &str) {
        self.loaded.remedies.push(Remedy::Cancel(name.to_owned()));
    }

    /// Renames a level, which is then taken for the one of that name, whichever map it was from. It
    /// fails if the save has another of the new name.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut first_release = World::new();
    /// # let bat = first_release.spawn(());
    /// # first_release.set_level(bat, "level 2")?;
    /// # let old_save = first_release.save()?;
    /// let mut world = World::new();
    /// world.add_migration(1, |_, save| save.rename_level("level 2", "cave"));
    /// world.restore(&old_save)?;
    /// assert_eq!(Vec::from_iter(world.levels()), ["cave"]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn rename_level(&mut self, old: &str, new: &str) -> Result<()> {
        #[cfg(feature = "levels")]
        self.loaded.edit_state::<super::state::LevelOrigins>(|saved| {
            saved.levels.retain(|name, _| ![old, new].contains(&&**name));
            Ok(())
        })?;
        self.loaded.edit_state::<Levels>(|levels| {
            let has = |name| levels.iter().any(|level| level.name == name);
            if old != new && has(old) && has(new) {
                return Err(Error::new(
                    ErrorKind::Duplicate,
                    format_args!("the save has a level {new:?} already"),
                ));
            }
            levels
                .iter_mut()
                .filter(|it| it.name == old)
                .for_each(|it| new.clone_into(&mut it.name));
            Ok(())
        })
    }

    /// Drops a component, a resource or a relation, which would otherwise be kept as unknown.
    /// [`add`](Self::add) has an example.
    pub fn remove(&mut self, name: &str) {
        self.take_games_own(name);
        // Links that cannot be read fail the restore later on.
        _ = self.loaded.edit_state::<Links>(|links| {
            links.retain(|it| it.relation != name);
            Ok(())
        });
    }

    /// Reads each value as an `Old`, and replaces it with what `change` makes of that. It fails if
    /// `Old` needs a field that the save lacks.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Range { metres: u32 }
    ///
    /// # let mut first_release = World::new();
    /// # first_release.spawn((Range { metres: 5 },));
    /// # let old_save = first_release.save()?;
    /// // The old save has a range of 5, and distances have been doubled since.
    /// let mut world = World::new();
    /// world.add_migration(1, |_, save| {
    ///     save.convert("Range", |old: Range| Range { metres: old.metres * 2 })
    /// });
    /// world.restore(&old_save)?;
    /// assert_eq!(world.query::<&Range>().single()?.metres, 10);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn convert<Old: DeserializeOwned, New: Serialize>(
        &mut self,
        name: &str,
        mut change: impl FnMut(Old) -> New,
    ) -> Result<()> {
        let tables = std::mem::take(&mut self.loaded.tables);
        let converted = self.update(name, |_, value| {
            let old = Reader::of_save(&tables, &TypeChanges::default()).read(value)?;
            *value = as_saved(&change(old))?;
            Ok(())
        });
        self.loaded.tables = tables;
        converted
    }

    /// Lets `change` alter each value in place. It is also given the value's entity or, for a
    /// resource, the world.
    ///
    /// ```
    /// # use undangle::{prelude::*, reflect::Value};
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Quest { is_stuck: bool }
    ///
    /// # let mut first_release = World::new();
    /// # first_release.insert_resource(Quest { is_stuck: true });
    /// # let old_save = first_release.save()?;
    /// let mut world = World::new();
    /// world.add_migration(1, |_, save| {
    ///     save.update("Quest", |_owner, quest| {
    ///         *quest.field_mut("is_stuck").unwrap() = Value::Bool(false);
    ///         Ok(())
    ///     })
    /// });
    /// world.restore(&old_save)?;
    /// assert!(!world.resource::<Quest>()?.is_stuck);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn update(
        &mut self,
        name: &str,
        mut change: impl FnMut(Scope, &mut Value) -> Result<()>,
    ) -> Result<()> {
        let mut outcome = Ok(());
        for (section, mut column) in self.take(name) {
            outcome = outcome.and_then(|()| self.loaded.decode(&mut column)).and_then(|()| {
                let entities = column
                    .numbers()
                    .map(|it| Scope::Entity(self.loaded.legend.entities[it as usize]));
                let owners: Vec<Scope> = entities.chain([Scope::World]).collect();
                owners
                    .into_iter()
                    .zip(&mut column.decoded)
                    .try_for_each(|(owner, value)| change(owner, value))
            });
            self.put(section, name, column)?;
        }
        outcome.map_err(|error| error.in_field(name))
    }

    /// Gives an entity of the save a component that it lacks, or gives the world a resource.
    ///
    /// ```
    /// # use undangle::{prelude::*, reflect::Value};
    /// # #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// # struct Thirst(u32);
    /// # let mut first_release = World::new();
    /// # first_release.spawn((Thirst(9),));
    /// # let old_save = first_release.save()?;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Luck { points: u32 }
    ///
    /// let mut world = World::new();
    /// world.add_migration(1, |_, save| {
    ///     save.remove("Thirst");
    ///     for entity in save.entities().to_vec() {
    ///         save.add(entity, "Luck", Value::from_serde(&Luck { points: 3 })?)?;
    ///     }
    ///     Ok(())
    /// });
    /// world.restore(&old_save)?;
    /// assert_eq!(world.query::<&Luck>().without::<Thirst>().single()?.points, 3);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn add(&mut self, owner: impl Into<Scope>, name: &str, value: Value) -> Result<()> {
        let column = Column::of(value);
        let Scope::Entity(entity) = owner.into() else {
            return self.put(Some(Section::Resources), name, column);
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
        self.put(
            None,
            name,
            Column { runs: Some(std::iter::once(number..number + 1).collect()), ..column },
        )
    }

    /// The content of each [`Value::Table`], by its number. More may be added at the end.
    pub fn tables_mut(&mut self) -> &mut Vec<Value> {
        &mut self.loaded.tables
    }

    /// The state of an extension, which is nil if the save has none.
    pub fn state_mut(&mut self, extension: &str) -> Result<&mut Value> {
        self.named_mut((Section::Extensions, extension.to_owned()))
    }

    /// The same for its [`Notes::values`](super::Notes::values).
    pub fn notes_mut(&mut self, extension: &str) -> Result<&mut Value> {
        self.named_mut((Section::Notes, extension.to_owned()))
    }

    fn named_mut(&mut self, key: (Section, String)) -> Result<&mut Value> {
        let mut column = self.loaded.named.remove(&key).unwrap_or_else(|| Column::of(Value::Nil));
        let decoded = self.loaded.decode(&mut column);
        let column = self.loaded.named.entry(key).or_insert(column);
        decoded.map(|()| &mut column.decoded[0])
    }

    /// Takes out whatever has a name, with its section unless it is a component.
    fn take(&mut self, name: &str) -> Vec<(Option<Section>, Column)> {
        let mut taken = Vec::from_iter(self.loaded.components.remove(name).map(|it| (None, it)));
        for section in [Section::Resources, Section::States] {
            taken.extend(
                self.loaded.named.remove(&(section, name.to_owned())).map(|it| (Some(section), it)),
            );
        }
        if taken.is_empty() && !self.loaded.known_types.iter().any(|known| known == name) {
            self.missed.push(name.to_owned());
        }
        taken
    }

    /// The same, but it leaves the states that every world has. A relation may well be called "holds",
    /// as one of those is.
    fn take_games_own(&mut self, name: &str) -> Vec<(Option<Section>, Column)> {
        let key = (Section::States, name.to_owned());
        let built_in = is_built_in(name).then(|| self.loaded.named.remove_entry(&key)).flatten();
        let taken = self.take(name);
        self.loaded.named.extend(built_in);
        taken
    }

    /// Puts a column in. A component's joins one of that name, and any other replaces that.
    fn put(&mut self, section: Option<Section>, name: &str, column: Column) -> Result<()> {
        let Some(section) = section else { return self.loaded.add_column(name, column) };
        self.loaded.named.insert((section, name.to_owned()), column);
        Ok(())
    }
}

impl fmt::Debug for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Migration")
            .field("entities", &self.entities().len())
            .finish_non_exhaustive()
    }
}
