//! The scripts as the world knows them: an extension that it informs, saves and shows to tools.

use std::sync::Arc;

use undangle::dynamic::{AnyRef, ComponentId, Extension};
use undangle::inspect::{Viewable, Viewer};
use undangle::reflect::Value;
use undangle::save::{
    ExtensionSnapshot, Incoming, Notes, Prepared, Purpose, SavedExtension, Saver, Undo,
};
use undangle::{Entity, Payload, Result, Token, World};

use super::callback::ScriptPayload;
use super::persist::{Exporter, Goal, ScriptViewer, Snapshot};
use super::{handles, instances, persist, system};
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
        Box::new(ScriptViewer::new(&self.0))
    }
}

impl SavedExtension for ScriptExtension {
    fn name(&self) -> &str {
        "lua"
    }

    fn field_names(&self, world: &World, id: ComponentId) -> Result<Vec<Arc<str>>> {
        self.0.access(|stack| {
            Ok(stack.bindings().script_components.get(world, id)?.field_names().to_vec())
        })
    }

    fn saver(&self, purpose: Purpose) -> Box<dyn Saver + '_> {
        let goal = match purpose {
            Purpose::Prefab => Goal::Prefab,
            Purpose::Checksum => Goal::Checksum,
            Purpose::Exchange => Goal::Exchange,
            _ => Goal::Save,
        };
        Box::new(ScriptSaver(&self.0, Exporter::new(goal)))
    }

    fn get_ready(&self, world: &mut World, code: &Value) -> Result<Option<Undo>> {
        persist::get_ready(&self.0, world, code).map(Some)
    }

    fn prepare(&self, world: &World, incoming: Incoming<'_>) -> Result<Prepared> {
        persist::prepare(&self.0, world, incoming)
    }

    fn snapshot(
        &self,
        world: &World,
        instances: &[(AnyRef, u32)],
        payloads: &[Arc<dyn Payload>],
    ) -> Result<Box<dyn ExtensionSnapshot>> {
        Ok(Box::new(self.0.access(|stack| {
            system::follow_world(stack, world);
            Snapshot::take(stack, world, instances, payloads)
        })))
    }
}

struct ScriptSaver<'a>(&'a Vm, Exporter);

impl Saver for ScriptSaver<'_> {
    fn state(&mut self, world: &World) -> Result<Value> {
        self.0.access(|stack| {
            system::follow_world(stack, world);
            self.1.state(stack, world)
        })
    }

    fn component(&mut self, world: &World, component: ComponentId, key: u32) -> Result<Value> {
        self.0.access(|stack| self.1.instance(stack, world, component, Anchor::from_key(key)))
    }

    fn payload(&mut self, _: &World, payload: &dyn Payload) -> Option<Result<Value>> {
        self.0.access(|stack| {
            ScriptPayload::push_own(stack, payload).map(|data| self.1.value(stack, data))
        })
    }

    fn number_callbacks(&mut self, numbers: &mut dyn Iterator<Item = (Token, u32)>) {
        self.1.callbacks.extend(numbers);
    }

    fn table(&mut self, world: &World, id: u64) -> Result<Value> {
        self.0.access(|stack| self.1.record(stack, world, id as usize))
    }

    fn notes(&mut self, world: &World) -> Result<Notes> {
        self.0.access(|stack| self.1.notes(stack, world))
    }
}
