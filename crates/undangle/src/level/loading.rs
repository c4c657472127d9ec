//! Loading and unloading a level.

use undangle_storage::{Entity, EntitySet, Error, HeldPanic, Result};

use super::{LevelLoaded, LevelUnloading};
use crate::callbacks::Cause;
use crate::membership::Stage;
use crate::phase::{Act, Phase};
use crate::scope::Scope;
use crate::world::{Event, ObjectPlaced, World};

/// # Loading levels
///
/// Doing one of these twice is the same as once. Inside a hook or a despawn listener they are
/// [deferred](Self::defer), since entities are in mid-change there; anywhere else they act at once.
impl World {
    /// Brings a level's entities back as they were, and spawns those of its map's objects that have
    /// never lived. Once all are in place their add hooks run, [`ObjectPlaced`] is emitted on
    /// those built anew, and then [`LevelLoaded`] on the world.
    ///
    /// ```
    /// # use undangle::{prelude::*, LevelLoaded};
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let bat = world.spawn((Health(3),));
    /// world.set_level(bat, "cave")?;
    /// world.unload_level("cave")?;
    /// world.queue_events::<LevelLoaded>();
    ///
    /// world.load_level("cave")?;
    /// assert_eq!(world.get::<Health>(bat)?.0, 3);
    /// assert_eq!(world.drain_events()?, [(Scope::World, LevelLoaded("cave".into()))]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn load_level(&mut self, name: &str) -> Result<()> {
        self.change_level("load", name, Self::load)
    }

    /// Emits [`LevelUnloading`], and then takes the level's entities out of reach, children first,
    /// each after its remove hooks. They keep their values, ties and handles, and their timers,
    /// listeners and tasks pause. Every [`Ref`](crate::Ref) to their components ends.
    ///
    /// ```
    /// # use undangle::{prelude::*, EntityState, LevelUnloading};
    /// # let mut world = World::new();
    /// let (hero, bat) = (world.spawn(()), world.spawn(()));
    /// world.set_level(hero, "cave")?;
    /// world.set_level(bat, "cave")?;
    /// world.on(Scope::World, move |world, _: &LevelUnloading| world.set_level(hero, None))?;
    ///
    /// world.unload_level("cave")?;
    /// assert!(world.is_alive(hero));
    /// assert_eq!(world.state(bat), EntityState::Unloaded);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn unload_level(&mut self, name: &str) -> Result<()> {
        self.change_level("unload", name, Self::unload)
    }

    /// Makes a change to a level: now, or later if entities are in the middle of another.
    pub(crate) fn change_level(
        &mut self,
        verb: &'static str,
        name: &str,
        change: impl FnOnce(&mut Self, &str, &mut HeldPanic) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let cannot = move |error: Error| error.context(format_args!("cannot {verb} a level"));
        self.meta
            .levels
            .get(name)
            .map(drop)
            .and_then(|()| self.phases.check(Act::ChangeEntities))
            .map_err(cannot)?;
        self.ensure_room_for_callbacks().map_err(cannot)?;
        let name = name.to_owned();
        let job = move |world: &mut Self| {
            world.without_deferred_work(|world| {
                let mut panic = HeldPanic::default();
                let outcome = change(world, &name, &mut panic);
                panic.resume();
                outcome.map_err(cannot)
            })
        };
        if self.phases.allows(Act::Load) { job(self) } else { self.defer(job) }
    }

    pub(crate) fn load(&mut self, name: &str, panic: &mut HeldPanic) -> Result<()> {
        let objects = self.build_objects(name, Self::is_still_to_come)?;
        let (stage, mut arrived) = (self.meta.levels.get(name)?.stage, Vec::new());
        if let Stage::Unloaded { since } = stage {
            self.meta.levels.set_stage(name, Stage::Loaded);
            arrived = self.members_of(name)?;
            let pause = (self.time() - since).max(0.0);
            arrived.iter().for_each(|&member| self.unshelve(member, pause, panic));
        }
        let mut placed = arrived.clone();
        placed.retain(|&member| self.meta.levels.rebuilt.remove(member));
        let born = self.place_objects(name, objects);
        arrived.extend(&born);
        placed.extend(born);
        self.run_add_hooks_of_group(&arrived, Cause::Load, panic);
        self.announce_placed(placed, panic);
        self.announce_edited(&arrived, panic);
        if !stage.is_loaded() {
            self.tell(LevelLoaded(name.to_owned()), panic);
        }
        Ok(())
    }

    /// Spawns what the designer has added to the loaded levels since they were saved.
    pub(crate) fn complete_levels(&mut self, panic: &mut HeldPanic) {
        for name in self.meta.levels.by_name.keys().cloned().collect::<Vec<_>>() {
            if self.is_level_loaded(&name)
                && let Err(error) = self.load(&name, panic)
            {
                self.report(error.context(format_args!("cannot complete the level {name:?}")));
            }
        }
    }

    fn unload(&mut self, name: &str, panic: &mut HeldPanic) -> Result<()> {
        if self.meta.levels.get(name)?.stage != Stage::Loaded {
            return Ok(());
        }
        self.meta.levels.set_stage(name, Stage::Announced);
        self.tell(LevelUnloading(name.to_owned()), panic);

        let members = self.members_of(name)?;
        self.meta.levels.set_stage(name, Stage::Leaving);
        self.meta.levels.leaving = members.iter().copied().collect();
        let outer = self.phases.enter(Phase::Unload);
        for &member in members.iter().rev() {
            let hooked = self.hooked(member);
            if !hooked.is_empty() {
                // It fails only if a hook has despawned the member, which then needs no shelving.
                self.while_stripping(member, |world| {
                    _ = world.run_remove_hooks(member, hooked, Cause::Unload, panic)
                });
            }
            self.shelve(member, panic);
        }
        self.phases.leave(outer);
        self.meta.levels.leaving = EntitySet::new();
        self.meta.levels.set_stage(name, Stage::Unloaded { since: self.time() });
        Ok(())
    }

    /// The entities of a level, each after its parent.
    pub(crate) fn members_of(&self, name: &str) -> Result<Vec<Entity>> {
        Ok(self.meta.hierarchy.with_descendants(self.meta.levels.get(name)?.roots.iter().collect()))
    }

    /// Emits [`ObjectPlaced`] on each object.
    pub(crate) fn announce_placed(&mut self, objects: Vec<Entity>, panic: &mut HeldPanic) {
        for object in objects {
            // It fails only for one that an earlier listener has despawned.
            panic.catch(|| self.emit(object, ObjectPlaced));
        }
    }

    /// Emits an event on the world. A listener's failure is reported, and does not stop the change.
    fn tell(&mut self, event: impl Event, panic: &mut HeldPanic) {
        panic.catch(|| self.emit(Scope::World, event));
    }
}
