//! Handing each extension its share of what is to be installed.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use undangle_reflect::Value;
use undangle_storage::{AnyRef, ComponentId, Entity, Error, HeldPanic, Result};

use super::{
    Commit, Incoming, IncomingCallback, Notes, Prepared, Registered, SavedPayload, Settle,
    name_of_code,
};
use crate::callbacks::Token;
use crate::save::state::{SavedCallback, SavedTrigger};
use crate::save::unknown::UnknownPayload;
use crate::save::{Remedy, RestoreReport};
use crate::world::{Payload, RestoredData, World};

/// All the values of a save that may be an extension's.
#[derive(Default)]
pub(in crate::save) struct ScriptValues {
    /// The instances of the extensions' components.
    pub(in crate::save) instances: Vec<(AnyRef, Value)>,
    /// Each extension's state, under its name. With `None` all stay as they are.
    pub(in crate::save) states: Option<BTreeMap<String, Value>>,
    pub(in crate::save) notes: BTreeMap<String, Value>,
    pub(in crate::save) payloads: Vec<SavedPayload>,
    /// Each with the token that is to name it.
    pub(in crate::save) callbacks: Vec<(Token, SavedCallback)>,
}

/// The same, as the extensions have built them. If the installation is called off, this is dropped.
#[derive(Default)]
pub(in crate::save) struct PreparedScripts {
    /// Each instance, with the key that it is to have.
    pub(in crate::save) keys: Vec<(Entity, ComponentId, u32)>,
    pub(in crate::save) payloads: Vec<Arc<dyn Payload>>,
    pub(in crate::save) report: RestoreReport,
    commits: Vec<Commit>,
    settlements: Vec<Settle>,
}

impl ScriptValues {
    /// Has each extension do all that can fail.
    pub(in crate::save) fn prepare(
        mut self,
        world: &World,
        tables: &[Value],
        remedies: &[Remedy],
    ) -> Result<PreparedScripts> {
        let mut prepared = PreparedScripts::default();
        let extensions = &world.saves().extensions;
        let mut shares = vec![(Vec::new(), Vec::new()); extensions.len()];
        for (position, payload) in std::mem::take(&mut self.payloads).into_iter().enumerate() {
            prepared.payloads.push(match payload {
                SavedPayload::Original(payload) => payload,
                SavedPayload::Copy(name, value) if name.is_empty() => Arc::new(RestoredData(value)),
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
            let share = Incoming {
                payloads,
                tables,
                remedies,
                ..self.share_of(world, extension, &positions)
            };
            let built = prepared.add(world, extension, share)?;
            positions
                .into_iter()
                .zip(built)
                .for_each(|(position, it)| prepared.payloads[position] = it);
        }
        prepared.settlements.push(self.cancel_handlers(remedies));
        Ok(prepared)
    }

    /// Ends the callbacks whose handler a migration has cancelled, whichever language made them.
    fn cancel_handlers(&self, remedies: &[Remedy]) -> Settle {
        let is_cancelled = |handler: &str| {
            remedies.iter().any(|remedy| matches!(remedy, Remedy::Cancel(name) if name == handler))
        };
        let cancelled =
            self.callbacks.iter().filter(|(_, it)| it.handler.as_deref().is_some_and(is_cancelled));
        let tokens = Vec::from_iter(cancelled.map(|&(token, _)| token));
        Box::new(move |world| tokens.into_iter().for_each(|token| world.discard(token)))
    }

    /// Takes what is an extension's, whose payloads have these positions among all.
    fn share_of(
        &mut self,
        world: &World,
        extension: &Registered,
        positions: &[usize],
    ) -> Incoming<'static> {
        let own_positions: FxHashMap<usize, usize> = positions.iter().copied().zip(0..).collect();
        let own = |number: Option<u32>| own_positions.get(&(number? as usize)).copied();
        let callback = |(token, it): &(Token, SavedCallback)| IncomingCallback {
            token: *token,
            is_task: matches!(it.trigger, SavedTrigger::Task),
            handler: it.handler.clone(),
            script: own(it.script),
            data: own(it.data),
        };
        let mut note = |name: &str| self.notes.remove(name).unwrap_or_default();
        Incoming {
            notes: Notes {
                code: note(&name_of_code(&extension.name)),
                values: note(&extension.name),
            },
            state: self
                .states
                .as_mut()
                .map(|states| states.remove(&extension.name).unwrap_or_default()),
            instances: self
                .instances
                .extract_if(.., |(it, _)| extension.owns(world, *it))
                .collect(),
            callbacks: self.callbacks.iter().map(callback).collect(),
            ..Incoming::default()
        }
    }
}

impl Registered {
    /// Whether an instance is of one of its components.
    pub(super) fn owns(&self, world: &World, instance: AnyRef) -> bool {
        instance.keyed_component().and_then(|id| world.meta.registry.owner(id))
            == Some(self.position)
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
        let instances: Vec<AnyRef> = share.instances.iter().map(|&(it, _)| it).collect();
        let payload_count = share.payloads.len();
        self.accept(extension.saved.prepare(world, share)?, instances.into_iter(), payload_count)
    }

    /// Takes what an extension has prepared for these instances and so many payloads, and returns those.
    pub(super) fn accept(
        &mut self,
        prepared: Prepared,
        instances: impl ExactSizeIterator<Item = AnyRef>,
        payload_count: usize,
    ) -> Result<Vec<Arc<dyn Payload>>> {
        if (prepared.keys.len(), prepared.payloads.len()) != (instances.len(), payload_count) {
            return Err(Error::invalid("an extension has not prepared all that it was given"));
        }
        self.keys.extend(
            instances
                .zip(prepared.keys)
                .filter_map(|(it, key)| Some((it.entity(), it.keyed_component()?, key))),
        );
        self.report.dropped.extend(prepared.report.dropped);
        self.report.restarted.extend(prepared.report.restarted);
        self.commits.push(prepared.commit);
        self.settlements.extend(prepared.settle);
        Ok(prepared.payloads)
    }

    /// Has the extensions put the rest of their values in place, once they have been told of the keys.
    pub(in crate::save) fn commit(&mut self, world: &World, panic: &mut HeldPanic) {
        self.commits.drain(..).for_each(|commit| _ = panic.catch(|| commit(world)));
    }

    /// Has them finish, once all else is in place.
    pub(in crate::save) fn settle(self, world: &mut World, panic: &mut HeldPanic) {
        for settle in self.settlements {
            panic.catch(|| world.with_code(None, settle));
        }
    }
}
