//! Lasting names: finding entities by [`Uid`], and spawning them under one.

use undangle_storage::{Bundle, Entity, Error, ErrorKind, Result, Uid};

use super::World;
use super::entities::cannot_spawn;
use crate::phase::Act;

/// # Ids
impl World {
    /// Returns an entity's lasting id. It can be read while it is unloaded too.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let orc = world.spawn(());
    /// let uid = world.uid(orc)?;
    ///
    /// let mut next_run = World::new();
    /// next_run.restore(&world.save()?)?;
    /// assert!(next_run.find(uid).is_some());
    /// assert_eq!(next_run.find("dragon"), None);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn uid(&self, entity: Entity) -> Result<Uid> {
        let ids = &self.meta.ids;
        if self.storage.exists(entity) {
            return Ok(ids.uid(entity));
        }
        match ids.choice(entity) {
            Some(choice) if !choice.has_lived => Ok(choice.uid),
            _ => Err(self.lookup().explain_absence(entity).context("cannot read a uid")),
        }
    }

    /// Returns the living entity that has this id. The first search for a generated id builds an
    /// index. [`uid`](Self::uid) has an example.
    pub fn find(&self, uid: impl Into<Uid>) -> Option<Entity> {
        self.find_in_any_state(uid.into()).filter(|&entity| self.is_alive(entity))
    }

    /// Finds the handle of a chosen id, or the entity with a generated one, loaded or not.
    fn find_in_any_state(&self, uid: Uid) -> Option<Entity> {
        let ids = &self.meta.ids;
        ids.chosen(uid).or_else(|| {
            let born = ids.born(uid, || self.storage.entities().chain(self.storage.shelved()));
            born.filter(|&entity| self.storage.exists(entity))
        })
    }

    /// Returns the handle of a chosen id, which is [unloaded](crate::EntityState::Unloaded) until
    /// that is spawned. It stays the same through death and every restore, until
    /// [`forget`](Self::forget).
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// let player = world.refer("player")?;
    /// assert!(!world.is_alive(player));
    ///
    /// world.spawn_as("player", (3_u8,))?;
    /// world.despawn(player)?;
    /// world.spawn_as("player", (2_u8,))?;
    /// assert_eq!(*world.get::<u8>(player)?, 2);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn refer(&mut self, uid: impl Into<Uid>) -> Result<Entity> {
        let uid = uid.into();
        if uid.is_generated() {
            let reason = format_args!("{uid} is a generated id: it can be found, but not chosen");
            return Err(Error::invalid(reason));
        }
        self.choose(uid)
    }

    /// The handle of a chosen id, which gets one when first asked for.
    pub(crate) fn choose(&mut self, uid: Uid) -> Result<Entity> {
        match self.meta.ids.chosen(uid) {
            Some(entity) => Ok(entity),
            None => self.storage.set_aside().inspect(|&entity| self.meta.ids.choose(uid, entity)),
        }
    }

    /// Spawns an entity under a chosen id, which must not be alive. If it has lived before, this is
    /// the same entity again, with new components.
    ///
    /// ```
    /// # use undangle::{prelude::*, Uid};
    /// struct Lives(u32);
    ///
    /// let mut world = World::new();
    /// let player = world.spawn_as("player", (Lives(3),))?;
    /// assert_eq!(world.find("player"), Some(player));
    /// assert_eq!(world.chosen_uid(player), Some(Uid::named("player")));
    /// assert!(world.spawn_as("player", (Lives(9),)).is_err());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn spawn_as<B: Bundle>(&mut self, uid: impl Into<Uid>, bundle: B) -> Result<Entity> {
        self.storage.bundle_components::<B::Flat>().map_err(cannot_spawn)?;
        let entity = self.revive(uid.into()).map_err(cannot_spawn)?;
        self.insert(entity, bundle).map(|()| entity)
    }

    /// Brings a chosen id to life, as yet without components.
    pub(crate) fn revive(&mut self, uid: Uid) -> Result<Entity> {
        let entity = self.refer(uid)?;
        self.ensure_may_gain(entity)?;
        self.ensure_absent(entity, uid)?;
        self.ensure_level_stays(entity)?;
        self.bring_to_life(entity);
        Ok(entity)
    }

    /// Brings the handle of a chosen id that has no entity to life, with no checks.
    pub(crate) fn bring_to_life(&mut self, chosen: Entity) {
        self.change_log.touch(chosen);
        self.meta.ids.note_lived(chosen);
        self.storage.revive(chosen);
    }

    /// Ends a chosen id, and says whether it was known. Its handles are dead for good, and its slot
    /// is free. It fails while the entity is alive or in an unloaded level, and for a map's object.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let guest = world.spawn_as("guest", ())?;
    /// world.despawn(guest)?;
    /// assert!(world.forget("guest")?);
    ///
    /// let next_guest = world.spawn_as("guest", ())?;
    /// assert!(next_guest != guest && !world.is_alive(guest));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn forget(&mut self, uid: impl Into<Uid>) -> Result<bool> {
        let (uid, cannot) = (uid.into(), |error: Error| error.context("cannot forget an id"));
        self.phases.check(Act::ChangeEntities).map_err(cannot)?;
        let Some(entity) = self.find_in_any_state(uid) else {
            return Ok(false);
        };
        self.ensure_absent(entity, uid).map_err(cannot)?;
        if let Some(level) = self.meta.levels.home(uid) {
            return Err(cannot(Error::invalid(format_args!(
                "{uid} is an object of the level {level:?}"
            ))));
        }
        self.meta.ids.forget(uid);
        self.storage.give_back(entity);
        self.change_log.touch(entity);
        self.end_waits_for(entity);
        self.finish_call();
        Ok(true)
    }

    /// Returns a handle, as [`refer`](Self::refer) does, for an id that is known not to come, such
    /// as the target of a broken link. Unless it has been spawned after all, its handle is dead.
    ///
    /// ```
    /// # use undangle::{prelude::*, EntityState};
    /// # let mut world = World::new();
    /// let deleted_door = world.refer_to_missing("cellar door")?;
    /// assert_eq!(world.state(deleted_door), EntityState::Dead);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn refer_to_missing(&mut self, uid: impl Into<Uid>) -> Result<Entity> {
        let uid = uid.into();
        let entity = self.refer(uid)?;
        if !self.storage.exists(entity) && self.meta.levels.home(uid).is_none() {
            self.meta.ids.note_lived(entity);
            self.end_waits_for(entity);
        }
        Ok(entity)
    }

    /// Returns the chosen id of a handle in any state. An entity that has one may come back after
    /// its death. [`spawn_as`](Self::spawn_as) has an example.
    pub fn chosen_uid(&self, entity: Entity) -> Option<Uid> {
        self.meta.ids.choice(entity).map(|choice| choice.uid)
    }

    /// Fails unless an id is the game's own, and no entity has it now.
    fn ensure_absent(&self, entity: Entity, uid: Uid) -> Result<()> {
        if self.meta.ids.choice(entity).is_some_and(|choice| choice.is_replica) {
            let reason = format!("the id {uid} stands for another world's entity");
            return Err(Error::new(ErrorKind::Duplicate, reason).about(entity));
        }
        if !self.storage.exists(entity) {
            return Ok(());
        }
        let state = if self.is_alive(entity) { "alive" } else { "in an unloaded level" };
        let reason = format!("the id {uid} is {state}, as {}", self.describe(entity));
        Err(Error::new(ErrorKind::Duplicate, reason).about(entity))
    }
}
