//! Lasting names: finding entities by [`Uid`], and spawning them under one.

use super::entities::cannot_spawn;
use crate::{Bundle, Entity, EntityState, Error, ErrorKind, Result, Uid, World};

/// # Ids
impl World {
    /// An entity's lasting name. A chosen one can be read while it is unloaded too.
    pub fn uid(&self, entity: Entity) -> Result<Uid> {
        let ids = &self.storage.ids;
        if self.is_alive(entity) {
            return Ok(ids.id(entity).uid(ids.lineage));
        }
        match ids.choice(entity) {
            Some(choice) if !choice.has_lived => Ok(choice.uid),
            _ => Err(self.explain_absence(entity).context("cannot read a uid")),
        }
    }

    /// The living entity that has this id. The first search for a generated id builds an index.
    pub fn find(&self, uid: impl Into<Uid>) -> Option<Entity> {
        let (uid, ids) = (uid.into(), &self.storage.ids);
        let entity = ids.chosen(uid).or_else(|| ids.born(uid, || self.storage.entities()));
        entity.filter(|&entity| self.is_alive(entity))
    }

    /// The handle of a chosen id, which is [unloaded](EntityState::Unloaded) until that is spawned.
    /// It stays the same through death and every restore, until [`forget`](Self::forget).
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
        self.storage.choose(uid)
    }

    /// Spawns an entity under a chosen id, which must not be alive. If it has lived before, this is
    /// the same entity again, with new components.
    pub fn spawn_as<B: Bundle>(&mut self, uid: impl Into<Uid>, bundle: B) -> Result<Entity> {
        self.storage.bundle_id::<B>().map_err(cannot_spawn)?;
        let entity = self.revive(uid.into()).map_err(cannot_spawn)?;
        self.insert(entity, bundle).map(|()| entity)
    }

    /// Brings a chosen id to life, as yet without components.
    pub(super) fn revive(&mut self, uid: Uid) -> Result<Entity> {
        let entity = self.refer(uid)?;
        self.ensure_may_gain(entity)?;
        self.ensure_absent(entity, uid)?;
        self.saves.strangers.drop_entity(entity);
        self.storage.revive(uid)
    }

    /// Ends a chosen id, and says whether it was known. Its handles are dead for good, and its slot
    /// is free. It fails while the entity is alive.
    pub fn forget(&mut self, uid: impl Into<Uid>) -> Result<bool> {
        let (uid, cannot) = (uid.into(), |error: Error| error.context("cannot forget an id"));
        self.ensure_thawed().map_err(cannot)?;
        if let Some(entity) = self.find(uid) {
            self.ensure_absent(entity, uid).map_err(cannot)?;
        }
        Ok(self.storage.forget(uid))
    }

    fn ensure_absent(&self, entity: Entity, uid: Uid) -> Result<()> {
        if self.state(entity) != EntityState::Alive {
            return Ok(());
        }
        let reason = format!("the id {uid} is alive, as {}", self.describe(entity));
        Err(Error::new(ErrorKind::Duplicate, reason).about(entity))
    }
}
