//! Entities that stand for those of another world.
//!
//! A replica is a chosen id that the game itself can neither spawn nor forget, so that a reference to
//! it never reaches one of this world's own entities.

use crate::lifetime::Fate;
use crate::site::Site;
use crate::unwind::HeldPanic;
use crate::{Cause, Entity, Error, Result, Uid, World};

/// # Replicas
///
/// The calls that change a replica fail inside a hook or a despawn listener.
impl World {
    /// The handle of another world's entity, which is unloaded until [`load_replica`](Self::load_replica).
    ///
    /// It has that entity's id, unless the id may be one of this world's own: a chosen one that has
    /// lived here, or a generated one from the same seed. It then has one that is derived from that. A
    /// chosen id gives the same handle each time, which [`refer`](Self::refer) gives too. A generated
    /// id gives a new one, since a restore may have given it to another entity.
    pub fn refer_replica(&mut self, mut uid: Uid) -> Result<Entity> {
        let (ids, may_share) = (&self.storage.ids, !uid.is_generated());
        let is_taken = |uid| match ids.chosen(uid).and_then(|entity| ids.choice(entity)) {
            Some(choice) if choice.is_replica => !may_share,
            Some(choice) => choice.has_lived,
            None => ids.lineage.birth(uid).is_some(),
        };
        while is_taken(uid) {
            uid = uid.stand_in();
        }
        self.storage.choose(uid).inspect(|&entity| self.storage.ids.set_replica(entity, true))
    }

    /// Brings a replica to life, as yet without components. Doing it twice is the same as once.
    pub fn load_replica(&mut self, replica: Entity) -> Result<()> {
        let uid = self.replica_to_change(replica, "load")?;
        if !self.exists(replica) {
            self.saves.strangers.drop_entity(replica);
            self.storage.revive(uid)?;
            self.touch(replica);
        }
        self.ensure_alive(replica)
    }

    /// Makes a replica unloaded again. Its children are despawned and its remove hooks run, with
    /// [`Cause::Unload`]. Then its components, name, ties and own callbacks go. Others' listeners on it
    /// stay, and are not told.
    #[track_caller]
    pub fn unload_replica(&mut self, replica: Entity) -> Result<()> {
        self.replica_to_change(replica, "unload")?;
        let (site, mut panic) = (Site::caller(), HeldPanic::default());
        self.in_one_piece(|world| {
            panic.catch(|| world.despawn_children(replica, site));
            let hooked = world.hooked(replica);
            world.while_emptying(replica, |world| {
                // It fails only if a hook has despawned the replica.
                _ = world.run_remove_hooks(replica, hooked, Cause::Unload, &mut panic);
            });
            panic.catch(|| world.despawn_children(replica, site));
            if world.is_alive(replica) {
                world.untie(replica, &mut panic);
                world.names.take(replica);
                world.despawn_and_tell_extensions(replica, &mut panic);
            }
            if !world.exists(replica) {
                world.storage.ids.await_again(replica);
            }
        });
        panic.resume();
        Ok(())
    }

    /// Makes a replica dead, whatever its state. It can be loaded again.
    #[track_caller]
    pub fn despawn_replica(&mut self, replica: Entity) -> Result<()> {
        self.replica_to_change(replica, "despawn")?;
        let (site, mut panic) = (Site::caller(), HeldPanic::default());
        self.in_one_piece(|world| {
            if world.exists(replica) {
                world.despawn_all(vec![replica], site);
            } else if world.can_be_watched(replica) {
                world.announce_despawn(replica, &mut panic);
                world.storage.ids.note_lived(replica);
                world.remember_death(replica, Fate::Despawned, Some(site));
                world.give_up_on(replica);
            }
        });
        panic.resume();
        Ok(())
    }

    /// Makes a replica dead for good, and frees its slot. If it stands for an object of a map that is
    /// open here too, its handle is that object's again.
    #[track_caller]
    pub fn forget_replica(&mut self, replica: Entity) -> Result<()> {
        let uid = self.replica_to_change(replica, "forget")?;
        self.despawn_replica(replica)?;
        self.storage.ids.set_replica(replica, false);
        match self.levels.home(uid) {
            Some(_) if !self.exists(replica) => self.storage.ids.await_again(replica),
            _ => self.storage.forget(uid),
        }
        Ok(())
    }

    fn replica_to_change(&mut self, replica: Entity, verb: &str) -> Result<Uid> {
        let cannot = |error: Error| error.context(format_args!("cannot {verb} a replica"));
        self.ensure_thawed().map_err(cannot)?;
        if self.is_in_cascade() || self.is_in_hooks() {
            return Err(cannot(Error::invalid("a hook or a despawn listener is running")));
        }
        match self.storage.ids.choice(replica) {
            Some(choice) if choice.is_replica => Ok(choice.uid),
            _ => Err(cannot(Error::invalid(format_args!("{} is none", self.describe(replica))))),
        }
    }

    fn despawn_children(&mut self, parent: Entity, site: Site) {
        if let Ok(children) = self.children(parent).map(Vec::from_iter) {
            self.despawn_all(children, site);
        }
    }
}
