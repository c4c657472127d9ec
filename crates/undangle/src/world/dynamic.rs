//! Spawning, inserting and removing components that are chosen at run time.

use std::fmt;

use smallvec::SmallVec;

use super::ExtensionId;
use super::entities::cannot_spawn;
use crate::site::Site;
use crate::storage::{CheckedParts, ComponentId, Key, Part, TypeInfo};
use crate::unwind::HeldPanic;
use crate::{Component, Entity, Error, ErrorKind, Reflect, Result, World};

/// Components gathered at run time, to be spawned or inserted together or not at all.
#[derive(Default)]
pub struct DynamicBundle {
    parts: Vec<(ComponentId, Part)>,
    /// Who says that each key is theirs to give.
    claims: Claims,
    name: Option<String>,
    parent: Option<Entity>,
}

impl DynamicBundle {
    /// An empty bundle.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an instance of a component that `owner` has defined.
    pub fn add_key(&mut self, owner: ExtensionId, component: ComponentId, key: u32) {
        self.claims.push((owner, component));
        self.parts.push((component, Part::Key(Key(key))));
    }

    /// Adds a Rust value, which must be of the component's type.
    pub fn add_value(&mut self, component: ComponentId, value: Box<dyn Reflect>) {
        self.parts.push((component, Part::Boxed(value)));
    }

    /// Names the entity as well.
    pub fn set_name(&mut self, name: impl Into<String>) {
        self.name = Some(name.into());
    }

    /// Gives the entity a parent as well, before any hook runs.
    pub fn set_parent(&mut self, parent: Entity) {
        self.parent = Some(parent);
    }
}

impl fmt::Debug for DynamicBundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.parts.iter().map(|(id, _)| id)).finish()
    }
}

type Claims = SmallVec<[(ExtensionId, ComponentId); 4]>;
type Keys = SmallVec<[(ComponentId, u32); 8]>;

/// # Components chosen at run time
impl World {
    /// The id of a Rust type in this world.
    pub fn component_id<T: Component>(&mut self) -> ComponentId {
        self.storage.register(TypeInfo::of::<T>())
    }

    /// A component's name as scripts know it or, for a type without [`Reflect`], as Rust does.
    pub fn component_name(&self, component: ComponentId) -> String {
        let reflected = || self.registry.of_component(component).map(|ty| ty.name());
        match (self.extensions.name(component).or_else(reflected), self.storage.store(component)) {
            (Some(name), _) => name.to_owned(),
            (None, Some(store)) => store.info.to_string(),
            (None, None) => "component of another world".to_owned(),
        }
    }

    /// The components of an entity, or none if it is not alive.
    pub fn components_of(&self, entity: Entity) -> impl Iterator<Item = ComponentId> {
        self.storage.components_of(entity)
    }

    /// As [`has`](Self::has), by id.
    #[inline]
    pub fn has_dynamic(&self, entity: Entity, component: ComponentId) -> bool {
        self.storage.has(entity, component)
    }

    /// As [`try_spawn`](Self::try_spawn). If it fails, the keys are still the caller's.
    pub fn spawn_dynamic(&mut self, bundle: DynamicBundle) -> Result<Entity> {
        let DynamicBundle { parts, claims, name, parent } = bundle;
        let (parts, keys) = self.check(parts, &claims).map_err(cannot_spawn)?;
        parent.map_or(Ok(()), |parent| self.ensure_not_dying(parent)).map_err(cannot_spawn)?;
        let added = parts.components().collect();
        let entity = self.storage.spawn_parts(parts).map_err(cannot_spawn)?;
        self.settle(entity, keys, name, parent);
        self.welcome(entity, added, ());
        Ok(entity)
    }

    /// As [`insert`](Self::insert). An instance keeps one key for life, so a key cannot overwrite
    /// another: change what the existing key stands for. If it fails, the keys are still the
    /// caller's.
    pub fn insert_dynamic(&mut self, entity: Entity, bundle: DynamicBundle) -> Result<()> {
        let cannot = |error: Error| error.context("cannot insert");
        let DynamicBundle { parts, claims, name, parent } = bundle;
        let (parts, keys) = self.check(parts, &claims).map_err(cannot)?;
        self.ensure_may_adopt(entity, parent).map_err(cannot)?;
        if let Some(&(taken, _)) = keys.iter().find(|(id, _)| self.has_dynamic(entity, *id)) {
            let (who, what) = (self.describe(entity), self.component_name(taken));
            let reason = format_args!("{who} has a {what} already");
            return Err(cannot(Error::new(ErrorKind::Duplicate, reason).about(entity)));
        }
        let added = parts.components().filter(|&id| !self.has_dynamic(entity, id)).collect();
        let overwritten = self.storage.insert_parts(entity, parts);
        self.settle(entity, keys, name, parent);
        self.welcome(entity, added, overwritten);
        Ok(())
    }

    /// Removes a component on behalf of `site`, and says whether it was there, and not on its way
    /// out already.
    pub fn remove_dynamic(
        &mut self,
        entity: Entity,
        component: ComponentId,
        site: Site,
    ) -> Result<bool> {
        self.ensure_alive(entity).map_err(|error| error.context("cannot remove"))?;
        let mut panic = HeldPanic::default();
        if !self.has_dynamic(entity, component)
            || self.run_remove_hooks(entity, [component][..].into(), &mut panic).is_err()
        {
            return Ok(false);
        }
        if let Some(value) = self.storage.remove_part(entity, component) {
            self.remember_removal(entity, component, &site);
            match value.downcast_ref() {
                Some(&Key(key)) => self.release_key(entity, component, key),
                None => _ = panic.catch(|| drop(value)),
            }
        }
        panic.resume();
        Ok(true)
    }

    fn check(
        &self,
        parts: Vec<(ComponentId, Part)>,
        claims: &Claims,
    ) -> Result<(CheckedParts, Keys)> {
        let parts = self.storage.check_parts(parts, |id| self.component_name(id))?;
        if let Some(&(_, id)) =
            claims.iter().find(|&&(owner, id)| !self.extensions.is_owner(owner, id))
        {
            return Err(Error::invalid(format_args!(
                "{} is another extension's",
                self.component_name(id)
            )));
        }
        let keys = parts.iter().filter_map(|(id, part)| match part {
            Part::Key(key) => Some((*id, key.0)),
            Part::Boxed(_) => None,
        });
        let keys = keys.collect();
        Ok((parts, keys))
    }

    /// All that hooks must find in place.
    fn settle(&mut self, entity: Entity, keys: Keys, name: Option<String>, parent: Option<Entity>) {
        if parent.is_some() {
            self.reparent(entity, parent);
        }
        if let Some(name) = name {
            self.names.set(entity, name.into());
        }
        for (component, key) in keys {
            if let Some(owner) = self.extensions.owner(component) {
                owner.key_added(entity, component, self.epoch(entity, component), key);
            }
        }
    }
}
