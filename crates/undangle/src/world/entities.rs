//! Spawning and naming entities, and their last step at death. The steps before it are in
//! `lifetime::cascade`.

use crate::entity::{Absence, Death};
use crate::error::or_panic;
use crate::lifetime::{Components, Fate};
use crate::site::Site;
use crate::unwind::HeldPanic;
use crate::{Bundle, Cause, Entity, EntityState, Result, Spawned, World};

/// # Entities
impl World {
    /// Makes an entity from a tuple of components.
    ///
    /// ```
    /// # let mut world = undangle::World::new();
    /// let a = world.spawn((123_u32, "text"));
    /// let b = world.spawn((true,));
    /// assert_ne!(a, b);
    /// ```
    ///
    /// # Panics
    /// If the tuple has one type twice, if the world is full, or in a hook that a restore has
    /// called. [`try_spawn`](Self::try_spawn) does not.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        or_panic(self.try_spawn(bundle))
    }

    /// As [`spawn`](Self::spawn), with an error in place of the panic.
    #[inline]
    pub fn try_spawn(&mut self, bundle: impl Bundle) -> Result<Entity> {
        self.spawn_in(None, bundle)
    }

    /// Spawns an entity for each bundle. If the iterator panics, those made so far stay.
    ///
    /// ```
    /// # let mut world = undangle::World::new();
    /// let crowd: Vec<_> = world.spawn_batch((0..100_u32).map(|seat| (seat,))).collect();
    /// assert_eq!(*world.get::<u32>(crowd[7])?, 7);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Panics
    /// As [`spawn`](Self::spawn) does.
    #[inline]
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Spawned {
        let mut bundles = bundles.into_iter().fuse();
        let id = or_panic(self.storage.bundle_id::<B>().map_err(cannot_spawn));
        let is_plain =
            !self.is_frozen() && !self.has_hooks(|world| world.storage.bundle_components(id));
        let promised = match is_plain {
            true => self.storage.spawn_promised(id, &mut bundles),
            false => Spawned::listing(Vec::new()),
        };
        let Some(next) = bundles.next() else { return promised };
        let mut entities: Vec<Entity> = promised.collect();
        for bundle in [next].into_iter().chain(bundles) {
            entities.push(self.spawn(bundle));
        }
        Spawned::listing(entities)
    }

    #[inline(always)]
    pub(super) fn spawn_in<B: Bundle>(
        &mut self,
        reserved: Option<Entity>,
        bundle: B,
    ) -> Result<Entity> {
        self.ensure_thawed().map_err(cannot_spawn)?;
        let id = self.storage.bundle_id::<B>().map_err(cannot_spawn)?;
        let entity = self.storage.spawn(id, bundle, reserved).map_err(cannot_spawn)?;
        if self.has_hooks(|world| world.storage.bundle_components(id)) {
            self.welcome(entity, self.storage.bundle_components(id).into(), ());
        }
        Ok(entity)
    }

    /// Drops what a change has overwritten, and runs the hooks of what it has added. Each happens
    /// even if the other panics.
    #[inline(never)]
    pub(crate) fn welcome<T>(&mut self, entity: Entity, added: Components, overwritten: T) {
        let mut panic = HeldPanic::default();
        panic.catch(|| drop(overwritten));
        self.run_add_hooks(entity, added, Cause::Add, &mut panic);
        panic.resume();
        self.run_deferred();
    }

    /// Ends an entity that nothing else depends on any more, and drops its components.
    #[inline(always)]
    pub(crate) fn bury(
        &mut self,
        living: Entity,
        fate: Fate,
        site: Option<Site>,
        panic: &mut HeldPanic,
    ) {
        self.remember_death(living, fate, site);
        if self.extensions.is_empty() {
            self.storage.despawn(living, panic);
        } else {
            self.despawn_and_tell_extensions(living, panic);
        }
    }

    #[inline(always)]
    pub(crate) fn remember_death(&mut self, entity: Entity, fate: Fate, site: Option<Site>) {
        let name = self.names.take(entity);
        self.history.note_death(Death { entity, tick: self.tick(), fate, site }, name);
    }

    /// Whether the handle reaches an entity.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.storage.slots().is_alive(entity)
    }

    /// As [`is_alive`](Self::is_alive), with the reason if it is not.
    #[inline]
    pub fn ensure_alive(&self, entity: Entity) -> Result<()> {
        if self.is_alive(entity) { Ok(()) } else { Err(self.explain_absence(entity)) }
    }

    /// Whether an entity is alive, not here yet, or dead.
    pub fn state(&self, entity: Entity) -> EntityState {
        if self.is_alive(entity) {
            return EntityState::Alive;
        }
        let is_awaited = self.storage.slots().absence(entity) == Absence::Reserved
            || self.can_be_watched(entity);
        if is_awaited { EntityState::Unloaded } else { EntityState::Dead }
    }

    /// The number of living entities.
    pub fn len(&self) -> usize {
        self.storage.slots().living()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// An entity's name, if it has one.
    #[inline]
    pub fn name(&self, entity: Entity) -> Result<Option<&str>> {
        self.ensure_alive(entity).map_err(|error| error.context("cannot read a name"))?;
        Ok(self.names.get(entity))
    }

    /// Names an entity. Errors quote the name, also after its death. Names need not be unique.
    pub fn set_name(&mut self, entity: Entity, name: impl Into<String>) -> Result<()> {
        let name = name.into();
        self.ensure_may_change(entity).map_err(|error| error.context("cannot set a name"))?;
        self.names.set(entity, name.into());
        self.touch(entity);
        Ok(())
    }

    /// Takes an entity's name away.
    pub fn remove_name(&mut self, entity: Entity) -> Result<Option<String>> {
        self.ensure_may_change(entity).map_err(|error| error.context("cannot remove a name"))?;
        self.touch(entity);
        Ok(self.names.take(entity).map(String::from))
    }
}

#[cold]
pub(super) fn cannot_spawn(error: crate::Error) -> crate::Error {
    error.context("cannot spawn")
}
