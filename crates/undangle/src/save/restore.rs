//! Restoring a save, and instantiating a prefab.

use undangle_storage::{Entity, Error, ErrorKind, HeldPanic, Result, Site};

use super::install::Staged;
use super::read::{Contents, Plan};
use super::state::Systems;
use super::{Save, Undo};
use crate::phase::Act;
use crate::world::World;

use undangle_reflect::Value;

/// Where a save and the program that has restored it differ. [`World::restore`] has an example.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RestoreReport {
    /// Fields that the save has and their type no longer does, and scripts' variables likewise.
    /// Their values are gone.
    pub dropped: Vec<String>,
    /// What this program does not know. It is kept out of sight, and written into the next save.
    pub kept: Vec<String>,
    /// The tasks that have started over, since the function in which they waited has been edited.
    pub restarted: Vec<String>,
}

impl RestoreReport {
    /// Returns all of it as sentences, for [`World::warn`]. [`World::restore`] has an example.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let dropped = self.dropped.iter().map(|it| format!("no longer defined, and dropped: {it}"));
        let kept = self.kept.iter().map(|it| format!("unknown, and kept for the next save: {it}"));
        dropped.chain(kept).chain(self.restarted.iter().map(|it| format!("started over: {it}")))
    }
}

/// # Restoring
impl World {
    /// Replaces the whole state with a save's, or fails and changes nothing. Only the `init` of a
    /// system may have run by then, as it would have in the next tick.
    ///
    /// A save that this world has made brings back the very same handles and [`Ref`](crate::Ref)s,
    /// also those kept outside. Any other ends every outside handle but those of chosen ids. Code
    /// and transient resources stay. Hooks run with [`Cause::Restore`](crate::Cause::Restore),
    /// tasks that cannot go on start over, and then [`Restored`](crate::Restored) is emitted; a
    /// failure in one of those is [reported](Self::report).
    ///
    /// It fails inside a tick or a callback; [`defer`](Self::defer) it from there.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Hearts(u32);
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn((Hearts(3),));
    /// let checkpoint = world.save()?;
    /// world.despawn(hero)?;
    ///
    /// let report = world.restore(&checkpoint)?;
    /// report.warnings().for_each(|warning| world.warn(warning));
    /// assert_eq!(world.get::<Hearts>(hero)?.0, 3);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn restore(&mut self, save: &Save) -> Result<RestoreReport> {
        self.restore_at(save, Site::caller())
    }

    /// As [`restore`](Self::restore), on behalf of another line, such as a script's.
    pub fn restore_at(&mut self, save: &Save, site: Site) -> Result<RestoreReport> {
        self.take_save(save, site, true)
    }

    /// [Restores](Self::restore) a save, and emits no event. The game cannot tell, so this is for
    /// rewinding it and for replays.
    ///
    /// ```
    /// # use undangle::{prelude::*, Restored};
    /// # let mut world = World::new();
    /// world.on(Scope::World, |world, _: &Restored| _ = world.spawn(("Welcome back",)))?;
    /// let save = world.save()?;
    ///
    /// world.resume(&save)?;
    /// assert!(world.is_empty());
    /// world.restore(&save)?;
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn resume(&mut self, save: &Save) -> Result<RestoreReport> {
        self.take_save(save, Site::caller(), false)
    }

    fn take_save(&mut self, save: &Save, site: Site, is_announced: bool) -> Result<RestoreReport> {
        let cannot = |error: Error| error.context("cannot restore");
        self.ensure_at_rest("restore")?;
        let (staged, report, _) = self.stage(save, false).map_err(cannot)?;
        self.install(staged, site, is_announced).map(|()| report).map_err(cannot)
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
        let staged = self.phases.check(Act::ChangeEntities).and_then(|()| self.stage(prefab, true));
        let (staged, report, root) = staged.map_err(|error| error.context("cannot instantiate"))?;
        report.warnings().for_each(|warning| self.warn(warning));
        self.install(staged, Site::caller(), false).map(|()| root.expect("a prefab has a root"))
    }

    /// Does all that can fail, and changes nothing that can be seen. It also returns the first entity.
    fn stage(
        &mut self,
        save: &Save,
        as_prefab: bool,
    ) -> Result<(Staged, RestoreReport, Option<Entity>)> {
        let (saved, current) = (save.version(), self.save_version());
        if saved > current {
            let reason = format_args!(
                "the save has version {saved}, from a newer game; this one reads up to {current}"
            );
            return Err(Error::new(ErrorKind::TooNew, reason));
        }
        let contents = Contents::parse(save)?;
        match (contents.is_prefab, as_prefab) {
            (true, false) => return Err(Error::invalid("it is a prefab, not the save of a world")),
            (false, true) => return Err(Error::invalid("it is the save of a world, not a prefab")),
            _ => {}
        }
        let undos = if as_prefab { Vec::new() } else { self.get_ready_for(&contents)? };
        let staged = self.plan_and_build(save, contents);
        staged.inspect_err(|_| undos.into_iter().for_each(|undo| undo(self)))
    }

    /// Has the systems and the extensions set up what the saved game had. It returns what takes the
    /// extensions' part back.
    fn get_ready_for(&mut self, contents: &Contents<'_>) -> Result<Vec<Undo>> {
        let (id, mut undos) = (self.id(), Vec::new());
        self.start_systems_of(&contents.plain_state::<Systems>()?);
        let extensions =
            self.saves().extensions.iter().map(|it| (it.name.clone(), it.saved.clone()));
        for (name, extension) in extensions.collect::<Vec<_>>() {
            match contents.code_notes(&name).and_then(|code| extension.get_ready(self, &code)) {
                Ok(undo) => undos.extend(undo),
                Err(error) => {
                    undos.into_iter().for_each(|undo| undo(self));
                    return Err(error);
                }
            }
        }
        self.ensure_is(id).map(|()| undos)
    }

    fn plan_and_build(
        &mut self,
        save: &Save,
        contents: Contents<'_>,
    ) -> Result<(Staged, RestoreReport, Option<Entity>)> {
        #[cfg(feature = "levels")]
        let contents = contents.with_ids_of_now(self)?;
        let ((plan, epochs), mut panic) = (Plan::new(self, &contents)?, HeldPanic::default());
        let staged = panic.catch(|| self.build(save, contents, &plan, epochs));
        if !matches!(staged, Some(Ok(_))) {
            plan.abandon(self);
        }
        panic.resume();
        let (staged, report) = staged.expect("a panic has gone on")?;
        Ok((staged, report, plan.entities.first().copied()))
    }
}

impl Save {
    /// The [`Notes::code`](super::Notes::code) of the extension that is filed under this name; nil
    /// if it has none.
    pub fn code_notes(&self, extension: &str) -> Result<Value> {
        Contents::parse(self)?.code_notes(extension)
    }
}
