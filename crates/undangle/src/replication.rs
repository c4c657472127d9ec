//! Entities that stand for those of another world.
//!
//! A replica is a chosen id that the game itself can neither spawn nor forget, so that a reference to
//! it never reaches one of this world's own entities.

use undangle_storage::{Entity, Error, HeldPanic, Result, Site, Uid};

use crate::callbacks::Cause;
use crate::history::DeathCause;
use crate::ids::stand_in;
use crate::phase::Act;
use crate::side_table::TableBit;
use crate::world::World;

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
        let (ids, may_share) = (&self.meta.ids, !uid.is_generated());
        let is_taken = |uid| match ids.chosen(uid).and_then(|entity| ids.choice(entity)) {
            Some(choice) if choice.is_replica => !may_share,
            Some(choice) => choice.has_lived,
            None => ids.birth_of(uid).is_some(),
        };
        while is_taken(uid) {
            uid = stand_in(uid);
        }
        self.choose(uid).inspect(|&entity| self.meta.ids.set_replica(entity, true))
    }

    /// Brings a replica to life, as yet without components. Doing it twice is the same as once.
    pub fn load_replica(&mut self, replica: Entity) -> Result<()> {
        self.replica_to_change(replica, "load")?;
        if !self.storage.exists(replica) {
            self.bring_to_life(replica);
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
        self.without_deferred_work(|world| {
            panic.catch(|| world.despawn_children(replica, site));
            let hooked = world.hooked(replica);
            world.while_stripping(replica, |world| {
                // It fails only if a hook has despawned the replica.
                _ = world.run_remove_hooks(replica, hooked, Cause::Unload, &mut panic);
            });
            panic.catch(|| world.despawn_children(replica, site));
            if world.is_alive(replica) {
                world.meta.hierarchy.detach(replica);
                world.recreate_in_side_tables(replica, &mut panic);
                world.leave_side_tables(replica, Some(TableBit::CALLBACKS), &mut panic);
                world.meta.names.take(replica);
                world.remove_from_storage(replica, &mut panic);
            }
            if !world.storage.exists(replica) {
                world.meta.ids.await_again(replica);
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
        self.without_deferred_work(|world| {
            if world.storage.exists(replica) {
                world.despawn_all([replica], site);
            } else if world.lookup().may_yet_live(replica) {
                world.emit_despawn(replica, &mut panic);
                world.meta.ids.note_lived(replica);
                world.remember_death(replica, DeathCause::Despawned, Some(site));
                world.end_waits_for(replica);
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
        self.meta.ids.set_replica(replica, false);
        match self.meta.levels.home(uid) {
            Some(_) if !self.storage.exists(replica) => self.meta.ids.await_again(replica),
            _ if self.storage.exists(replica) => {}
            _ => {
                self.meta.ids.forget(uid);
                self.storage.give_back(replica);
            }
        }
        Ok(())
    }

    /// The id of a replica, if that may be changed now.
    fn replica_to_change(&mut self, replica: Entity, verb: &str) -> Result<Uid> {
        let cannot = |error: Error| error.context(format_args!("cannot {verb} a replica"));
        self.phases
            .check(Act::ChangeEntities)
            .and_then(|()| self.phases.check(Act::Load))
            .map_err(cannot)?;
        match self.meta.ids.choice(replica) {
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
