//! Which handle each of the server's ids has on this client, and whether it is alive.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use undangle::{Entity, EntityState, Result, Uid, World};

use crate::Replicated;
use crate::errors::{malformed, over_limit};
use crate::ids::private_uid;
use crate::schema::Schema;
use crate::wire::{Id, NO_ENTITY, Presence};

struct Replica {
    entity: Entity,
    /// The server's, until the entity is gone.
    uid: Option<Uid>,
    presence: Presence,
    /// Whether the present connection has introduced it, and not only an earlier one.
    is_current: bool,
}

/// Ordered maps, since the other side chooses the keys and could make hashes collide.
#[derive(Default)]
pub(super) struct Replicas {
    by_id: BTreeMap<Id, Replica>,
    by_uid: BTreeMap<Uid, Id>,
    by_entity: FxHashMap<Entity, Id>,
}

/// # Looking up
impl Replicas {
    fn get(&self, id: Id) -> Result<&Replica> {
        let replica = self.by_id.get(&id).filter(|replica| replica.is_current);
        replica.ok_or_else(|| malformed("it names an entity that was not introduced"))
    }

    pub(super) fn entity(&self, id: Id) -> Result<Entity> {
        self.get(id).map(|replica| replica.entity)
    }

    /// Returns a replica's handle, or `None` if the server does not show it or the game has ended
    /// it.
    pub(super) fn living(&self, world: &World, id: Id) -> Result<Option<Entity>> {
        let &Replica { entity, presence, .. } = self.get(id)?;
        Ok((presence == Presence::Alive && world.is_alive(entity)).then_some(entity))
    }

    pub(super) fn contains(&self, entity: Entity) -> bool {
        self.by_entity.contains_key(&entity)
    }

    /// Returns a replica's id, which is [`NO_ENTITY`] if the present connection does not know it.
    pub(super) fn id_of(&self, entity: Entity) -> Option<Id> {
        let id = *self.by_entity.get(&entity)?;
        Some(if self.get(id).is_ok() { id } else { NO_ENTITY })
    }
}

/// # Following the server
impl Replicas {
    /// Gives an id a handle. That is `predicted` if the client has spawned the entity ahead of the server,
    /// and then it stays as it is.
    pub(super) fn introduce(
        &mut self,
        world: &mut World,
        schema: &Schema,
        id: Id,
        uid: Option<Uid>,
        predicted: Option<Entity>,
    ) -> Result<()> {
        let is_known =
            self.get(id).is_ok() || (predicted.is_some() && self.by_id.contains_key(&id));
        if id == NO_ENTITY || is_known {
            return Err(malformed("it introduces an entity twice"));
        }
        if let Some(earlier) = self.by_id.get_mut(&id) {
            earlier.is_current = true;
            return match earlier.presence {
                Presence::Dead => self.set_presence(world, schema, id, Presence::Unloaded),
                _ => Ok(()),
            };
        }
        let limit = schema.protocol.limits.replicas;
        if self.by_id.len() >= limit {
            return Err(over_limit(format_args!("the server has more than {limit} entities")));
        }

        // After a restore or a `forget` a uid can pass to another entity. The first is gone by
        // then, though the news may still be on its way.
        if let Some(&former) = uid.and_then(|uid| self.by_uid.get(&uid)) {
            self.set_presence(world, schema, former, Presence::Gone)?;
        }
        let entity = predicted.map_or_else(|| self.new_handle(world, uid), Ok)?;
        self.by_uid.extend(uid.map(|uid| (uid, id)));
        self.by_entity.insert(entity, id);
        let presence = if predicted.is_some() { Presence::Alive } else { Presence::Unloaded };
        self.by_id.insert(id, Replica { entity, uid, presence, is_current: true });
        if predicted.is_some() { Ok(()) } else { self.set_presence(world, schema, id, presence) }
    }

    /// Makes a handle that is no other id's, whatever uids the server claims.
    fn new_handle(&self, world: &mut World, uid: Option<Uid>) -> Result<Entity> {
        let Some(uid) = uid else { return world.refer_replica(private_uid()) };
        let entity = world.refer_replica(uid)?;
        if self.contains(entity) {
            return self.new_handle(world, None);
        }
        // An id that is derived from a generated one would pass to another entity as that does,
        // and this world's saves would take the two for one.
        if uid.is_generated() && world.chosen_uid(entity) != Some(uid) {
            world.forget_replica(entity)?;
            return self.new_handle(world, None);
        }
        Ok(entity)
    }

    /// Loads, unloads, despawns or forgets a replica. It goes by the entity's state in the world,
    /// which the game may have changed.
    pub(super) fn set_presence(
        &mut self,
        world: &mut World,
        schema: &Schema,
        id: Id,
        presence: Presence,
    ) -> Result<()> {
        let Some(replica) = self.by_id.get_mut(&id) else { return Ok(()) };
        match (replica.presence, presence) {
            (Presence::Gone, Presence::Gone) => return Ok(()),
            (Presence::Gone, _) => return Err(malformed("it revives an entity that is gone")),
            _ => replica.presence = presence,
        }
        if presence == Presence::Gone
            && let Some(uid) = replica.uid.take()
        {
            self.by_uid.remove(&uid);
        }

        let entity = replica.entity;
        self.detach_dependants(world, schema, entity)?;
        match (presence, world.state(entity)) {
            // Loading fails if the game has taken it into a level that is out. Dying frees it.
            (Presence::Alive, _) => world.load_replica(entity).or_else(|_| {
                world.despawn_replica(entity).and_then(|()| world.load_replica(entity))
            }),
            (Presence::Unloaded, EntityState::Unloaded) => Ok(()),
            (Presence::Unloaded, EntityState::Alive) => world.unload_replica(entity),
            (Presence::Unloaded, EntityState::Dead) => {
                world.load_replica(entity).and_then(|()| world.unload_replica(entity))
            }
            (Presence::Dead, _) => world.despawn_replica(entity),
            (Presence::Gone, _) => world.forget_replica(entity),
        }
    }

    /// Keeps other replicas from going with this one. Only the server says when they go.
    pub(super) fn detach_dependants(
        &self,
        world: &mut World,
        schema: &Schema,
        entity: Entity,
    ) -> Result<()> {
        if !world.is_alive(entity) {
            return Ok(());
        }
        let is_replica = |entity: &Entity| self.contains(*entity);
        let children: Vec<_> = world.children(entity)?.filter(is_replica).collect();
        for child in children {
            world.set_parent(child, None)?;
        }
        for &relation in &schema.despawning_relations {
            let sources: Vec<_> = world.linked_by(entity, relation)?.filter(is_replica).collect();
            for source in sources {
                world.unlink(source, relation, entity)?;
            }
        }
        Ok(())
    }

    pub(super) fn forget(&mut self, world: &mut World, schema: &Schema, id: Id) -> Result<()> {
        self.set_presence(world, schema, id, Presence::Gone)?;
        self.remove(id);
        Ok(())
    }

    fn remove(&mut self, id: Id) {
        if let Some(Replica { entity, uid, .. }) = self.by_id.remove(&id) {
            self.by_entity.remove(&entity);
            if let Some(uid) = uid {
                self.by_uid.remove(&uid);
            }
        }
    }

    /// Notes that the game has ended a replica. Gives its id, if the server is showing it.
    pub(super) fn lose(&mut self, entity: Entity) -> Option<Id> {
        let id = *self.by_entity.get(&entity)?;
        let replica = self.by_id.get_mut(&id).filter(|it| it.presence == Presence::Alive)?;
        replica.presence = Presence::Unloaded;
        Some(id)
    }

    /// Takes away the replicas of the past. Those that the server shows have been
    /// [lost](Self::lose).
    pub(super) fn undo_restore(&mut self, world: &mut World, schema: &Schema) -> Result<()> {
        // A save has each replica under a chosen id, and can give it back as a mere copy.
        let tagged = world.query_ref::<Entity>().with::<Replicated>().into_iter();
        let unknown = tagged.filter(|&entity| !self.contains(entity));
        let copies: Vec<_> = unknown.filter_map(|it| Some((it, world.chosen_uid(it)?))).collect();
        for (copy, uid) in copies {
            // These fail if it has gone with its parent, and if its id may still be the server's.
            _ = world.despawn(copy);
            _ = world.forget(uid);
        }
        for id in self.ids_where(|_| true) {
            self.set_presence(world, schema, id, self.by_id[&id].presence)?;
        }
        Ok(())
    }
}

/// # From one connection to the next
impl Replicas {
    /// Unloads them all.
    pub(super) fn suspend(&mut self, world: &mut World, schema: &Schema) -> Result<()> {
        self.by_id.values_mut().for_each(|replica| replica.is_current = false);
        for id in self.ids_where(|it| matches!(it.presence, Presence::Alive | Presence::Unloaded)) {
            self.set_presence(world, schema, id, Presence::Unloaded)?;
        }
        Ok(())
    }

    /// Gives up on those that the present connection has not introduced. Nobody will tell of their
    /// deaths, so they die now, unless they have a chosen id to come back under.
    pub(super) fn remove_unconfirmed(&mut self, world: &mut World, schema: &Schema) -> Result<()> {
        for id in self.ids_where(|replica| !replica.is_current) {
            if self.by_id[&id].uid.is_some_and(|uid| !uid.is_generated()) {
                self.remove(id);
            } else {
                self.forget(world, schema, id)?;
            }
        }
        Ok(())
    }

    /// Lists ids, the youngest first, which as a rule puts children before their parents.
    fn ids_where(&self, is_wanted: impl Fn(&Replica) -> bool) -> Vec<Id> {
        self.by_id.iter().rev().filter(|(_, it)| is_wanted(it)).map(|(&id, _)| id).collect()
    }
}
