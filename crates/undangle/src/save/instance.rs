//! References to instances of any component, Rust's or an extension's.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::entity::AnyRef;
use crate::storage::{ComponentId, GONE, TypeInfo};
use crate::{Entity, Error, ErrorKind, Result, World};

/// A reference to one instance of a component of any kind, which may have gone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub(super) entity: Entity,
    pub(super) epoch: u32,
    pub(super) of: Of,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Of {
    Rust(RustType),
    Keyed(ComponentId),
    /// Known by name alone. If `is_kept`, the world has the instance among its strangers.
    Unknown {
        name: Arc<str>,
        is_kept: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) struct RustType(pub(super) &'static TypeInfo);

/// The type of a stale reference whose own is not known. It passes for any `Ref<T>`.
pub(crate) enum UnknownComponent {}

impl Instance {
    /// An instance of an extension's component, as
    /// [`key_added`](crate::dynamic::Extension::key_added) has described it.
    pub fn keyed(entity: Entity, component: ComponentId, number: u32) -> Self {
        Self { entity, epoch: number, of: Of::Keyed(component) }
    }

    /// The entity that has, or had, it.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// Tells it from the entity's other instances of this component.
    pub fn number(&self) -> u32 {
        self.epoch
    }

    /// The component, if an extension has defined it.
    pub fn keyed_component(&self) -> Option<ComponentId> {
        match self.of {
            Of::Keyed(component) => Some(component),
            _ => None,
        }
    }

    /// The reference, if the component is a Rust type.
    pub fn rust_reference(&self) -> Option<AnyRef> {
        let Of::Rust(RustType(info)) = self.of else { return None };
        Some(AnyRef::new(self.entity, self.epoch, info))
    }

    pub(super) fn for_rust(&self) -> AnyRef {
        let info = match self.of {
            Of::Rust(RustType(info)) => info,
            Of::Keyed(_) => TypeInfo::of::<crate::storage::Key>(),
            Of::Unknown { .. } => TypeInfo::of::<UnknownComponent>(),
        };
        AnyRef::new(self.entity, self.epoch, info)
    }
}

impl From<AnyRef> for Instance {
    fn from(AnyRef { entity, epoch, info, .. }: AnyRef) -> Self {
        Self { entity, epoch, of: Of::Rust(RustType(info)) }
    }
}

impl PartialEq for RustType {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for RustType {}

impl Hash for RustType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

impl std::fmt::Debug for RustType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self.0, f)
    }
}

/// # Instances of any component
impl World {
    /// A reference to an entity's instance of a component, Rust's or an extension's, if it has one.
    pub fn instance(&self, entity: Entity, component: ComponentId) -> Option<Instance> {
        let store =
            self.storage.store(component).filter(|_| self.has_dynamic(entity, component))?;
        let is_distinct = store.holds_keys || store.can_be_referenced(entity);
        let epoch = if is_distinct { store.epoch(entity) } else { GONE };
        Some(Instance { epoch, ..self.ended_instance(entity, component) })
    }

    /// A reference to a component of this entity that is stale for good.
    pub fn ended_instance(&self, entity: Entity, component: ComponentId) -> Instance {
        let of = match self.storage.store(component) {
            Some(store) if !store.holds_keys => Of::Rust(RustType(store.info)),
            _ => Of::Keyed(component),
        };
        Instance { entity, epoch: GONE, of }
    }

    /// The component that a reference is to, if this world knows it.
    pub fn component_of_instance(&self, instance: &Instance) -> Option<ComponentId> {
        match instance.of {
            Of::Keyed(component) => Some(component),
            Of::Rust(RustType(info)) => self.storage.store_of(info.id).map(|store| store.id),
            Of::Unknown { .. } => None,
        }
    }

    /// Whether a reference still reaches its instance.
    pub fn has_instance(&self, instance: &Instance) -> bool {
        self.component_of_instance(instance).is_some_and(|id| {
            self.has_dynamic(instance.entity, id)
                && self.epoch(instance.entity, id) == instance.epoch
        })
    }

    /// As [`has_instance`](Self::has_instance), with the reason if it does not.
    pub fn ensure_instance(&self, instance: &Instance) -> Result<()> {
        match self.component_of_instance(instance) {
            _ if self.has_instance(instance) => Ok(()),
            Some(id) => Err(self.explain_removal(instance.entity, id, instance.epoch)),
            None => Err(Error::new(ErrorKind::Stale, "this program does not know the component")),
        }
    }
}
