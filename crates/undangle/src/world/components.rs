//! Adding, reading and removing components whose types are known at compile time.

use undangle_storage::{
    Bundle, Component, ComponentId, Descriptor, Entity, HeldPanic, Result, Site,
};

use super::{Content, Spawnable, World};
use crate::callbacks::{Cause, Components};
use crate::history::Removal;
use crate::metadata::cannot;
use crate::phase::Act;

/// # Components
impl World {
    /// Adds a tuple of components. One that is there already is overwritten, and a
    /// [`Ref`](crate::Ref) to it goes on working.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    /// struct Burning;
    /// struct Slowed;
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Health(10),));
    /// world.insert(orc, (Burning, Slowed))?;
    /// world.insert_one(orc, Health(4))?;
    /// assert!(world.has::<Burning>(orc) && world.has::<Slowed>(orc));
    /// assert_eq!(world.get::<Health>(orc)?.0, 4);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn insert<B: Spawnable>(&mut self, entity: Entity, bundle: B) -> Result<()> {
        bundle.into_content().insert(self, entity)
    }

    #[inline]
    pub(super) fn insert_bundle<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<()> {
        let cannot = |error| cannot("insert", B::TYPES, error);
        self.ensure_may_gain(entity).map_err(cannot)?;
        let added = self.hooked_in::<B>().map(|hooked| self.lacking(entity, &hooked));
        let overwritten = self.storage.insert(entity, bundle.flatten()).map_err(cannot)?;
        let overwritten =
            overwritten.ok_or_else(|| cannot(self.lookup().explain_absence(entity)))?;
        if let Some(added) = added {
            self.finish_insert(entity, added, overwritten);
        }
        Ok(())
    }

    /// Those of `components` that an entity does not have.
    #[inline(never)]
    pub(crate) fn lacking(&self, entity: Entity, components: &[ComponentId]) -> Components {
        components.iter().copied().filter(|&id| !self.has_dynamic(entity, id)).collect()
    }

    /// Adds or overwrites one component, as [`insert`](Self::insert) does a tuple.
    /// [`insert`](Self::insert) has an example.
    #[inline]
    pub fn insert_one<T: Component>(&mut self, entity: Entity, component: T) -> Result<()> {
        self.insert(entity, (component,))
    }

    /// Takes a tuple of components off an entity: all of them or, if one is missing, none. It also
    /// fails if a remove hook despawns the entity.
    ///
    /// ```
    /// # let mut world = undangle::World::new();
    /// let entity = world.spawn((1_u8, 2_u16, 3_u32));
    /// assert!(world.remove::<(u8, bool)>(entity).is_err());
    /// assert_eq!(world.remove::<(u8, u32)>(entity)?, (1, 3));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B> {
        self.remove_at(entity, Site::caller())
    }

    /// Takes one component off an entity and returns it, as [`remove`](Self::remove) does a tuple.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Key(u32);
    ///
    /// let mut world = World::new();
    /// let (guard, thief) = (world.spawn((Key(7),)), world.spawn(()));
    /// let key = world.remove_one::<Key>(guard)?;
    /// world.insert_one(thief, key)?;
    /// assert!(world.has::<Key>(thief) && !world.has::<Key>(guard));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn remove_one<T: Component>(&mut self, entity: Entity) -> Result<T> {
        self.remove::<(T,)>(entity).map(|(component,)| component)
    }

    /// As [`remove`](Self::remove), on behalf of `site`.
    #[inline(always)]
    pub(crate) fn remove_at<B: Bundle>(&mut self, entity: Entity, site: Site) -> Result<B> {
        self.phases
            .check(Act::ChangeEntities)
            .map_err(|error| cannot("remove", B::TYPES, error))?;
        match self.hooked_in::<B>() {
            Some(removed) => self.remove_with_hooks(entity, removed, site),
            None => self.take_bundle(entity, site),
        }
    }

    #[inline(always)]
    fn take_bundle<B: Bundle>(&mut self, entity: Entity, site: Site) -> Result<B> {
        let (tick, removals) = (self.tick(), &mut self.meta.history.current.removals);
        let remember =
            |component, epoch| removals.push(Removal { entity, component, epoch, tick, site });
        let bundle = self
            .storage
            .remove(entity, remember)
            .map_err(|error| cannot("remove", B::TYPES, error))?;
        bundle
            .map(B::unflatten)
            .ok_or_else(|| self.lookup().cannot_reach("remove", entity, B::TYPES))
    }

    /// Notes the end of an entity's instance of a component, for errors to quote and as a change.
    pub(crate) fn remember_removal(&mut self, entity: Entity, component: ComponentId, site: Site) {
        let (epoch, tick) = (self.epoch(entity, component), self.tick());
        self.meta.history.current.removals.push(Removal { entity, component, epoch, tick, site });
        self.storage.note_removed(component, entity);
    }

    /// Runs the remove hooks, and takes the bundle. It goes even if a hook panics, since the other
    /// hooks have been told that it does.
    #[inline(never)]
    fn remove_with_hooks<B: Bundle>(
        &mut self,
        entity: Entity,
        removed: Components,
        site: Site,
    ) -> Result<B> {
        if !self.lacking(entity, &removed).is_empty() {
            return Err(self.lookup().cannot_reach("remove", entity, B::TYPES));
        }
        let mut panic = HeldPanic::default();
        let told = self.run_remove_hooks(entity, removed, Cause::Remove, &mut panic);
        let told = told.map_err(|error| cannot("remove", B::TYPES, error));
        let bundle = told.and_then(|()| self.take_bundle(entity, site));
        panic.resume();
        self.finish_call();
        bundle
    }

    /// The epoch of the instance that an entity has, or last had.
    #[inline(always)]
    pub(crate) fn epoch(&self, entity: Entity, component: ComponentId) -> u32 {
        self.storage.store(component).map_or(0, |store| store.epoch(entity))
    }

    /// Borrows a component, or says why it cannot.
    ///
    /// ```
    /// # use undangle::{prelude::*, ErrorKind};
    /// struct Health(u32);
    /// struct Mana(u32);
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Health(10),));
    /// world.get_mut::<Health>(orc)?.0 -= 3;
    /// assert_eq!(world.get::<Health>(orc)?.0, 7);
    /// assert!(world.get::<Mana>(orc).is_err_and(|error| error.kind() == ErrorKind::Missing));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T> {
        self.try_get(entity)
            .ok_or_else(|| self.lookup().cannot_reach("get", entity, &[Descriptor::of::<T>()]))
    }

    /// Borrows a component mutably, or says why it cannot. [`get`](Self::get) has an example.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<&mut T> {
        // Looked up twice, since a borrow that may be returned would bar building the error.
        self.get::<T>(entity)?;
        Ok(self.try_get_mut(entity).expect("found just above"))
    }

    /// Borrows a component if it can, without the cost of [`get`](Self::get)'s error. Use it where
    /// a miss is normal.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Shield(u32);
    ///
    /// let mut world = World::new();
    /// let (knight, peasant) = (world.spawn((Shield(5),)), world.spawn(()));
    /// for target in [knight, peasant] {
    ///     if let Some(shield) = world.try_get_mut::<Shield>(target) {
    ///         shield.0 -= 1;
    ///     }
    /// }
    /// assert_eq!(world.try_get::<Shield>(knight).map(|shield| shield.0), Some(4));
    /// ```
    #[inline]
    pub fn try_get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.storage.get(entity)
    }

    /// Borrows a component mutably if it can, without the cost of an error.
    /// [`try_get`](Self::try_get) has an example.
    #[inline]
    pub fn try_get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        self.storage.get_mut(entity)
    }

    /// Says whether the entity is alive and has a `T`.
    /// [`remove_one`](Self::remove_one) has an example.
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.lookup().has(entity, Descriptor::of::<T>())
    }

    /// Keeps `T` outside the archetypes, so that adding and removing it moves no other component.
    /// Loops that mention it then go entity by entity. Call this before any entity has a `T`.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Selected;
    ///
    /// let mut world = World::new();
    /// world.make_sparse::<Selected>()?;
    /// let archer = world.spawn(("archer",));
    /// world.insert_one(archer, Selected)?; // Its other components stay where they are.
    /// assert_eq!(world.query::<Entity>().with::<Selected>().single()?, archer);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn make_sparse<T: Component>(&mut self) -> Result<()> {
        self.phases
            .check(Act::ChangeStorage)
            .map_err(|error| error.context("cannot make it sparse"))?;
        self.storage.make_sparse(Descriptor::of::<T>())
    }
}
