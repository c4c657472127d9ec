//! The scripts as the world knows them: an extension that it informs, saves and shows to tools.

use std::sync::Arc;

use undangle::dynamic::{AnyRef, ComponentId, Extension};
use undangle::inspect::{Viewable, Viewer};
use undangle::save::{Incoming, Prepared, SavedExtension, Saver};
use undangle::{Entity, Result, World};

use super::{handles, instances, persist};
use crate::state::{Anchor, Vm};

/// Follows the world's changes at once, whoever makes them, so that no script sees a gone instance.
pub(super) struct ScriptExtension(pub(super) Arc<Vm>);

impl Extension for ScriptExtension {
    fn key_added(&self, entity: Entity, component: ComponentId, number: u32, key: u32) {
        let instance = AnyRef::keyed(entity, component, number);
        self.0.access(|stack| instances::begin(stack, instance, Anchor::from_key(key)));
    }

    fn key_released(&self, _: Entity, _: ComponentId, key: u32) {
        self.0.access(|stack| instances::end(stack, Anchor::from_key(key)));
    }

    fn key_shelved(&self, _: Entity, component: ComponentId, key: u32) -> u32 {
        self.0.access(|stack| instances::unload(stack, component, Anchor::from_key(key)))
    }

    fn entity_died(&self, entity: Entity) {
        self.0.access(|stack| handles::release(stack, entity));
    }
}

impl Viewable for ScriptExtension {
    fn viewer(&self) -> Box<dyn Viewer + '_> {
        Box::new(persist::Exporter::new(&self.0))
    }
}

impl SavedExtension for ScriptExtension {
    fn name(&self) -> &str {
        "lua"
    }

    fn field_names(&self, world: &World, id: ComponentId) -> Result<Vec<Arc<str>>> {
        self.0.access(|stack| Ok(stack.bindings().script_components.get(world, id)?.fields.clone()))
    }

    fn saver(&self) -> Box<dyn Saver + '_> {
        Box::new(persist::Exporter::new(&self.0))
    }

    fn prepare(&self, world: &World, incoming: Incoming<'_>) -> Result<Prepared> {
        persist::prepare(&self.0, world, incoming)
    }
}
