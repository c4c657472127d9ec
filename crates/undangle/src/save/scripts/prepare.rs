//! Handing each extension its share of what is to be installed.

use std::sync::Arc;

use undangle_reflect::Value;
use undangle_storage::{AnyRef, ComponentId, Entity, Error, HeldPanic, Result};

use super::{Commit, Incoming, Registered, SavedPayload};
use crate::save::unknown::UnknownPayload;
use crate::world::{Payload, World};

/// All the values of a save or a snapshot that may be an extension's.
#[derive(Clone, Default)]
pub(in crate::save) struct ScriptValues {
    /// The instances of the extensions' components.
    pub(in crate::save) instances: Vec<(AnyRef, Value)>,
    /// Each extension's state, under its name. With `None` all stay as they are.
    pub(in crate::save) states: Option<Vec<(String, Value)>>,
    pub(in crate::save) payloads: Vec<SavedPayload>,
}

/// The same, as the extensions have built them. If the installation is called off, this is dropped.
#[derive(Default)]
pub(in crate::save) struct PreparedScripts {
    /// Each instance, with the key that it is to have.
    pub(in crate::save) keys: Vec<(Entity, ComponentId, u32)>,
    pub(in crate::save) payloads: Vec<Arc<dyn Payload>>,
    pub(in crate::save) dropped: Vec<String>,
    commits: Vec<Commit>,
}

impl ScriptValues {
    /// Has each extension do all that can fail.
    pub(in crate::save) fn prepare(
        mut self,
        world: &World,
        tables: &[Value],
    ) -> Result<PreparedScripts> {
        let mut prepared = PreparedScripts::default();
        let extensions = &world.saves().extensions;
        let mut shares = vec![(Vec::new(), Vec::new()); extensions.len()];
        for (position, payload) in std::mem::take(&mut self.payloads).into_iter().enumerate() {
            prepared.payloads.push(match payload {
                SavedPayload::Original(payload) => payload,
                SavedPayload::Copy(name, value) if name.is_empty() => Arc::new(value),
                SavedPayload::Copy(extension, value) => {
                    match extensions.iter().position(|it| it.name == extension) {
                        None => Arc::new(UnknownPayload { extension, value }),
                        Some(saver) => {
                            shares[saver].0.push(position);
                            shares[saver].1.push(value);
                            Arc::new(())
                        }
                    }
                }
            });
        }
        for (extension, (positions, payloads)) in extensions.iter().zip(shares) {
            let is_own = |(it, _): &mut (AnyRef, Value)| {
                it.keyed_component().and_then(|id| world.meta.registry.owner(id))
                    == Some(extension.position)
            };
            let state = self.states.as_mut().map(|states| {
                let own = states.iter_mut().find(|(name, _)| *name == extension.name);
                own.map(|(_, state)| std::mem::take(state)).unwrap_or_default()
            });
            let instances = self.instances.extract_if(.., is_own).collect();
            let built =
                prepared.add(world, extension, Incoming { state, instances, payloads, tables })?;
            positions
                .into_iter()
                .zip(built)
                .for_each(|(position, it)| prepared.payloads[position] = it);
        }
        Ok(prepared)
    }
}

impl PreparedScripts {
    /// Has one extension prepare its share, and returns its payloads.
    pub(in crate::save) fn add(
        &mut self,
        world: &World,
        extension: &Registered,
        share: Incoming<'_>,
    ) -> Result<Vec<Arc<dyn Payload>>> {
        let owners =
            share.instances.iter().filter_map(|(it, _)| Some((it.entity(), it.keyed_component()?)));
        let (owners, payload_count) = (owners.collect::<Vec<_>>(), share.payloads.len());
        let prepared = extension.saved.prepare(world, share)?;
        if (prepared.keys.len(), prepared.payloads.len()) != (owners.len(), payload_count) {
            return Err(Error::invalid("an extension has not prepared all that it was given"));
        }
        self.keys.extend(
            owners.into_iter().zip(prepared.keys).map(|((entity, id), key)| (entity, id, key)),
        );
        self.dropped.extend(prepared.dropped);
        self.commits.push(prepared.commit);
        Ok(prepared.payloads)
    }

    /// Has the extensions put the rest of their shares in place, once they have been told of the keys.
    pub(in crate::save) fn commit(self, world: &World, panic: &mut HeldPanic) {
        self.commits.into_iter().for_each(|commit| _ = panic.catch(|| commit(world)));
    }
}
