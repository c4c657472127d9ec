//! Running a client's inputs ahead of the server, and correcting what comes out otherwise there.
//!
//! After each input the client takes a snapshot of the entities that it predicts. When the server tells
//! what that input has really led to, the two are compared. If they differ, those entities go back to the
//! server's state and the later inputs run again. The rest of the world is left alone.

use std::collections::{BTreeSet, VecDeque};

use undangle::reflect::Value;
use undangle::{Entity, EntityMap, Result};

use super::apply::MessageContext;
use super::session::FrameApplier;
use crate::Replicated;
use crate::errors::malformed;
use crate::inputs::{Input, Occasion};
use crate::schema::Part;
use crate::wire::{Id, Presence};

/// Each living entity that is predicted, with its parts in the order of their numbers.
type PredictedState = EntityMap<Vec<Option<Value>>>;

/// An input that the server has yet to answer.
struct Pending {
    data: Value,
    /// Its data as that crosses.
    bytes: Vec<u8>,
    outcome: PredictedState,
}

#[derive(Default)]
pub(super) struct Prediction {
    /// How many inputs the server has answered.
    answered: u64,
    /// What was predicted for the last of those.
    expected: PredictedState,
    /// The later ones, in order.
    pending: VecDeque<Pending>,
    /// The replicas that are no longer predicted, and are yet to become as the server has them.
    released: BTreeSet<Id>,
    pub(super) corrections: u64,
}

impl Prediction {
    pub(super) fn pending_count(&self) -> usize {
        self.pending.len()
    }

    pub(super) fn next_number(&self) -> u64 {
        self.answered + self.pending.len() as u64 + 1
    }

    /// Lists the encoded inputs that have had no answer, the latest first.
    pub(super) fn unanswered(&self) -> impl Iterator<Item = &[u8]> {
        self.pending.iter().rev().map(|pending| &pending.bytes[..])
    }
}

/// # Predicting
impl FrameApplier<'_> {
    /// Runs a new input.
    pub(super) fn predict(&mut self, data: Value, bytes: Vec<u8>) {
        let outcome =
            self.run_input(self.session.prediction.next_number(), &data, Occasion::Prediction);
        self.session.prediction.pending.push_back(Pending { data, bytes, outcome });
    }

    fn run_input(&mut self, number: u64, data: &Value, occasion: Occasion) -> PredictedState {
        if let (Some(client), Some(event)) = (self.session.entity, &self.schema.protocol.input) {
            let input = Input { client, number, occasion };
            input.run(self.world, &event.name, data, &mut self.session.spawns);
        }
        self.note_unpredicted_losses();
        self.state_of_world()
    }

    /// Asks again for the replicas that have ended, but not for predicted ones. If the server still has
    /// those, a correction brings them back.
    fn note_unpredicted_losses(&mut self) {
        for entity in self.local_changes.untagged.drain() {
            let id = self.replicas.id_of(entity);
            if !id.is_some_and(|id| self.session.parts.predicted.contains(&id)) {
                self.lose(entity);
            }
        }
    }

    fn state_of_world(&self) -> PredictedState {
        let confirmed =
            self.session.parts.predicted.iter().filter_map(|&id| self.replicas.entity(id).ok());
        let entities = confirmed.chain(self.session.spawns.values().copied());
        let export =
            |entity, part: Part| part.export(self.world, entity).ok().flatten().map(|it| it.1);
        let living = entities.filter(|&entity| self.world.is_alive(entity));
        living.map(|entity| (entity, self.parts_by(|_, part| export(entity, part)))).collect()
    }

    fn state_of_server(&self) -> PredictedState {
        let (parts, context) = (&self.session.parts, self.context());
        let read = |id| self.parts_by(|number, _| parts.latest(self.world, context, (id, number)));
        parts
            .predicted
            .iter()
            .filter_map(|&id| Some((self.replicas.entity(id).ok()?, read(id))))
            .collect()
    }

    /// Reads each part of an entity. Of its ties, only those to the server's living entities count.
    fn parts_by(&self, read: impl Fn(usize, Part) -> Option<Value>) -> Vec<Option<Value>> {
        let counts = |target: &Value| matches!(*target, Value::Entity(it) if self.is_servers(it));
        let parts =
            self.schema.entity_parts().filter_map(|it| Some((it, self.schema.part(it).ok()?)));
        Vec::from_iter(parts.map(|(number, part)| match (part, read(number, part)?) {
            (Part::Parent, parent) => Some(parent).filter(counts),
            (Part::Links(_), Value::List(mut targets)) => {
                targets.retain(counts);
                (!targets.is_empty()).then_some(Value::List(targets))
            }
            (_, data) => Some(data),
        }))
    }

    /// Says whether an entity is alive, and is a replica or a predicted spawn.
    fn is_servers(&self, entity: Entity) -> bool {
        let is_spawn = || self.session.spawns.values().any(|&it| it == entity);
        self.world.is_alive(entity) && (self.replicas.contains(entity) || is_spawn())
    }
}

/// # Reconciling
impl FrameApplier<'_> {
    /// Takes the server's word that these entities are as they were after so many inputs.
    pub(super) fn take_outcome(&mut self, inputs: u64, ids: Vec<Id>) -> Result<()> {
        let (prediction, parts) = (&mut self.session.prediction, &mut self.session.parts);
        if !(prediction.answered..prediction.next_number()).contains(&inputs) {
            return Err(malformed("it answers an input that was not sent"));
        }
        let count = (inputs - prediction.answered) as usize;
        if let Some(last) = prediction.pending.drain(..count).next_back() {
            prediction.expected = last.outcome;
        }
        prediction.answered = inputs;

        let predicted = BTreeSet::from_iter(ids.into_iter().filter(|&id| parts.has(id)));
        prediction.released.extend(parts.predicted.difference(&predicted));
        prediction.released.retain(|id| !predicted.contains(id));
        (parts.predicted, parts.needs_check) = (predicted, true);
        Ok(())
    }

    /// Corrects the predicted entities, if the server's news differs from what was expected.
    pub(super) fn reconcile(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.session.parts.needs_check) {
            return Ok(());
        }
        self.note_losses();
        self.settle_former_predictions()?;
        let is_forced = std::mem::take(&mut self.session.parts.needs_correction);
        if is_forced || !are_equal(&self.state_of_server(), &self.session.prediction.expected) {
            self.go_back()?;
            self.replay();
        }
        Ok(())
    }

    /// Ends the spawns that the server has not confirmed, and hands the entities that it has released back
    /// to it.
    fn settle_former_predictions(&mut self) -> Result<()> {
        let answered = self.session.prediction.answered;
        let refused = self.session.spawns.extract_if(.., |name, _| name.input <= answered);
        for (_, entity) in refused.collect::<Vec<_>>() {
            self.replicas.detach_dependants(self.world, self.schema, entity)?;
            self.world.forget_replica(entity)?;
        }
        for id in std::mem::take(&mut self.session.prediction.released) {
            match self.replicas.entity(id) {
                Ok(entity) if !self.world.has::<Replicated>(entity) => self.lose(entity),
                Ok(_) if self.session.parts.has(id) => self.apply_latest(id)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes the predicted entities as the server has last sent them.
    fn go_back(&mut self) -> Result<()> {
        // These have not been spawned yet. Each is loaded again if its input spawns it again.
        for &entity in self.session.spawns.values() {
            self.replicas.detach_dependants(self.world, self.schema, entity)?;
            self.world.unload_replica(entity)?;
        }
        let ids = Vec::from_iter(self.session.parts.predicted.iter().copied());
        for &id in &ids {
            if self.replicas.living(self.world, id)?.is_none() {
                self.replicas.set_presence(self.world, self.schema, id, Presence::Alive)?;
                self.session.parts.note_return(id);
            }
        }
        for &id in &ids {
            self.apply_latest(id)?;
        }
        let context = MessageContext { schema: self.schema, replicas: self.replicas };
        self.session.parts.apply_pending(self.world, context)?;
        for id in ids {
            let entity = self.replicas.entity(id)?;
            if !self.world.has::<Replicated>(entity) {
                // This fails if a hook has despawned it, which the next snapshot shows.
                _ = self.world.insert_one(entity, Replicated);
            }
        }
        self.session.prediction.expected = self.state_of_server();
        self.note_unpredicted_losses();
        Ok(())
    }

    fn replay(&mut self) {
        let prediction = &mut self.session.prediction;
        prediction.corrections += u64::from(prediction.next_number() > 1);
        let (first, mut pending) =
            (prediction.answered + 1, std::mem::take(&mut prediction.pending));
        for (number, input) in (first..).zip(&mut pending) {
            input.outcome = self.run_input(number, &input.data, Occasion::Replay);
        }
        self.session.prediction.pending = pending;
    }
}

fn are_equal(a: &PredictedState, b: &PredictedState) -> bool {
    a.len() == b.len() && a.iter().all(|(entity, parts)| b.get(entity) == Some(parts))
}
