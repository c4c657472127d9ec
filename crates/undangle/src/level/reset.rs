//! Putting a level back as its map has it.

use undangle_storage::{EntitySet, HeldPanic, Result, Site};

use super::blueprint::Built;
use crate::callbacks::Cause;
use crate::side_table::TableBit;
use crate::world::World;

/// # Resetting levels
impl World {
    /// Despawns the entities of a level that its map has not placed there, recreates the map's living
    /// ones, and respawns its dead ones. A living object that has left a loaded level comes back to
    /// it, unless it is another's child.
    ///
    /// An unloaded level stays unloaded, and is as good as new when next loaded. Like a load, a reset is
    /// [deferred](Self::defer) inside a hook or a despawn listener.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (hero, dropped_torch) = (world.spawn(()), world.spawn(()));
    /// world.set_level(dropped_torch, "cave")?;
    /// world.reset_level("cave")?;
    /// assert!(world.is_alive(hero) && !world.is_alive(dropped_torch));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn reset_level(&mut self, name: &str) -> Result<()> {
        self.reset_level_at(name, Site::caller())
    }

    /// As [`reset_level`](Self::reset_level), on behalf of another line, such as a script's.
    pub fn reset_level_at(&mut self, name: &str, site: Site) -> Result<()> {
        self.change_level("reset", name, move |world, name, panic| world.reset(name, site, panic))
    }

    fn reset(&mut self, name: &str, site: Site, panic: &mut HeldPanic) -> Result<()> {
        let (id, objects) = (self.id(), self.build_objects(name, |_, _| true)?);
        let placed: EntitySet = objects.iter().map(|object| object.entity).collect();
        let mut others = self.members_of(name)?;
        others.retain(|&member| !placed.contains(member));
        panic.catch(|| self.despawn_all(others, site));
        self.ensure_is(id)?;

        // The dead come first, so that the hooks of the others find their links whole.
        let (existing, dead): (Vec<Built>, _) =
            objects.into_iter().partition(|it| self.storage.exists(it.entity));
        if self.is_level_loaded(name) {
            let respawned = self.place_objects(name, dead);
            self.run_add_hooks_of_group(&respawned, Cause::Add, panic);
        } else {
            for Built { entity, bundle, .. } in dead {
                self.meta.ids.await_again(entity);
                self.discard_parts(entity, bundle.parts, panic);
            }
        }
        existing.into_iter().for_each(|object| self.rebuild_object(name, object, site, panic));
        self.announce_placed(placed.iter().filter(|&it| self.is_alive(it)).collect(), panic);
        Ok(())
    }

    /// Gives an object that exists the components that its map has for it.
    fn rebuild_object(
        &mut self,
        home: &str,
        Built { entity, bundle, .. }: Built,
        site: Site,
        panic: &mut HeldPanic,
    ) {
        if self.is_alive(entity) {
            if self.is_level_loaded(home) {
                self.join_level(entity, Some(home));
            }
            // It fails only if a hook despawns the entity, which then needs no components.
            panic.catch(|| self.recreate_checked(entity, bundle, site).ok());
        } else if self.storage.exists(entity) {
            self.recreate_in_side_tables(entity, panic);
            let old = self.storage.replace_shelved(entity, bundle.parts);
            self.discard_parts(entity, old, panic);
            self.marks.set(entity, TableBit::LEVELS);
            self.meta.levels.rebuilt.insert(entity);
            if let Some(name) = bundle.settings.and_then(|settings| settings.name) {
                self.meta.names.set(entity, name.into());
            }
        }
    }
}
