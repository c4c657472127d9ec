//! Rebuilding a living entity in place.

use undangle_storage::{Bundle, Entity, Error, HeldPanic, Result, Site};

use super::{CheckedBundle, DynamicBundle, World};
use crate::callbacks::{Cause, Components};

/// # Recreating
impl World {
    /// Gives an entity new components in place of all that it has. Its handle, id, name, parent,
    /// children, links and holds stay, and so do others' listeners on it. Its own timers, listeners
    /// and tasks end, and so does every [`Ref`](crate::Ref) to its old components.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// let frog = world.spawn((1_u8, "frog"));
    /// let old = world.reference::<u8>(frog)?;
    /// world.recreate(frog, (9_u8,))?;
    /// assert!(world.resolve(old).is_err() && !world.has::<&str>(frog));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn recreate<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<()> {
        let bundle = bundle.flatten();
        self.storage.bundle_components::<B::Flat>().map_err(cannot_recreate)?;
        self.rebuild(entity, Site::caller(), |world| world.storage.insert(entity, bundle).map(drop))
    }

    /// As [`recreate`](Self::recreate), on behalf of `site`. If it fails, the keys are still the
    /// caller's.
    pub fn recreate_dynamic(
        &mut self,
        entity: Entity,
        bundle: DynamicBundle,
        site: Site,
    ) -> Result<()> {
        let bundle = self.check_bundle(bundle).map_err(cannot_recreate)?;
        self.recreate_checked(entity, bundle, site)
    }

    /// As [`recreate_dynamic`](Self::recreate_dynamic), for a bundle that fits.
    pub(crate) fn recreate_checked(
        &mut self,
        entity: Entity,
        bundle: CheckedBundle,
        site: Site,
    ) -> Result<()> {
        let id = self.id();
        bundle.ensure_no_uid().map_err(cannot_recreate)?;
        self.ensure_may_place(entity, &bundle).map_err(cannot_recreate)?;
        self.rebuild(entity, site, |world| {
            world.ensure_is(id)?;
            world.ensure_may_place(entity, &bundle)?;
            world.insert_checked(entity, bundle);
            Ok(())
        })
    }

    /// Empties an entity and fills it again, with hooks around that. `fill` gives the bare entity
    /// its new components, and runs no hook.
    fn rebuild(
        &mut self,
        entity: Entity,
        site: Site,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.ensure_alive(entity).map_err(cannot_recreate)?;
        self.ensure_may_gain(entity).map_err(cannot_recreate)?;
        let old: Components = self.components_of(entity).collect();
        let (mut panic, mut told) = (HeldPanic::default(), Ok(()));
        self.while_stripping(entity, |world| {
            told = world.run_remove_hooks(entity, old, Cause::Recreate, &mut panic);
        });

        let outcome = told.and_then(|()| {
            self.strip(entity, site, &mut panic);
            self.ensure_not_dying(entity)?;
            fill(self)
        });
        if outcome.is_ok() {
            let added = self.components_of(entity).collect();
            self.run_add_hooks(entity, added, Cause::Recreate, &mut panic);
        }
        panic.resume();
        self.finish_call();
        outcome.map_err(cannot_recreate)
    }

    /// Ends all the instances of an entity, and what it owns. No hook runs.
    fn strip(&mut self, living: Entity, site: Site, panic: &mut HeldPanic) {
        for component in self.components_of(living).collect::<Components>() {
            self.remember_removal(living, component, site);
        }
        self.recreate_in_side_tables(living, panic);
        let keys = self.keys_of(living);
        self.storage.strip(living, panic);
        self.release_keys(living, keys, panic);
    }
}

fn cannot_recreate(error: Error) -> Error {
    error.context("cannot recreate")
}
