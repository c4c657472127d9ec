//! Going back to a snapshot. As in a restore, all is built first, and the rest cannot fail.

use super::Snapshot;
use crate::lifetime::{Aftermath, SavedCallback};
use crate::save::codec::Treatment;
use crate::save::commit::{Globals, KeyOf, Past};
use crate::save::extension::Commit;
use crate::site::Site;
use crate::storage::{BoxedValue, CheckedParts, ImageTables, TypeInfo};
use crate::unwind::HeldPanic;
use crate::{Entity, Error, Result, World};

/// Clones of all that a rollback puts into the world.
struct Cloned {
    tables: ImageTables,
    shelf: Vec<(Entity, CheckedParts)>,
    /// `None` removes one.
    resources: Vec<(&'static TypeInfo, Option<BoxedValue>)>,
    callbacks: Vec<SavedCallback>,
    keys: Vec<KeyOf>,
    commits: Vec<Commit>,
}

/// # Rolling back
impl World {
    /// Goes back to one of this world's [snapshots](Self::snapshot), or fails and changes nothing. A
    /// snapshot serves any number of times, and in any order.
    ///
    /// Its entities, instances and named callbacks have the very handles, [`Ref`](crate::Ref)s and
    /// tokens that they had. Those of everything else are dead, and are never given again. Hooks run as
    /// in a [restore](Self::restore), but no event is emitted: the game must not be able to tell.
    ///
    /// Resources that snapshots leave out stay as they are. So do such components if they are sparse, on
    /// the entities that stay alive; others are removed.
    ///
    /// It fails inside a tick or a callback, and if one of the snapshot's chosen ids has been forgotten.
    #[track_caller]
    pub fn roll_back(&mut self, snapshot: &Snapshot) -> Result<()> {
        let (site, cannot) = (Site::caller(), |error: Error| error.context("cannot roll back"));
        self.ensure_at_rest("roll back")?;
        let cloned = self.ensure_fits(snapshot).and_then(|()| self.clone_back(snapshot));
        let (cloned, mut panic) = (cloned.map_err(cannot)?, HeldPanic::default());

        self.frozen("a rollback", |world| world.see_everything_off(&mut panic));
        self.ensure_is(snapshot.world).map_err(cannot)?;
        let aftermath = self.return_to(snapshot, cloned, site, &mut panic);
        self.frozen("a rollback", |world| world.welcome_everything(&mut panic));
        self.in_one_piece(|world| world.resume_callbacks(aftermath, &mut panic));
        panic.resume();
        Ok(())
    }

    fn ensure_fits(&self, snapshot: &Snapshot) -> Result<()> {
        if snapshot.world != self.id() {
            return Err(Error::invalid("the snapshot is another world's"));
        }
        let mut existing = snapshot.chosen.iter().filter(|(.., exists)| *exists);
        match existing.find(|(_, entity, _)| self.chosen_uid(*entity).is_none()) {
            Some((uid, ..)) => Err(Error::invalid(format_args!("the id {uid} has been forgotten"))),
            None => Ok(()),
        }
    }

    fn clone_back(&self, snapshot: &Snapshot) -> Result<Cloned> {
        let present = self.resources.iter().filter(|(info, _)| {
            let is_transient = matches!(self.treatment_of_type(info.id), Treatment::Transient);
            self.cloner_of_type(info).is_some() && !is_transient
        });
        let saved = snapshot.resources.iter().map(|&(info, ref value)| {
            (info, self.cloner_of_type(info).map(|cloner| cloner.clone_one(&**value)))
        });
        let mut cloned = Cloned {
            tables: self.storage.clone_tables(&snapshot.image)?,
            shelf: snapshot
                .shelf
                .iter()
                .map(|(it, parts)| (*it, self.clone_parts(parts)))
                .collect(),
            resources: present.map(|(info, _)| (info, None)).chain(saved).collect(),
            callbacks: snapshot.callbacks.iter().map(|(_, callback)| callback.clone()).collect(),
            keys: Vec::new(),
            commits: Vec::new(),
        };
        for share in &snapshot.shares {
            let prepared = self.prepare_share(share.extension, share.incoming())?;
            cloned.keys.extend(share.with_keys(prepared.keys));
            for (&(position, _), data) in share.payloads.iter().zip(prepared.payloads) {
                cloned.callbacks[position].data = data;
            }
            cloned.commits.push(prepared.commit);
        }
        Ok(cloned)
    }

    fn return_to(
        &mut self,
        snapshot: &Snapshot,
        cloned: Cloned,
        site: Site,
        panic: &mut HeldPanic,
    ) -> Aftermath {
        let Cloned { tables, shelf, resources, callbacks, mut keys, commits } = cloned;
        let past = self.return_entities(snapshot, tables, shelf, panic);
        keys.iter()
            .for_each(|&(entity, component, key)| self.storage.set_key(entity, component, key));
        self.bury_past(past, &mut keys, site, panic);

        let globals = Globals {
            clock: snapshot.clock,
            rng: snapshot.rng.clone(),
            strangers: snapshot.strangers.clone(),
            resources,
        };
        let mut aftermath = self.start_over_with(globals, panic);
        self.add_ties(&snapshot.ties, &snapshot.numbered);
        for (callback, &(first_token, _)) in callbacks.into_iter().zip(&snapshot.callbacks) {
            if let Some(token) = self.add_saved_callback(callback, &mut aftermath) {
                self.renew_token(first_token, token);
            }
        }
        self.hand_over(keys, commits, panic);
        self.add_levels(&snapshot.levels, &snapshot.numbered, panic);
        aftermath
    }

    /// Brings all of the snapshot's entities to life, also those that are to be shelved again.
    fn return_entities(
        &mut self,
        snapshot: &Snapshot,
        tables: ImageTables,
        shelf: Vec<(Entity, CheckedParts)>,
        panic: &mut HeldPanic,
    ) -> Past {
        let names = std::mem::replace(&mut self.names, snapshot.names.clone());
        let (keys, mut entities) = (self.all_keys(), self.levels.shelved().collect::<Vec<_>>());
        self.clear_levels(panic);
        entities.extend(self.storage.return_to(&snapshot.image, tables, panic));
        for (entity, parts) in shelf {
            self.storage.unshelve(entity, parts);
            self.storage.ids.set_birth(entity, snapshot.image.birth(entity));
        }
        self.storage.release_slots(&entities);

        let ids = &mut self.storage.ids;
        ids.restart(snapshot.lineage, snapshot.next_birth);
        snapshot.chosen.iter().for_each(|&(_, entity, _)| ids.note_lived(entity));
        Past { entities, names, keys }
    }
}
