//! The extensions' share of a snapshot.

use std::sync::Arc;

use undangle_storage::{AnyRef, GONE, Result};

use super::{ExtensionSnapshot, PreparedScripts};
use crate::world::{Payload, World};

/// The state of each extension at one moment.
pub(in crate::save) struct ScriptSnapshots {
    shares: Vec<Share>,
    payloads: Vec<Arc<dyn Payload>>,
}

struct Share {
    snapshot: Box<dyn ExtensionSnapshot>,
    /// The instances that it has, with the keys that they had.
    instances: Vec<(AnyRef, u32)>,
}

impl ScriptSnapshots {
    /// Has each extension copy its state, with these payloads. The values of unloaded entities are
    /// no instances, so they match none that the world has; they are left out unless it is
    /// `with_unloaded`.
    pub(in crate::save) fn take(
        world: &World,
        payloads: Vec<Arc<dyn Payload>>,
        with_unloaded: bool,
    ) -> Result<Self> {
        let mut all = Vec::new();
        for (entity, component, key) in world.all_keys() {
            let is_alive = world.is_alive(entity);
            if (is_alive || with_unloaded) && world.treatment(component).is_saved() {
                let epoch = if is_alive { world.epoch(entity, component) } else { GONE };
                all.push((AnyRef::keyed(entity, component, epoch), key));
            }
        }
        let mut shares = Vec::new();
        for extension in &world.saves().extensions {
            let instances: Vec<_> =
                all.extract_if(.., |&mut (it, _)| extension.owns(world, it)).collect();
            shares.push(Share {
                snapshot: extension.saved.snapshot(world, &instances, &payloads)?,
                instances,
            });
        }
        Ok(Self { shares, payloads })
    }

    /// Has each extension do all that can fail.
    pub(in crate::save) fn prepare(&self, world: &World) -> Result<PreparedScripts> {
        let mut prepared = PreparedScripts::default();
        for Share { snapshot, instances } in &self.shares {
            prepared.accept(
                snapshot.prepare(world, instances)?,
                instances.iter().map(|&(it, _)| it),
                0,
            )?;
        }
        prepared.payloads.clone_from(&self.payloads);
        Ok(prepared)
    }
}
