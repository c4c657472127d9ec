//! The half of a restore that can fail: building every value, while the world stays as it is.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use undangle_reflect::encoding::damaged;
use undangle_reflect::{Reader, RowError, Rows as Source, TypeChanges, Value};
use undangle_storage::{
    AnyRef, ComponentId, Descriptor, Entity, Key, NewColumn, Owned, Result, Values,
};

use super::handles::{Epochs, Plan};
use super::{Absent, Column, Contents, Loaded};
use crate::callbacks::Token;
use crate::ids::CHOSEN;
use crate::save::install::{Entities, Rows, Staged, Timeline};
use crate::save::scripts::{SavedPayload, ScriptValues, name_of_code};
use crate::save::state::{Callbacks, Captured, GameStates, Names, Systems};
use crate::save::types::Treatment;
use crate::save::unknown::{Section, UnknownData};
use crate::save::{RestoreReport, Save};
use crate::world::World;

/// A save that is being built.
pub(super) struct Staging<'a> {
    pub(super) contents: Contents<'a>,
    pub(super) plan: &'a Plan,
    pub(super) loaded: Loaded,
    pub(super) rows: Rows,
    /// The epochs of extensions' instances, in the order of their rows.
    pub(super) keyed_epochs: FxHashMap<ComponentId, Vec<u32>>,
    scripts: ScriptValues,
    unknown: UnknownData,
    dropped: BTreeSet<String>,
}

impl World {
    /// Migrates a save and builds all its values.
    pub(in crate::save) fn build(
        &mut self,
        save: &Save,
        contents: Contents<'_>,
        plan: &Plan,
        mut epochs: Epochs<'_>,
    ) -> Result<(Staged, RestoreReport)> {
        let mut loaded = Loaded::new(save, &contents, plan.entities.clone())?;
        if save.version() < self.save_version() {
            loaded = self.migrate(loaded, save.version())?;
            // These are other instances than any that the world has had.
            epochs = Epochs::default();
        }
        let (rows, keyed_epochs, scripts, unknown, dropped) = Default::default();
        let mut staging =
            Staging { contents, plan, loaded, rows, keyed_epochs, scripts, unknown, dropped };
        staging.plan_instances(self, &epochs)?;
        let tokens = staging.plan_tokens(self)?;
        staging.build(self, tokens)
    }
}

impl Staging<'_> {
    /// Chooses the tokens that are to stand for the callbacks, by their numbers. This world's own
    /// save has the ones that the game has kept, and extensions and remedies need one for each in any case.
    fn plan_tokens(&mut self, world: &mut World) -> Result<Vec<(Token, u32)>> {
        let saved = self.loaded.state::<Callbacks>()?;
        let is_given = |&(token, _): &(Token, u32)| {
            self.plan.is_own && token.serial < world.callbacks.records.next_serial()
        };
        let mut tokens: Vec<(Token, u32)> = saved.own_tokens().filter(is_given).collect();
        if !world.saves().extensions.is_empty() || !self.loaded.remedies.is_empty() {
            let known: FxHashMap<u32, Token> =
                tokens.iter().map(|&(token, number)| (number, token)).collect();
            for (number, callback) in (0..).zip(saved.list) {
                let token = known
                    .get(&number)
                    .copied()
                    .unwrap_or_else(|| world.callbacks.records.spare_token());
                tokens.extend(
                    (callback.wakes.is_none() && !known.contains_key(&number))
                        .then_some((token, number)),
                );
                self.scripts.callbacks.push((token, callback));
            }
        }
        Ok(tokens)
    }

    fn build(
        mut self,
        world: &World,
        tokens: Vec<(Token, u32)>,
    ) -> Result<(Staged, RestoreReport)> {
        for (name, column) in std::mem::take(&mut self.loaded.components) {
            self.build_column(world, name, column)?;
        }
        self.check_system_states(world)?;
        for (machine, progress) in self.loaded.state::<GameStates>()? {
            world.meta.game_states.ensure_fits(&machine, &progress)?;
        }
        #[cfg(feature = "levels")]
        self.contents.ensure_levels_fit(&self.loaded, world)?;
        let states = self.build_states(world)?;
        let mut resources = Vec::new();
        if !self.contents.is_prefab {
            resources = self.build_resources(world)?;
        }
        self.sort_out_extensions(world)?;
        self.sort_out_payloads(world)?;
        let mut scripts = std::mem::take(&mut self.scripts).prepare(
            world,
            &self.loaded.tables,
            &self.loaded.remedies,
        )?;
        let RestoreReport { dropped, restarted, .. } = std::mem::take(&mut scripts.report);
        self.dropped.extend(dropped);

        let members = self.plan.entities[..self.loaded.member_count].to_vec();
        let rows = Rows { members, ..std::mem::take(&mut self.rows) };
        let entities = match self.contents.is_prefab {
            true => Entities::Added(rows),
            false => {
                let (archetypes, (births, timeline)) = (self.archetypes(world), self.ids());
                Entities::Saved(rows, archetypes, births, timeline)
            }
        };
        let report = RestoreReport {
            dropped: self.dropped.into_iter().collect(),
            kept: self.unknown.describe(),
            restarted,
        };
        Ok((
            Staged {
                entities,
                resources,
                unknown: self.unknown,
                scripts,
                tokens: Some(tokens),
                states,
            },
            report,
        ))
    }

    /// Fails unless each system can take its state. That of a system which is not here is dropped.
    fn check_system_states(&mut self, world: &World) -> Result<()> {
        for system in self.loaded.state::<Systems>()?.into_iter().flat_map(|it| it.list) {
            if let Some(SavedPayload::Copy(_, state)) =
                system.state.and_then(|it| self.loaded.payloads.get(it as usize))
                && !world.check_system_state(&system.name, state)?
            {
                self.dropped.insert(format!("the state of the system {:?}", system.name));
            }
        }
        Ok(())
    }

    fn build_column(&mut self, world: &World, name: String, mut column: Column) -> Result<()> {
        let (component, values) = match world
            .saved_component(&name)?
            .map(|id| (id, world.treatment(id)))
        {
            Some((component, Treatment::Typed(codec))) => {
                let ty = world.storage.stores()[component.index()].descriptor();
                let values = self
                    .read(world, [&serde_name(ty), &name], &column, |rows| codec.read_rows(rows));
                let entity = |row| self.describe(column.numbers().nth(row).unwrap_or_default());
                (
                    component,
                    values.map_err(|(row, error)| error.in_field(&name).context(entity(row)))?,
                )
            }
            Some((component, _)) => {
                let epochs = self.keyed_epochs.remove(&component).unwrap_or_default();
                let rows = self.take_rows(&mut column)?.into_iter().zip(epochs);
                let instances = rows.map(|((entity, value), epoch)| {
                    (AnyRef::keyed(entity, component, epoch), value)
                });
                self.scripts.instances.extend(instances);
                (component, Values::new(vec![Key(0); column.rows()]))
            }
            None => {
                let rows = self.take_rows(&mut column)?;
                self.unknown.components.insert(name, rows.into_iter().collect());
                return Ok(());
            }
        };
        self.rows.columns.push(NewColumn {
            component,
            runs: column.runs.unwrap_or_default(),
            values,
        });
        Ok(())
    }

    fn take_rows(&self, column: &mut Column) -> Result<Vec<(Entity, Value)>> {
        self.loaded.decode(column)?;
        let values = std::mem::take(&mut column.decoded);
        Ok(column.numbers().map(|number| self.plan.entities[number as usize]).zip(values).collect())
    }

    /// Reads Rust values, whose types may have gained or lost fields. `names` are serde's name for the
    /// type, and the save's.
    fn read<T>(
        &mut self,
        world: &World,
        names: [&str; 2],
        column: &Column,
        read: impl FnOnce(Source<'_, '_>) -> Result<T, RowError>,
    ) -> Result<T, RowError> {
        let defaults = |name: &str| default_of(world, name);
        let changes = TypeChanges::filling_from(&defaults, names);
        let values =
            self.loaded.read(column, &Reader::of_save(&self.loaded.tables, &changes), read)?;
        self.dropped.extend(changes.into_dropped());
        Ok(values)
    }

    /// Reads every kind of state that the world has.
    fn build_states(&mut self, world: &World) -> Result<Vec<Box<dyn Captured>>> {
        let mut states = Vec::new();
        for kind in world.all_states() {
            let column = self
                .loaded
                .named
                .remove(&(Section::States, kind.name.to_owned()))
                .unwrap_or_default();
            let state = self.read(world, ["", ""], &column, kind.read);
            states.push(state.map_err(|(_, error)| error.in_field(kind.name))?);
        }
        Ok(states)
    }

    /// Reads the resources. One that the writer could have saved, and did not have, is to be removed.
    fn build_resources(
        &mut self,
        world: &World,
    ) -> Result<Vec<(&'static Descriptor, Option<Owned>)>> {
        let mut resources = Vec::new();
        let saved = self.loaded.named.keys().filter(|(section, _)| *section == Section::Resources);
        let names: BTreeSet<String> =
            saved.map(|(_, name)| name).chain(&self.loaded.known_types).cloned().collect();
        for name in names {
            let key = (Section::Resources, name);
            let component = match world.saved_component(&key.1) {
                Err(ambiguous) if self.loaded.named.contains_key(&key) => return Err(ambiguous),
                found => found.unwrap_or_default(),
            };
            let Some((id, Treatment::Typed(codec))) = component.map(|id| (id, world.treatment(id)))
            else {
                continue;
            };
            let ty = world.storage.stores()[id.index()].descriptor();
            if ty.is_foreign() {
                continue;
            }
            let column = self.loaded.named.remove(&key);
            let values = column
                .map(|it| {
                    self.read(world, [&serde_name(ty), &key.1], &it, |rows| codec.read_rows(rows))
                })
                .transpose();
            resources.push((
                ty,
                values.map_err(|(_, error)| error.in_field(&key.1))?.and_then(|mut it| it.pop()),
            ));
        }
        Ok(resources)
    }

    /// Takes the named values that are left: the states and notes of known extensions, and unknown
    /// data. A prefab has no states, and brings no unknown data of the world's.
    fn sort_out_extensions(&mut self, world: &World) -> Result<()> {
        self.scripts.states = (!self.contents.is_prefab).then(Default::default);
        for ((section, name), mut column) in std::mem::take(&mut self.loaded.named) {
            self.loaded.decode(&mut column)?;
            let value = column.decoded.pop().unwrap_or_default();
            let is_known = world
                .saves()
                .extensions
                .iter()
                .any(|it| it.name == name || name_of_code(&it.name) == name);
            match (section, &mut self.scripts.states) {
                (Section::Notes, _) if is_known => self.scripts.notes.insert(name, value),
                (Section::Extensions, Some(states)) if is_known => states.insert(name, value),
                (_, Some(_)) => self.unknown.named.insert((section, name), value),
                (_, None) => None,
            };
        }
        Ok(())
    }

    /// Takes the payloads. Those of unknown extensions need the tables to be kept, as unknown data does.
    fn sort_out_payloads(&mut self, world: &World) -> Result<()> {
        self.scripts.payloads = std::mem::take(&mut self.loaded.payloads);
        let (mut unknown, mut has_stray_table) = (Vec::new(), false);
        for (extension, value) in self.scripts.payloads.iter_mut().filter_map(|it| it.copy_mut()) {
            if extension.is_empty() {
                value.for_each_leaf(&mut |leaf| has_stray_table |= matches!(leaf, Value::Table(_)));
            } else if !world.saves().extensions.iter().any(|it| it.name == extension) {
                unknown.push(value);
            }
        }
        let first_table =
            if self.contents.is_prefab { world.unknown_data().tables.len() } else { 0 };
        self.unknown.keep_tables(unknown.into_iter(), &self.loaded.tables, first_table as u64);
        if has_stray_table { Err(damaged("plain data refers to a table")) } else { Ok(()) }
    }

    /// The archetypes, whose order decides that of loops, also for the ones that are empty now.
    fn archetypes(&self, world: &World) -> Vec<Vec<ComponentId>> {
        /// An empty archetype costs memory that nothing in the file pays for.
        const MOST: usize = 100_000;
        let known: Vec<_> = self
            .loaded
            .known_types
            .iter()
            .map(|name| world.saved_component(name).ok().flatten())
            .collect();
        let components =
            |positions: &Vec<u32>| positions.iter().filter_map(|&at| known[at as usize]).collect();
        self.contents.archetypes.iter().take(MOST).map(components).collect()
    }

    /// The birth number of each member, and the rest of what the save says about ids.
    fn ids(&mut self) -> (Vec<u64>, Timeline) {
        let Contents { lineages, next_birth, is_repeatable, births, absent, chosen, .. } =
            std::mem::take(&mut self.contents);
        let (members, others) = self.plan.entities.split_at(births.len());
        let living =
            members.iter().zip(&births).filter(|&(_, &birth)| birth == CHOSEN).take(chosen.len());
        let dead = others
            .iter()
            .zip(absent)
            .filter(|(_, how)| matches!(how, Absent::Chosen { is_dead: true, .. }));
        let lived =
            living.map(|(&entity, _)| entity).chain(dead.map(|(&entity, _)| entity)).collect();
        (births, Timeline { lineages, next_birth, is_repeatable, lived })
    }

    /// A member as messages name it. Its handle would mean nothing to the reader.
    #[cold]
    pub(super) fn describe(&self, member: u32) -> String {
        let uid = self
            .contents
            .uids()
            .nth(member as usize)
            .map(|uid| uid.to_string())
            .unwrap_or_default();
        let names = self.loaded.state::<Names>().unwrap_or_default();
        match names
            .iter()
            .find(|(entity, _)| Some(entity) == self.plan.entities.get(member as usize))
        {
            Some((_, name)) => format!("entity {name:?} ({uid})"),
            None => format!("entity {uid}"),
        }
    }
}

/// The name that serde's derive gives a type.
fn serde_name(ty: &Descriptor) -> String {
    ty.to_string().split('<').next().unwrap_or_default().to_owned()
}

/// The default of the one saved type that serde calls `name`.
fn default_of(world: &World, name: &str) -> Option<Value> {
    let mut named =
        world.meta.registry.types().filter(|ty| serde_name(ty.access.descriptor()) == name);
    let only = named.next().filter(|_| named.next().is_none())?;
    only.codec?.default()
}
