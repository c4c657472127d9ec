//! The one installer, which a restore, a rollback and an instantiation share.
//!
//! Whatever can fail has been done before. From the first remove hook on, a panic in a user's code is held
//! until the world is whole.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use undangle_storage::{
    ComponentId, Descriptor, Entity, HeldPanic, Image, NewColumn, Owned, Result, Site, Uid,
};

use super::scripts::PreparedScripts;
use super::state::{Arrival, Captured, Occasion};
use super::unknown::UnknownData;
use crate::births::Births;
use crate::callbacks::{Cause, Moment, Token, Trigger};
use crate::history::{DEATHS_KEPT, Death, DeathCause};
use crate::ids::{CHOSEN, Lineages};
use crate::phase::Phase;
use crate::scope::Scope;
use crate::world::{Restored, World};

/// All that is to go into a world.
pub(super) struct Staged {
    pub(super) entities: Entities,
    /// `None` removes one.
    pub(super) resources: Vec<(&'static Descriptor, Option<Owned>)>,
    pub(super) unknown: UnknownData,
    pub(super) scripts: PreparedScripts,
    /// The tokens that are to stand for the callbacks, by their numbers, unless those are the saved ones.
    pub(super) tokens: Option<Vec<(Token, u32)>>,
    /// In the order of the list.
    pub(super) states: Vec<Box<dyn Captured>>,
}

/// The entities that are to come, with their values. An extension's keys are filled in later.
pub(super) enum Entities {
    /// A save's, with the archetypes in their order and the birth number of each member.
    Saved(Rows, Vec<Vec<ComponentId>>, Vec<u64>, Timeline),
    /// A snapshot's, with the birth numbers by slot.
    Cloned(Image, Arc<Births>, Timeline),
    /// A prefab's, which join those of the world.
    Added(Rows),
}

/// Entities and their values, column by column.
#[derive(Default)]
pub(super) struct Rows {
    pub(super) members: Vec<Entity>,
    pub(super) columns: Vec<NewColumn>,
    /// The instances whose epoch is not the one that their slot has now.
    pub(super) epochs: Vec<(Entity, ComponentId, u32)>,
}

/// The ids of the entities that replace a world's.
#[derive(Clone)]
pub(super) struct Timeline {
    pub(super) lineages: Lineages,
    pub(super) next_birth: u64,
    pub(super) is_repeatable: bool,
    /// The chosen ids that are alive, unloaded with their level, or dead.
    pub(super) lived: Vec<Entity>,
}

/// An instance of an extension's component, and its key.
type KeyOf = (Entity, ComponentId, u32);

impl World {
    /// Puts what has been staged into the world, with hooks around that. [`Restored`] is emitted if it
    /// `is_announced`. It fails only if a hook swaps the world.
    pub(super) fn install(
        &mut self,
        mut staged: Staged,
        site: Site,
        is_announced: bool,
    ) -> Result<()> {
        let (occasion, prefab) = match &staged.entities {
            Entities::Saved(..) => (Occasion::Restore, Default::default()),
            Entities::Cloned(..) => (Occasion::Rollback, Default::default()),
            Entities::Added(rows) => (Occasion::Prefab, rows.members.iter().copied().collect()),
        };
        let (payloads, earlier_time) = (std::mem::take(&mut staged.scripts.payloads), self.time());
        let tokens = staged.tokens.take();
        let (before_hooks, afterwards, panic) = Default::default();
        let mut arrival = Arrival {
            occasion,
            prefab,
            earlier_time,
            payloads,
            tokens,
            before_hooks,
            afterwards,
            panic,
        };

        if !arrival.is_prefab() {
            let id = self.id();
            self.during(Phase::Restore, |world| world.run_all_remove_hooks(&mut arrival.panic));
            self.ensure_is(id)?;
        }
        self.during(Phase::Restore, |world| world.put_in_place(staged, &mut arrival, site));

        let Arrival { prefab, afterwards, mut panic, .. } = arrival;
        if occasion == Occasion::Prefab {
            self.run_add_hooks_of_group(&Vec::from_iter(prefab), Cause::Add, &mut panic);
        } else if self.callbacks.hooks.have_callbacks() {
            self.during(Phase::Restore, |world| world.run_all_add_hooks(&mut panic));
        }
        self.without_deferred_work(|world| {
            afterwards.into_iter().for_each(|job| job(world, &mut panic));
            if is_announced {
                // A listener's failure is reported, and the restore has happened all the same.
                panic.catch(|| world.emit(Scope::World, Restored));
            }
        });
        panic.resume();
        Ok(())
    }

    /// Runs the add hooks of every entity. They are there to mirror the game to the outside, so
    /// what they do to scripts' state, to chance and to the world's callbacks and queues is undone.
    fn run_all_add_hooks(&mut self, panic: &mut HeldPanic) {
        let mut records = self.callbacks.records.iter().map(|(_, record)| record);
        let has_script_hooks = records
            .any(|it| matches!(it.trigger, Trigger::Hook(_, Moment::Add)) && it.code.is_none());
        drop(records);
        let checkpoint = self.checkpoint(has_script_hooks);
        let all: Vec<Entity> = self.storage.entities().collect();
        self.run_add_hooks_of_group(&all, Cause::Restore, panic);
        if let Err(error) = self.undo_since(checkpoint, panic) {
            self.report(error.context("cannot undo what hooks have written"));
        }
    }

    /// All that hooks must find in place.
    fn put_in_place(&mut self, mut staged: Staged, arrival: &mut Arrival, site: Site) {
        let panic = &mut arrival.panic;
        let old_keys =
            if arrival.occasion == Occasion::Prefab { Vec::new() } else { self.all_keys() };
        let ended = self.place_entities(staged.entities, panic);
        let mut new_keys = std::mem::take(&mut staged.scripts.keys);
        new_keys
            .iter()
            .for_each(|&(entity, component, key)| self.storage.set_key(entity, component, key));
        if let Some(ended) = ended {
            self.release_old_keys(old_keys, &mut new_keys, panic);
            self.tell_of_ended(ended, site, panic);
            self.clear_side_tables(panic);
        }
        for (ty, value) in staged.resources {
            let old = self.meta.resources.replace(ty, value, self.storage.now());
            panic.catch(|| drop(old));
        }
        self.add_unknown_data(staged.unknown);
        for (entity, component, key) in new_keys {
            panic.catch(|| self.tell_of_key(entity, component, key));
        }
        staged.scripts.commit(self, panic);
        for state in staged.states {
            let mut panic = HeldPanic::default();
            panic.catch(|| state.install(self, arrival));
            arrival.panic.catch(|| panic.resume());
        }
        staged.scripts.settle(self, &mut arrival.panic);
        for job in std::mem::take(&mut arrival.before_hooks) {
            job(self, &mut arrival.panic);
        }
    }

    /// Brings the entities to life. If they replace the world's, it returns those that have ended,
    /// as far as anybody is to hear of that.
    fn place_entities(&mut self, entities: Entities, panic: &mut HeldPanic) -> Option<Vec<Entity>> {
        let (ended, timeline) = match entities {
            Entities::Added(Rows { members, columns, epochs }) => {
                self.storage.add_all(&members, columns);
                self.set_epochs(epochs);
                for member in members {
                    self.meta.ids.note_birth(member);
                    self.change_log.touch(member);
                }
                return None;
            }
            Entities::Saved(Rows { members, columns, epochs }, archetypes, births, timeline) => {
                let wanted = if self.has_extensions() { usize::MAX } else { DEATHS_KEPT };
                let mut earlier: Vec<Entity> =
                    self.storage.entities().chain(self.storage.shelved()).take(wanted).collect();
                self.storage.replace_all(&archetypes, &members, columns, panic);
                self.set_epochs(epochs);
                let born = members.into_iter().zip(&births).filter(|&(_, &birth)| birth != CHOSEN);
                born.for_each(|(member, &birth)| self.meta.ids.set_birth(member, birth));
                earlier.retain(|&entity| !self.is_alive(entity));
                (earlier, timeline)
            }
            Entities::Cloned(image, births, timeline) => {
                let on_arrival = |it: Entity| self.meta.ids.set_birth(it, births.at(it.index()));
                (self.storage.return_to(image, on_arrival, panic), timeline)
            }
        };
        let existing = self.storage.entities().chain(self.storage.shelved());
        self.meta.ids.restart(
            timeline.lineages,
            timeline.next_birth,
            timeline.is_repeatable,
            existing,
        );
        timeline.lived.into_iter().for_each(|chosen| self.meta.ids.note_lived(chosen));
        Some(ended)
    }

    fn set_epochs(&mut self, epochs: Vec<(Entity, ComponentId, u32)>) {
        epochs.into_iter().for_each(|(entity, component, epoch)| {
            self.storage.set_epoch(entity, component, epoch)
        });
    }

    /// Every key of every entity, alive or on the shelf.
    pub(super) fn all_keys(&self) -> Vec<KeyOf> {
        let storage = &self.storage;
        let stores = storage.stores().iter().filter(|store| store.holds_keys());
        let instances =
            stores.flat_map(|store| storage.holders(store).flatten().map(|&it| (it, store.id())));
        let mut keys: Vec<KeyOf> =
            instances.filter_map(|(it, id)| Some((it, id, storage.key(it, id)?))).collect();
        for (entity, parts) in self
            .unloaded_members()
            .into_iter()
            .filter_map(|it| Some((it, storage.shelved_parts(it)?)))
        {
            keys.extend(parts.keys().map(|(component, key)| (entity, component, key)));
        }
        keys
    }

    /// Releases the keys that no instance has kept, and takes the others off those that are new.
    fn release_old_keys(&self, old: Vec<KeyOf>, new: &mut Vec<KeyOf>, panic: &mut HeldPanic) {
        let mut kept = FxHashSet::default();
        for (entity, component, key) in old {
            if self.storage.key(entity, component) == Some(key) {
                kept.insert((component, key));
            } else {
                self.release_keys(entity, [(component, key)], panic);
            }
        }
        new.retain(|&(_, component, key)| !kept.contains(&(component, key)));
    }

    /// Tells the history, the change log and extensions of the entities that have been replaced. It takes
    /// every name away.
    fn tell_of_ended(&mut self, ended: Vec<Entity>, site: Site, panic: &mut HeldPanic) {
        let mut names = std::mem::take(&mut self.meta.names);
        for &entity in ended.iter().take(DEATHS_KEPT) {
            let death = Death {
                entity,
                uid: Uid::from_bits(0),
                tick: self.tick(),
                cause: DeathCause::Restored,
                site: Some(site),
            };
            self.meta.history.abandoned.note_death(death, names.take(entity));
        }
        self.change_log.touch_everything();
        ended.into_iter().for_each(|entity| self.tell_of_death(entity, panic));
    }
}
