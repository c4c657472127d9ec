//! Restoring and instantiating: the calls, and the half of them that cannot fail.

use rustc_hash::FxHashSet;

use super::Save;
use super::contents::{Absent, Contents};
use super::extension::Commit;
use super::handles::Plan;
use super::staging::Staged;
use super::strangers::Strangers;
use crate::entity::{CHOSEN, DEATHS_KEPT, Death, Names};
use crate::lifetime::{Aftermath, Fate};
use crate::schedule::Clock;
use crate::site::Site;
use crate::storage::{BoxedValue, ComponentId, TypeInfo};
use crate::unwind::HeldPanic;
use crate::{Cause, Entity, Error, ErrorKind, Restored, Result, Rng, Scope, World};

/// Where a save and the program that has restored it differ.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RestoreReport {
    /// Fields that the save has and their type no longer does. Their values are gone.
    pub dropped: Vec<String>,
    /// What this program does not know. It is kept out of sight, and written into the next save.
    pub kept: Vec<String>,
}

impl RestoreReport {
    fn of(staged: &Staged) -> Self {
        Self {
            dropped: staged.dropped.iter().cloned().collect(),
            kept: staged.strangers.describe(),
        }
    }

    /// All of it as sentences, for [`World::warn`].
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let dropped = self.dropped.iter().map(|it| format!("no longer defined, and dropped: {it}"));
        dropped
            .chain(self.kept.iter().map(|it| format!("unknown, and kept for the next save: {it}")))
    }
}

/// What there was before a restore, as far as anybody is to hear of its end.
pub(super) struct Past {
    pub(super) entities: Vec<Entity>,
    pub(super) names: Names,
    pub(super) keys: Vec<KeyOf>,
}

/// The state that belongs to no entity.
pub(super) struct Globals {
    pub(super) clock: Clock,
    pub(super) rng: Rng,
    pub(super) strangers: Strangers,
    /// `None` removes one.
    pub(super) resources: Vec<(&'static TypeInfo, Option<BoxedValue>)>,
}

/// An instance of a component defined at run time, and its key.
pub(super) type KeyOf = (Entity, ComponentId, u32);

/// # Restoring
impl World {
    /// Replaces the whole state with a save's, or fails and changes nothing.
    ///
    /// A save that this world has made brings back the very same handles and [`Ref`](crate::Ref)s,
    /// also those kept outside. Any other ends every outside handle but those of chosen ids. Code and
    /// unsaved resources stay. Hooks run with [`Cause::Restore`], named tasks start over, and then
    /// [`Restored`] is emitted; a failure in one of those is [reported](Self::report).
    ///
    /// It fails inside a tick or a callback; [`defer`](Self::defer) it from there.
    #[track_caller]
    pub fn restore(&mut self, save: &Save) -> Result<RestoreReport> {
        self.restore_at(save, Site::caller())
    }

    /// As [`restore`](Self::restore), on behalf of another line, such as a script's.
    pub fn restore_at(&mut self, save: &Save, site: Site) -> Result<RestoreReport> {
        let cannot = |error: Error| error.context("cannot restore");
        self.ensure_at_rest("restore")?;
        let (mut contents, plan, staged) = self.prepare(save, false).map_err(cannot)?;
        let report = RestoreReport::of(&staged);

        let (id, mut panic) = (self.id(), HeldPanic::default());
        self.frozen("a restore", |world| world.see_everything_off(&mut panic));
        self.ensure_is(id).map_err(cannot)?;
        let members = &plan.entities[..contents.births.len()];
        let aftermath = self.replace_state(&mut contents, &plan, staged, site, &mut panic);
        self.frozen("a restore", |world| world.welcome_group(members, Cause::Restore, &mut panic));
        self.in_one_piece(|world| {
            world.complete_levels(&mut panic);
            world.resume_callbacks(aftermath, &mut panic);
            // A listener's failure is reported, and the restore has happened all the same.
            panic.catch(|| world.emit(Scope::World, Restored));
        });
        panic.resume();
        Ok(report)
    }

    /// Adds a copy of a [prefab](Self::save_prefab) under fresh ids, and returns its root.
    ///
    /// References inside it lead to the copy. One that led outside still reaches its target if that
    /// has a chosen id, or if this world made the prefab; otherwise it is dead. What a [`RestoreReport`]
    /// would list becomes [warnings](Self::warn).
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Mount(Entity);
    ///
    /// let mut world = World::new();
    /// let tank = world.spawn(());
    /// let turret = world.spawn((Mount(tank),));
    /// world.set_parent(turret, tank)?;
    /// let prefab = world.save_prefab(tank)?;
    ///
    /// let copy = world.instantiate(&prefab)?;
    /// let its_turret = world.children(copy)?.next().unwrap();
    /// assert_eq!(world.get::<Mount>(its_turret)?.0, copy);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn instantiate(&mut self, prefab: &Save) -> Result<Entity> {
        let prepared = self.ensure_thawed().and_then(|()| self.prepare(prefab, true));
        let (contents, plan, mut staged) =
            prepared.map_err(|error| error.context("cannot instantiate"))?;
        let (members, mut panic) = (&plan.entities[..contents.births.len()], HeldPanic::default());

        RestoreReport::of(&staged).warnings().for_each(|warning| self.warn(warning));
        self.populate(members, &mut staged);
        for &member in members {
            self.storage.ids.note_birth(member);
            self.touch(member);
        }
        self.saves.strangers.absorb(std::mem::take(&mut staged.strangers));
        let later = self.time() - contents.clock.time;
        staged.callbacks.iter_mut().for_each(|callback| callback.trigger.delay(later));
        let mut aftermath = Aftermath::default();
        self.settle_staged(&contents, &plan, staged, &mut aftermath, &mut panic);

        self.welcome_group(members, Cause::Add, &mut panic);
        self.resume_callbacks(aftermath, &mut panic);
        panic.resume();
        self.run_deferred();
        Ok(members[0])
    }

    fn prepare<'s>(
        &mut self,
        save: &'s Save,
        as_prefab: bool,
    ) -> Result<(Contents<'s>, Plan, Staged)> {
        let (saved, current) = (save.version(), self.save_version());
        if saved > current {
            return Err(Error::new(
                ErrorKind::TooNew,
                format_args!(
                    "the save has version {saved}, from a newer game; this one reads up to {current}"
                ),
            ));
        }
        let mut contents = Contents::parse(save)?;
        match (contents.is_prefab, as_prefab) {
            (true, false) => return Err(Error::invalid("it is a prefab, not the save of a world")),
            (false, true) => return Err(Error::invalid("it is the save of a world, not a prefab")),
            _ => {}
        }
        let ((plan, epochs), mut panic) = (Plan::new(self, &contents)?, HeldPanic::default());
        let staged = panic.catch(|| self.stage(save, &mut contents, &plan, epochs));
        if !matches!(staged, Some(Ok(_))) {
            plan.abandon(self);
        }
        panic.resume();
        Ok((contents, plan, staged.expect("a panic has gone on")?))
    }

    fn replace_state(
        &mut self,
        contents: &mut Contents<'_>,
        plan: &Plan,
        mut staged: Staged,
        site: Site,
        panic: &mut HeldPanic,
    ) -> Aftermath {
        let (past, (members, absent)) =
            (self.take_past(), plan.entities.split_at(contents.births.len()));
        self.clear_levels(panic);
        self.storage.clear(&staged.archetypes, panic);
        self.populate(members, &mut staged);
        self.storage.reopen_slots();

        let ids = &mut self.storage.ids;
        ids.restart(contents.lineage, contents.next_birth);
        for (&member, &birth) in members.iter().zip(&contents.births) {
            if birth == CHOSEN { ids.note_lived(member) } else { ids.set_birth(member, birth) }
        }
        for (&entity, how) in absent.iter().zip(&contents.absent) {
            if let Absent::Chosen { is_dead: true, .. } = how {
                ids.note_lived(entity);
            }
        }

        self.bury_past(past, &mut staged.keys, site, panic);
        let globals = Globals {
            clock: contents.clock,
            rng: Rng::new(contents.rng),
            strangers: std::mem::take(&mut staged.strangers),
            resources: std::mem::take(&mut staged.resources),
        };
        let mut aftermath = self.start_over_with(globals, panic);
        let levels = std::mem::take(&mut staged.levels);
        self.settle_staged(contents, plan, staged, &mut aftermath, panic);
        self.add_levels(&levels, &plan.entities, panic);
        aftermath
    }

    /// Puts `globals` in place, and ends every tie and every callback that is state.
    pub(super) fn start_over_with(&mut self, globals: Globals, panic: &mut HeldPanic) -> Aftermath {
        let earlier_time = self.time();
        (self.clock, self.rng) = (globals.clock, globals.rng);
        self.saves.strangers = globals.strangers;
        for (info, value) in globals.resources {
            let old = self.resources.replace(info, value);
            panic.catch(|| drop(old));
        }
        self.clear_ties();
        self.clear_callbacks(earlier_time, panic)
    }

    fn take_past(&mut self) -> Past {
        let wanted = if self.extensions.is_empty() { DEATHS_KEPT } else { usize::MAX };
        let entities: Vec<Entity> =
            self.storage.entities().chain(self.levels.shelved()).take(wanted).collect();
        Past { entities, names: std::mem::take(&mut self.names), keys: self.all_keys() }
    }

    /// Those of living entities.
    pub(super) fn all_keys(&self) -> Vec<KeyOf> {
        let stores = self.storage.stores().iter().filter(|store| store.holds_keys);
        let instances = stores
            .flat_map(|store| self.storage.holders(store).flatten().map(|&it| (it, store.id)));
        instances.filter_map(|(entity, id)| Some((entity, id, self.key(entity, id)?))).collect()
    }

    /// Tells of what has ended. The keys that stay are taken off those that are to be added.
    pub(super) fn bury_past(
        &mut self,
        mut past: Past,
        coming: &mut Vec<KeyOf>,
        site: Site,
        panic: &mut HeldPanic,
    ) {
        let mut staying = FxHashSet::default();
        for (entity, component, key) in past.keys {
            if self.key(entity, component) == Some(key) {
                staying.insert((component, key));
            } else {
                panic.catch(|| self.release_key(entity, component, key));
            }
        }
        coming.retain(|&(_, component, key)| !staying.contains(&(component, key)));

        past.entities.retain(|&entity| !self.is_alive(entity));
        for &entity in past.entities.iter().take(DEATHS_KEPT) {
            let (name, tick, site) = (past.names.take(entity), self.tick(), Some(site));
            self.history.note_death(Death { entity, tick, fate: Fate::Restored, site }, name);
        }
        self.history.has_gaps = true;
        self.touch_everything();
        past.entities.into_iter().for_each(|entity| self.announce_death(entity, panic));
    }

    fn populate(&mut self, members: &[Entity], staged: &mut Staged) {
        self.storage.populate(members, std::mem::take(&mut staged.columns));
        for &(entity, component, epoch) in &staged.epochs {
            self.storage.set_epoch(entity, component, epoch);
        }
    }

    /// All that hooks must find in place, once the entities are alive.
    fn settle_staged(
        &mut self,
        contents: &Contents<'_>,
        plan: &Plan,
        staged: Staged,
        aftermath: &mut Aftermath,
        panic: &mut HeldPanic,
    ) {
        for &(number, name) in &contents.names {
            self.names.set(plan.entities[number as usize], name.into());
        }
        self.add_ties(&staged.ties, &plan.entities);
        for callback in staged.callbacks {
            self.add_saved_callback(callback, aftermath);
        }
        self.hand_over(staged.keys, staged.commits, panic);
    }

    /// Tells extensions of their new keys, and has them put the rest of their shares in place.
    pub(super) fn hand_over(&self, keys: Vec<KeyOf>, commits: Vec<Commit>, panic: &mut HeldPanic) {
        for (entity, component, key) in keys {
            panic.catch(|| self.announce_key(entity, component, key));
        }
        for commit in commits {
            panic.catch(|| commit(self));
        }
    }
}
