//! Spawning, inserting and removing components that are chosen at run time.

use std::fmt;

use undangle_storage::{
    Component, ComponentId, Descriptor, Entity, Error, ErrorKind, HeldPanic, Key, Owned, Part,
    Parts, Result, Row, Site, Uid, ValueMut,
};

use super::entities::cannot_spawn;
use super::extensions::Keys;
use super::{ExtensionId, World};
use crate::callbacks::{Cause, Components};
use crate::phase::Act;

/// Components gathered at run time, to be spawned or inserted together or not at all.
/// [`World::define_component`] has an example.
#[derive(Default)]
pub struct DynamicBundle {
    parts: Vec<(ComponentId, Part)>,
    /// The extension that says that each key is theirs to give.
    claims: Claims,
    /// The name, parent, level and id, if any is given. They are boxed, since most bundles have
    /// none, and a small bundle is quicker to hand on.
    settings: Option<Box<Settings>>,
}

/// What an entity is given beside its components.
#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) name: Option<String>,
    parent: Option<Entity>,
    level: Option<String>,
    uid: Option<Uid>,
}

impl Settings {
    const NONE: &Self = &Self { name: None, parent: None, level: None, uid: None };
}

impl DynamicBundle {
    /// An empty bundle.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an instance of a component that `owner` has defined.
    #[inline]
    pub fn add_key(&mut self, owner: ExtensionId, component: ComponentId, key: u32) {
        self.claims.push((owner, component));
        self.add(component, Part::Key(Key(key)));
    }

    /// Adds a value of the component's own type: a boxed Rust value, or an [`Owned`].
    #[inline]
    pub fn add_value(&mut self, component: ComponentId, value: impl Into<Owned>) {
        self.add(component, Part::Value(value.into()));
    }

    #[inline(always)]
    fn add(&mut self, component: ComponentId, part: Part) {
        const USUAL_LEN: usize = 8;
        if self.parts.capacity() == 0 {
            self.parts = Vec::with_capacity(USUAL_LEN);
        }
        self.parts.push((component, part));
    }

    /// Names the entity as well.
    pub fn set_name(&mut self, name: impl Into<String>) {
        self.settings.get_or_insert_default().name = Some(name.into());
    }

    /// Gives the entity a parent as well, before any hook runs.
    pub fn set_parent(&mut self, parent: Entity) {
        self.settings.get_or_insert_default().parent = Some(parent);
    }

    /// Puts the entity in a level as well. With a parent, it must be the parent's.
    pub fn set_level(&mut self, level: impl Into<String>) {
        self.settings.get_or_insert_default().level = Some(level.into());
    }

    /// Has the entity spawned under a chosen id, as [`World::spawn_as`] does.
    pub fn set_uid(&mut self, uid: impl Into<Uid>) {
        self.settings.get_or_insert_default().uid = Some(uid.into());
    }

    /// The chosen id, if one has been set.
    #[inline]
    pub fn uid(&self) -> Option<Uid> {
        self.settings.as_ref()?.uid
    }
}

impl fmt::Debug for DynamicBundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.parts.iter().map(|(id, _)| id)).finish()
    }
}

type Claims = Vec<(ExtensionId, ComponentId)>;

/// A [`DynamicBundle`] that fits one world.
pub(crate) struct CheckedBundle {
    pub(crate) parts: Parts,
    pub(crate) settings: Option<Box<Settings>>,
}

impl CheckedBundle {
    /// Only the components and the name.
    pub(crate) fn without_place(self) -> Self {
        let only_name = |all: Box<Settings>| Settings { name: all.name, ..Settings::default() };
        Self { settings: self.settings.map(only_name).map(Box::new), ..self }
    }

    #[inline]
    fn settings(&self) -> &Settings {
        self.settings.as_deref().unwrap_or(Settings::NONE)
    }

    pub(crate) fn ensure_no_uid(&self) -> Result<()> {
        if self.settings().uid.is_some() {
            return Err(Error::invalid("an id is given only at a spawn"));
        }
        Ok(())
    }
}

/// # Components chosen at run time
impl World {
    /// Returns the id of a Rust type in this world. [`register`](Self::register) has an example.
    pub fn component_id<T: Component>(&mut self) -> ComponentId {
        self.storage.register(Descriptor::of::<T>())
    }

    /// Returns a component's name as scripts know it or, for a type without `Reflect`, as Rust
    /// does. [`components_of`](Self::components_of) has an example.
    pub fn component_name(&self, component: ComponentId) -> String {
        self.lookup().component_name(component)
    }

    /// Returns the components of an entity, or none if it is not alive.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Flying;
    ///
    /// let mut world = World::new();
    /// let bat = world.spawn((Flying,));
    /// let names = Vec::from_iter(world.components_of(bat).map(|id| world.component_name(id)));
    /// assert_eq!(names, ["Flying"]);
    ///
    /// let flying = world.component_id::<Flying>();
    /// assert!(world.has_dynamic(bat, flying));
    /// ```
    pub fn components_of(&self, entity: Entity) -> impl Iterator<Item = ComponentId> {
        self.storage.components_of(entity)
    }

    /// Finds an entity once for several lookups, if it is alive.
    /// [`foreign_component_id`](Self::foreign_component_id) has an example.
    #[inline]
    pub fn row(&self, entity: Entity) -> Option<Row<'_>> {
        self.storage.row(entity)
    }

    /// An entity's value of any component, to change. [`Row::value`] reads one. An extension's keys
    /// are not lent.
    #[inline]
    pub fn value_mut(&mut self, entity: Entity, component: ComponentId) -> Option<ValueMut<'_>> {
        self.storage.store(component).filter(|store| !store.holds_keys())?;
        self.storage.value_mut(entity, component)
    }

    /// Works like [`has`](Self::has), by id. [`components_of`](Self::components_of) has an example.
    #[inline]
    pub fn has_dynamic(&self, entity: Entity, component: ComponentId) -> bool {
        self.storage.has(entity, component)
    }

    /// Works like [`try_spawn`](Self::try_spawn). If it fails, the keys are still the caller's.
    /// [`define_component`](Self::define_component) has an example.
    #[inline]
    pub fn spawn_dynamic(&mut self, bundle: DynamicBundle) -> Result<Entity> {
        self.spawn_parts(bundle, None)
    }

    /// The same under a reserved handle, if one is given. The bundle then has no id.
    #[inline]
    pub(super) fn spawn_parts(
        &mut self,
        bundle: DynamicBundle,
        reserved: Option<Entity>,
    ) -> Result<Entity> {
        self.phases.check(Act::ChangeEntities).map_err(cannot_spawn)?;
        let bundle = self.check_bundle(bundle).map_err(cannot_spawn)?;
        let Settings { parent, ref level, uid, .. } = *bundle.settings();
        if let Some(parent) = parent {
            self.ensure_not_leaving(parent).map_err(cannot_spawn)?;
        }
        if let Some(level) = level {
            self.ensure_may_join(parent, Some(level)).map_err(cannot_spawn)?;
        }
        let CheckedBundle { parts, settings } = bundle;
        let (mut keys, mut hooked) = (Keys::new(), Components::new());
        parts.keys().for_each(|key| keys.push(key));
        if !self.callbacks.hooks.are_unused() {
            hooked.extend(parts.components());
        }
        let entity = match uid {
            Some(uid) => self.revive(uid).inspect(|&it| _ = self.storage.insert_parts(it, parts)),
            None => self
                .storage
                .spawn_parts(parts, reserved)
                .inspect(|&it| self.meta.ids.note_birth(it)),
        };
        let entity = entity.map_err(cannot_spawn)?;
        self.complete(entity, settings, &keys);
        if !hooked.is_empty() {
            self.finish_insert(entity, hooked, ());
        }
        Ok(entity)
    }

    /// As [`insert`](Self::insert). An instance keeps one key for life, so a key cannot overwrite
    /// another: change what the existing key stands for. If it fails, the keys are still the
    /// caller's.
    pub fn insert_dynamic(&mut self, entity: Entity, bundle: DynamicBundle) -> Result<()> {
        let cannot = |error: Error| error.context("cannot insert");
        let bundle = self.check_bundle(bundle).map_err(cannot)?;
        bundle.ensure_no_uid().and_then(|()| self.ensure_may_gain(entity)).map_err(cannot)?;
        self.ensure_may_place(entity, &bundle).map_err(cannot)?;
        if let Some((taken, _)) = bundle.parts.keys().find(|&(id, _)| self.has_dynamic(entity, id))
        {
            let (who, what) = (self.describe(entity), self.component_name(taken));
            let reason = format_args!("{who} has a {what} already");
            return Err(cannot(Error::new(ErrorKind::Duplicate, reason).about(entity)));
        }
        let added = bundle.parts.components().filter(|&id| !self.has_dynamic(entity, id)).collect();
        let overwritten = self.insert_checked(entity, bundle);
        self.finish_insert(entity, added, overwritten);
        Ok(())
    }

    /// Fails if `entity` is dying or not alive, or may not have the bundle's parent or level.
    pub(crate) fn ensure_may_place(&self, entity: Entity, bundle: &CheckedBundle) -> Result<()> {
        let Settings { parent, ref level, .. } = *bundle.settings();
        if parent.is_none() && level.is_none() {
            return self.ensure_not_dying(entity);
        }
        self.ensure_may_adopt(entity, parent)?;
        match level.as_deref() {
            Some(level) => self.ensure_may_join(parent.or(self.parent(entity)?), Some(level)),
            None => Ok(()),
        }
    }

    /// Inserts a bundle with no checks and no hooks, and returns the values that it overwrites.
    pub(crate) fn insert_checked(&mut self, living: Entity, bundle: CheckedBundle) -> Vec<Owned> {
        let keys: Keys = bundle.parts.keys().collect();
        let overwritten = self.storage.insert_parts(living, bundle.parts);
        self.complete(living, bundle.settings, &keys);
        overwritten.unwrap_or_default()
    }

    /// As [`insert_checked`](Self::insert_checked), for one value that fits its component.
    pub(crate) fn insert_part(
        &mut self,
        living: Entity,
        component: ComponentId,
        part: Part,
    ) -> Vec<Owned> {
        let bundle = DynamicBundle { parts: vec![(component, part)], ..DynamicBundle::new() };
        let bundle = self.check_bundle(bundle).expect("the value fits");
        self.insert_checked(living, bundle)
    }

    /// Removes a component on behalf of `site`, and says whether it was there, and not on its way
    /// out already.
    pub fn remove_dynamic(
        &mut self,
        entity: Entity,
        component: ComponentId,
        site: Site,
    ) -> Result<bool> {
        self.ensure_may_change(entity).map_err(|error| error.context("cannot remove"))?;
        if !self.has_dynamic(entity, component) || self.is_leaving(entity, component) {
            return Ok(false);
        }
        let mut panic = HeldPanic::default();
        let told = self.run_remove_hooks(entity, [component][..].into(), Cause::Remove, &mut panic);
        if let Some(value) = told.ok().and_then(|()| self.storage.remove_part(entity, component)) {
            self.remember_removal(entity, component, site);
            match value {
                Part::Key(Key(key)) => self.release_keys(entity, [(component, key)], &mut panic),
                Part::Value(value) => {
                    panic.catch(|| drop(value));
                }
            }
        }
        panic.resume();
        self.finish_call();
        Ok(true)
    }

    /// Checks that a bundle fits this world.
    #[inline(always)]
    pub(crate) fn check_bundle(&self, bundle: DynamicBundle) -> Result<CheckedBundle> {
        let DynamicBundle { parts, claims, settings } = bundle;
        let parts = self.storage.check_parts(parts, |id| self.component_name(id))?;
        if let Some(&(_, id)) = claims.iter().find(|&&(owner, id)| !self.is_owner(owner, id)) {
            return Err(Error::invalid(format_args!(
                "{} is another extension's",
                self.component_name(id)
            )));
        }
        Ok(CheckedBundle { parts, settings })
    }

    /// Applies the settings and announces the keys, which hooks must find in place.
    #[inline]
    fn complete(&mut self, entity: Entity, settings: Option<Box<Settings>>, keys: &Keys) {
        if let Some(settings) = settings {
            self.apply_settings(entity, *settings);
        }
        for &(component, key) in keys {
            self.tell_of_key(entity, component, key);
        }
    }

    fn apply_settings(&mut self, entity: Entity, Settings { name, parent, level, .. }: Settings) {
        if parent.is_some() {
            self.reparent(entity, parent);
        }
        if let Some(level) = level {
            self.join_level(entity, Some(&level));
        }
        if let Some(name) = name {
            self.meta.names.set(entity, name.into());
            self.change_log.touch(entity);
        }
    }
}
