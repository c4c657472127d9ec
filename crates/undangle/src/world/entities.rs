//! Spawning and naming entities, and asking what state one is in.

use undangle_storage::{Absence, Bundle, Entity, Error, HeldPanic, Result, Spawned, or_panic};

use super::{Content, Spawnable, World};
use crate::callbacks::{Cause, Components};
use crate::phase::Act;

/// Whether an entity can be reached; see [`World::state`], which has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntityState {
    /// The entity is here.
    Alive,
    /// The entity is known but not here now: its level is unloaded, it is a replica that has not
    /// come or a chosen id that has only been [referred to](crate::World::refer), or its
    /// [`Commands`](crate::Commands) still wait.
    Unloaded,
    /// The entity has been despawned, or belongs to another world.
    Dead,
}

/// # Entities
impl World {
    /// Makes an entity from a tuple of components, or from anything else that is [`Spawnable`].
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    /// struct Hostile;
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Health(10), Hostile));
    /// let cow = world.spawn((Health(4),)); // One component needs the comma.
    /// assert!(world.has::<Hostile>(orc) && !world.has::<Hostile>(cow));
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

    /// Makes an entity, or returns an error where [`spawn`](Self::spawn) would panic.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Sword(u32);
    ///
    /// let mut world = World::new();
    /// assert!(world.try_spawn((Sword(3),)).is_ok());
    /// assert!(world.try_spawn((Sword(3), Sword(5))).is_err());
    /// assert_eq!(world.len(), 1);
    /// ```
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
    /// # use undangle::prelude::*;
    /// struct Position(f32);
    /// struct Velocity(f32);
    ///
    /// let mut world = World::new();
    /// world.reserve::<(Position, Velocity)>(1000)?; // While the level loads.
    /// for _ in 0..1000 {
    ///     world.spawn((Position(0.0), Velocity(9.0)));
    /// }
    /// assert_eq!(world.len(), 1000);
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

    /// Says whether the handle reaches an entity.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let orc = world.spawn(());
    /// assert!(world.is_alive(orc));
    ///
    /// world.despawn(orc)?;
    /// world.spawn(()); // The old handle does not reach this one.
    /// assert!(!world.is_alive(orc));
    /// assert!(world.ensure_alive(orc).unwrap_err().reason().contains("was despawned at"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.storage.slots().is_alive(entity)
    }

    /// Fails unless the entity is alive, and says why it is not.
    /// [`is_alive`](Self::is_alive) has an example.
    #[inline]
    pub fn ensure_alive(&self, entity: Entity) -> Result<()> {
        if self.is_alive(entity) { Ok(()) } else { Err(self.lookup().explain_absence(entity)) }
    }

    /// Says whether an entity is alive, not here yet, or dead.
    ///
    /// ```
    /// # use undangle::{prelude::*, EntityState};
    /// # let mut world = World::new();
    /// let boss = world.refer("boss")?;
    /// assert_eq!(world.state(boss), EntityState::Unloaded);
    /// world.spawn_as("boss", ())?;
    /// assert_eq!(world.state(boss), EntityState::Alive);
    /// world.despawn(boss)?;
    /// assert_eq!(world.state(boss), EntityState::Dead);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn state(&self, entity: Entity) -> EntityState {
        if self.is_alive(entity) {
            return EntityState::Alive;
        }
        let is_awaited = self.storage.slots().absence(entity) == Absence::Reserved
            || self.lookup().may_yet_live(entity);
        if is_awaited { EntityState::Unloaded } else { EntityState::Dead }
    }

    /// Returns the number of living entities. [`clear`](Self::clear) has an example.
    pub fn len(&self) -> usize {
        self.storage.slots().living()
    }

    /// Says whether no entity is alive. [`clear`](Self::clear) has an example.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns an entity's name, if it has one. [`set_name`](Self::set_name) has an example.
    #[inline]
    pub fn name(&self, entity: Entity) -> Result<Option<&str>> {
        self.lookup().name(entity)
    }

    /// Describes an entity as messages do: `entity "orc" (3v1)`, or `entity 3v1`. It never fails.
    /// [`set_name`](Self::set_name) has an example.
    pub fn describe(&self, entity: Entity) -> String {
        self.lookup().describe(entity)
    }

    /// Names an entity. Errors quote the name, also after its death. Names need not be unique.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let orc = world.spawn(());
    /// world.set_name(orc, "Grub")?;
    /// assert_eq!(world.name(orc)?, Some("Grub"));
    /// assert_eq!(world.describe(orc), format!(r#"entity "Grub" ({orc})"#));
    ///
    /// assert_eq!(world.remove_name(orc)?.as_deref(), Some("Grub"));
    /// assert_eq!(world.name(orc)?, None);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn set_name(&mut self, entity: Entity, name: impl Into<String>) -> Result<()> {
        let name = name.into();
        self.ensure_may_change(entity).map_err(|error| error.context("cannot set a name"))?;
        self.meta.names.set(entity, name.into());
        self.change_log.touch(entity);
        Ok(())
    }

    /// Takes an entity's name away. [`set_name`](Self::set_name) has an example.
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
