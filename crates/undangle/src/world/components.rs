//! Adding, reading and removing components whose types are known at compile time.

use std::any::TypeId;

use crate::entity::Removal;
use crate::lifetime::Components;
use crate::site::Site;
use crate::storage::{BundleId, ComponentId, Toggle, TypeInfo};
use crate::unwind::HeldPanic;
use crate::{Bundle, Cause, ChangeMark, Component, Entity, Error, Result, World};

/// # Components
impl World {
    /// Adds a tuple of components. One that is there already is overwritten, and a
    /// [`Ref`](crate::Ref) to it goes on working.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, mut bundle: B) -> Result<()> {
        if !self.is_guarded()
            && let Some(toggle) = self.unhooked_toggle(entity)
        {
            let Err(refused) = toggle.insert(bundle) else { return Ok(()) };
            bundle = refused;
        }
        let cannot = |error| cannot("insert", B::TYPES, error);
        let id = self.storage.bundle_id::<B>().map_err(cannot)?;
        self.ensure_may_gain(entity).map_err(cannot)?;
        let is_hooked = self.has_hooks(|world| world.storage.bundle_components(id));
        let added = is_hooked.then(|| self.lacking(entity, self.storage.bundle_components(id)));
        let overwritten = self.storage.insert(entity, id, bundle);
        let overwritten = overwritten.ok_or_else(|| cannot(self.explain_absence(entity)))?;
        if let Some(added) = added {
            self.welcome(entity, added, overwritten);
        }
        Ok(())
    }

    /// The short way for one sparse component, if that has no hooks.
    #[inline(always)]
    fn unhooked_toggle<B: Bundle>(&mut self, entity: Entity) -> Option<Toggle<'_, B>> {
        let toggle = self.storage.toggle(entity)?;
        (!self.lifetimes.has_hooks_on(toggle.component())).then_some(toggle)
    }

    #[inline(never)]
    pub(super) fn lacking(&self, entity: Entity, components: &[ComponentId]) -> Components {
        components.iter().copied().filter(|&id| !self.has_dynamic(entity, id)).collect()
    }

    /// As [`insert`](Self::insert), for one component.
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

    /// As [`remove`](Self::remove), for one component.
    #[inline]
    #[track_caller]
    pub fn remove_one<T: Component>(&mut self, entity: Entity) -> Result<T> {
        self.remove::<(T,)>(entity).map(|(component,)| component)
    }

    #[inline(always)]
    pub(super) fn remove_at<B: Bundle>(&mut self, entity: Entity, site: Site) -> Result<B> {
        if !self.is_frozen()
            && let Some(toggle) = self.unhooked_toggle(entity)
            && let component = toggle.component()
            && let Some((bundle, epoch)) = toggle.remove()
        {
            self.history.removals.push(Removal {
                entity,
                component,
                epoch,
                tick: self.tick(),
                site,
            });
            return Ok(bundle);
        }
        let cannot = |error| cannot("remove", B::TYPES, error);
        self.ensure_thawed().map_err(cannot)?;
        let id = self.storage.bundle_id::<B>().map_err(cannot)?;
        if self.has_hooks(|world| world.storage.bundle_components(id)) {
            return self.remove_with_hooks(entity, self.storage.bundle_components(id).into(), site);
        }
        self.take_bundle(entity, id, site)
    }

    /// The components go even if a hook panics, since the other hooks have been told that they do.
    #[inline(never)]
    fn remove_with_hooks<B: Bundle>(
        &mut self,
        entity: Entity,
        removed: Components,
        site: Site,
    ) -> Result<B> {
        if !self.lacking(entity, &removed).is_empty() {
            return Err(self.cannot_reach("remove", entity, B::TYPES));
        }
        let mut panic = HeldPanic::default();
        let told = self.run_remove_hooks(entity, removed, Cause::Remove, &mut panic);
        // A hook can do anything, even swap the world, so the bundle is looked up again.
        let id = told.and_then(|()| self.storage.bundle_id::<B>());
        let id = id.map_err(|error| cannot("remove", B::TYPES, error));
        let bundle = id.and_then(|id| self.take_bundle(entity, id, site));
        panic.resume();
        self.run_deferred();
        bundle
    }

    #[inline(always)]
    fn take_bundle<B: Bundle>(&mut self, entity: Entity, id: BundleId<B>, site: Site) -> Result<B> {
        let Some(bundle) = self.storage.remove(entity, id) else {
            return Err(self.cannot_reach("remove", entity, B::TYPES));
        };
        for position in 0..B::TYPES.len() {
            self.remember_removal(entity, self.storage.bundle_components(id)[position], site);
        }
        Ok(bundle)
    }

    #[inline(always)]
    pub(super) fn remember_removal(&mut self, entity: Entity, component: ComponentId, site: Site) {
        let (epoch, tick) = (self.epoch(entity, component), self.tick());
        self.history.removals.push(Removal { entity, component, epoch, tick, site });
        self.storage.note_changed(component, entity);
    }

    #[inline(always)]
    pub(crate) fn epoch(&self, entity: Entity, component: ComponentId) -> u32 {
        self.storage.store(component).map_or(0, |store| store.epoch(entity))
    }

    /// Borrows a component, or says why it cannot.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T> {
        self.try_get(entity).ok_or_else(|| self.cannot_reach("get", entity, &[TypeInfo::of::<T>()]))
    }

    /// Borrows a component mutably, or says why it cannot.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<&mut T> {
        // Looked up twice, since a borrow that may be returned would bar building the error.
        self.get::<T>(entity)?;
        Ok(self.try_get_mut(entity).expect("found just above"))
    }

    /// As [`get`](Self::get), without the cost of an error. Use it where a miss is normal.
    #[inline]
    pub fn try_get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.storage.get(entity, None)
    }

    /// As [`get_mut`](Self::get_mut), without the cost of an error.
    #[inline]
    pub fn try_get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        self.storage.get_mut(entity, None)
    }

    /// Whether the entity is alive and has a `T`.
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.has_type(entity, TypeId::of::<T>())
    }

    #[inline(always)]
    pub(crate) fn has_type(&self, entity: Entity, ty: TypeId) -> bool {
        self.storage.store_of(ty).is_some_and(|store| self.storage.has(entity, store.id))
    }

    /// Keeps `T` outside the archetypes, so that adding and removing it moves no other component.
    /// Loops that mention it then go entity by entity. Call this before any entity has a `T`.
    pub fn make_sparse<T: Component>(&mut self) -> Result<()> {
        self.storage.make_sparse(TypeInfo::of::<T>())
    }

    /// Starts tracking `T` now, ahead of the first [`changed`](crate::Query::changed) filter.
    pub fn track_changes<T: Component>(&mut self) {
        let id = self.component_id::<T>();
        if let Some(store) = self.storage.store(id) {
            self.storage.track(store);
        }
    }

    /// A mark for [`Query::since`](crate::Query::since): after every change so far, and before
    /// every later one.
    pub fn mark_changes(&mut self) -> ChangeMark {
        self.storage.mark_changes()
    }

    /// Why the entity does not have all of `types`.
    #[cold]
    pub(super) fn cannot_reach(&self, verb: &str, entity: Entity, types: &[&TypeInfo]) -> Error {
        let lacking = types.iter().find(|info| !self.has_type(entity, info.id));
        let lacking = lacking.map(ToString::to_string).unwrap_or_default();
        cannot(verb, types, self.explain_missing(entity, lacking))
    }
}

#[cold]
fn cannot(verb: &str, types: &[&TypeInfo], error: Error) -> Error {
    let names: Vec<String> = types.iter().map(ToString::to_string).collect();
    error.context(format_args!("cannot {verb} {}", names.join(", ")))
}
