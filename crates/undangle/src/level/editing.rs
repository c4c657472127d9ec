//! Bringing a running game's objects into line with an edited map.

use undangle_storage::{Entity, HeldPanic, Result, Site, Uid, finally};

use super::plans::Plans;
use crate::phase::Phase;
use crate::world::{ObjectEdited, World};

/// How the objects of a map differ from those of its last version; see [`World::update_objects`].
#[derive(Clone, Debug, Default)]
pub struct ObjectEdits {
    /// Those that are new.
    pub added: Vec<Uid>,
    /// Those that are gone.
    pub removed: Vec<Uid>,
    /// Those that have changed in any way.
    pub edited: Vec<Uid>,
    /// Those among them that have another name, or none any more.
    pub renamed: Vec<(Uid, Option<String>)>,
}

/// # Editing maps
impl World {
    /// Carries out a map's edits after [`redefine_levels`](Self::redefine_levels). It despawns the
    /// removed objects, spawns the added ones in loaded levels, and emits [`ObjectEdited`].
    ///
    /// First `edit` is given each edited object that exists. It may write that object's values even
    /// if it is unloaded, but not change any entity otherwise. Its errors are [reported](Self::report).
    ///
    /// It fails inside a tick or a callback.
    #[track_caller]
    pub fn update_objects(
        &mut self,
        edits: &ObjectEdits,
        mut edit: impl FnMut(&mut Self, Uid, Entity) -> Result<()>,
    ) -> Result<()> {
        self.ensure_at_rest("update a map's objects")?;
        let (id, site, mut panic) = (self.id(), Site::caller(), HeldPanic::default());
        let mut edited = Vec::new();
        for &uid in &edits.edited {
            self.edit_object(uid, |world, object| {
                edited.push(object);
                world.feature_mut::<Plans>().edited.insert(uid);
                edit(world, uid, object).unwrap_or_else(|error| world.report(error));
            });
        }
        self.ensure_is(id)?;
        for (uid, name) in &edits.renamed {
            let Some(object) = self.existing(*uid) else { continue };
            match name {
                Some(name) => self.meta.names.set(object, name.as_str().into()),
                None => {
                    self.meta.names.take(object);
                }
            }
            self.change_log.touch(object);
        }
        // The designer may have undone a deletion.
        for &uid in &edits.added {
            if let Some(absent) = self.meta.ids.chosen(uid).filter(|&it| !self.storage.exists(it)) {
                self.meta.ids.await_again(absent);
            }
        }

        let removed: Vec<_> = edits.removed.iter().filter_map(|&uid| self.existing(uid)).collect();
        self.without_deferred_work(|world| {
            panic.catch(|| world.despawn_all(removed, site));
            for &uid in &edits.removed {
                if world.meta.ids.chosen(uid).is_some() {
                    panic.catch(|| world.refer_to_missing(uid));
                }
            }
            world.complete_levels(&mut panic);
            world.announce_edited(&edited, &mut panic);
        });
        panic.resume();
        Ok(())
    }

    /// The entity of a chosen id, if it is alive or in an unloaded level.
    fn existing(&self, uid: Uid) -> Option<Entity> {
        self.meta.ids.chosen(uid).filter(|&entity| self.storage.exists(entity))
    }

    /// Lets `edit` reach the values of an object, if that exists. No hook runs.
    pub(super) fn edit_object(&mut self, uid: Uid, edit: impl FnOnce(&mut Self, Entity)) {
        let Some(object) = self.existing(uid) else { return };
        let (id, is_shelved, mut panic) = (self.id(), !self.is_alive(object), HeldPanic::default());
        if is_shelved {
            self.unshelve(object, 0.0, &mut panic);
        }
        let put_back = |world: &mut Self| {
            if is_shelved && world.id() == id {
                world.shelve(object, &mut panic);
            }
        };
        finally(self, |world| world.during(Phase::LevelBuild, |it| edit(it, object)), put_back);
        panic.resume();
    }

    /// Emits [`ObjectEdited`] on those of some entities that are alive and have yet to hear of an edit.
    pub(super) fn announce_edited(&mut self, entities: &[Entity], panic: &mut HeldPanic) {
        if self.plans().edited.is_empty() {
            return;
        }
        for &entity in entities {
            if let Some(uid) = self.chosen_uid(entity).filter(|_| self.is_alive(entity))
                && self.feature_mut::<Plans>().edited.remove(&uid)
            {
                panic.catch(|| self.emit(entity, ObjectEdited));
            }
        }
    }
}
