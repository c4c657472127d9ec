//! Spawning and naming entities, and asking what state one is in.

use undangle_storage::{Absence, Bundle, Entity, Error, HeldPanic, Result, Spawned, or_panic};

use super::{Content, Spawnable, World};
use crate::callbacks::{Cause, Components};
use crate::phase::Act;

/// Whether an entity can be reached; see [`World::state`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntityState {
    /// It is here.
    Alive,
    /// It is known but not here now: its level is unloaded, it is a replica that has not come or a
    /// chosen id that has only been [referred to](crate::World::refer), or its
    /// [`Commands`](crate::Commands) still wait.
    Unloaded,
    /// It has been despawned, or belongs to another world.
    Dead,
}

/// # Entities
impl World {
    /// Makes an entity from a tuple of components, or from anything else that is [`Spawnable`].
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
    pub fn spawn(&mut self, bundle: impl Spawnable) -> Entity {
        or_panic(self.try_spawn(bundle))
    }

    /// As [`spawn`](Self::spawn), with an error in place of the panic.
    #[inline]
    pub fn try_spawn(&mut self, bundle: impl Spawnable) -> Result<Entity> {
        bundle.into_content().spawn(self, None)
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
        or_panic(self.storage.bundle_components::<B::Flat>().map_err(cannot_spawn));
        let mut panic = HeldPanic::default();
        let promised = match self.phases.allows(Act::ChangeEntities)
            && self.hooked_in::<B>().is_none()
        {
            true => self.storage.spawn_promised(&mut bundles.by_ref().map(B::flatten), &mut panic),
            false => Spawned::listing(Vec::new()),
        };
        self.meta.ids.note_births(&promised);
        panic.resume();
        let Some(next) = bundles.next() else { return promised };
        let mut entities: Vec<Entity> = promised.collect();
        for bundle in [next].into_iter().chain(bundles) {
            entities.push(self.spawn(bundle));
        }
        Spawned::listing(entities)
    }

    /// Makes room for `count` more entities with exactly the components of `B`, so that spawning them
    /// moves no column.
    ///
    /// ```
    /// # let mut world = undangle::World::new();
    /// world.reserve::<(f32, bool)>(10_000)?;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn reserve<B: Bundle>(&mut self, count: usize) -> Result<()> {
        self.phases
            .check(Act::ChangeEntities)
            .and_then(|()| self.storage.reserve_rows::<B::Flat>(count))
            .map_err(|error| error.context("cannot reserve"))
    }

    /// Spawns a bundle, under the reserved handle if one is given.
    #[inline(always)]
    pub(super) fn spawn_bundle<B: Bundle>(
        &mut self,
        bundle: B,
        reserved: Option<Entity>,
    ) -> Result<Entity> {
        self.phases.check(Act::ChangeEntities).map_err(cannot_spawn)?;
        let entity = self.storage.spawn(bundle.flatten(), reserved).map_err(cannot_spawn)?;
        self.meta.ids.note_birth(entity);
        if let Some(added) = self.hooked_in::<B>() {
            self.finish_insert(entity, added, ());
        }
        Ok(entity)
    }

    /// Drops what a change has overwritten, and runs the hooks of what it has added. Each happens
    /// even if the other panics.
    #[inline(never)]
    pub(crate) fn finish_insert<T>(&mut self, entity: Entity, added: Components, overwritten: T) {
        let mut panic = HeldPanic::default();
        panic.catch(|| drop(overwritten));
        self.run_add_hooks(entity, added, Cause::Add, &mut panic);
        panic.resume();
        self.finish_call();
    }

    /// Whether the handle reaches an entity.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.storage.slots().is_alive(entity)
    }

    /// As [`is_alive`](Self::is_alive), with the reason if it is not.
    #[inline]
    pub fn ensure_alive(&self, entity: Entity) -> Result<()> {
        if self.is_alive(entity) { Ok(()) } else { Err(self.lookup().explain_absence(entity)) }
    }

    /// Whether an entity is alive, not here yet, or dead.
    pub fn state(&self, entity: Entity) -> EntityState {
        if self.is_alive(entity) {
            return EntityState::Alive;
        }
        let is_awaited = self.storage.slots().absence(entity) == Absence::Reserved
            || self.lookup().may_yet_live(entity);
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
        self.lookup().name(entity)
    }

    /// An entity as messages name it: `entity "orc" (3v1)`, or `entity 3v1`. It never fails.
    pub fn describe(&self, entity: Entity) -> String {
        self.lookup().describe(entity)
    }

    /// Names an entity. Errors quote the name, also after its death. Names need not be unique.
    pub fn set_name(&mut self, entity: Entity, name: impl Into<String>) -> Result<()> {
        let name = name.into();
        self.ensure_may_change(entity).map_err(|error| error.context("cannot set a name"))?;
        self.meta.names.set(entity, name.into());
        self.change_log.touch(entity);
        Ok(())
    }

    /// Takes an entity's name away.
    pub fn remove_name(&mut self, entity: Entity) -> Result<Option<String>> {
        self.ensure_may_change(entity).map_err(|error| error.context("cannot remove a name"))?;
        self.change_log.touch(entity);
        Ok(self.meta.names.take(entity).map(String::from))
    }
}

#[cold]
pub(crate) fn cannot_spawn(error: Error) -> Error {
    error.context("cannot spawn")
}
