//! A client that has joined, and what it may ask of the server.

use std::time::Duration;

use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::{Entity, Result, World};

use super::cache::Cache;
use super::input_queue::InputQueue;
use super::send_state::SendState;
use crate::errors::{malformed, over_limit};
use crate::inputs::{Input, Occasion};
use crate::protocol::ClientEvent;
use crate::schema::Schema;
use crate::wire::{Id, InstanceName, Reader, RefDecoder, Report, decode_event};
use crate::{ClientJoined, Limits, RemoteClient};

/// How many seconds' worth of events may come at once.
const BURST: f64 = 10.0;

pub(super) struct JoinedClient {
    pub(super) entity: Entity,
    pub(super) send_state: SendState,
    inputs: InputQueue,
    /// The events that it has sent, less those that the rate has allowed since.
    recent_events: f64,
}

impl JoinedClient {
    pub(super) fn new(world: &mut World, id: u64) -> Result<Self> {
        let (send_state, inputs) = Default::default();
        Ok(Self { entity: spawn(world, id)?, send_state, inputs, recent_events: 0.0 })
    }

    /// Gives it another entity, after a restore that lacks the one it had.
    pub(super) fn respawn(&mut self, world: &mut World, id: u64) -> Result<()> {
        self.entity = spawn(world, id)?;
        self.send_state.begin_again();
        Ok(())
    }

    /// Emits the inputs whose turn it is.
    pub(super) fn run_inputs(&mut self, world: &mut World, event: &str) {
        for (number, data) in self.inputs.take_due() {
            let input = Input { client: self.entity, number, occasion: Occasion::OnServer };
            input.run(world, event, &data, &mut self.send_state.predicted.spawns);
        }
    }

    pub(super) fn follow_prediction(&mut self, world: &World, schema: &Schema, cache: &Cache) {
        if let Some(relation) = schema.predicted_by {
            let linked = world.linked_by(self.entity, relation).into_iter().flatten();
            self.send_state.follow_prediction(
                cache,
                linked.chain([self.entity]),
                self.inputs.applied,
            );
        }
    }

    pub(super) fn advance_time(&mut self, cache: &Cache, elapsed: Duration, limits: &Limits) {
        self.send_state.advance_time(cache, elapsed);
        let allowed = elapsed.as_secs_f64() * f64::from(limits.events_per_second);
        self.recent_events = (self.recent_events - allowed).max(0.0);
    }

    pub(super) fn receive_event(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        event: usize,
        data: Reader<'_>,
    ) -> Result<()> {
        let protocol = &context.schema.protocol;
        let rate = protocol.limits.events_per_second;
        self.recent_events += 1.0;
        if self.recent_events > f64::from(rate) * BURST {
            return Err(over_limit(format_args!("it sent more than {rate} events a second")));
        }

        let event = protocol.client_events.get(event);
        let event = event.ok_or_else(|| malformed("it names an unknown event"))?;
        let value = self.read_data(world, context, event, data)?;
        // This fails if the game has despawned the client, or for a listener, which is reported.
        _ = world.emit_dynamic(self.entity, &event.name, &value);
        Ok(())
    }

    /// Queues an input, unless it has come before, or has overtaken one that the stream will bring.
    pub(super) fn receive_input(
        &mut self,
        world: &World,
        context: MessageContext<'_>,
        number: u64,
        data: Reader<'_>,
    ) -> Result<()> {
        let event = context.schema.protocol.input.as_ref();
        let event = event.ok_or_else(|| malformed("it has an input, which the protocol lacks"))?;
        let limit = context.schema.protocol.limits.event_bytes;
        if data.rest().len() > limit {
            return Err(over_limit(format_args!("an input may take at most {limit} bytes")));
        }
        if number != self.inputs.expected() {
            return Ok(());
        }
        self.inputs.push(self.read_data(world, context, event, data)?)
    }

    pub(super) fn receive_datagram(
        &mut self,
        world: &World,
        context: MessageContext<'_>,
        mut datagram: Reader<'_>,
    ) -> Result<()> {
        let report = Report::read(&mut datagram)?;
        self.send_state.take_report(context.cache, &report)?;
        let mut number = report.first_input;
        while !datagram.rest().is_empty() {
            self.receive_input(world, context, number, Reader::new(datagram.bytes()?))?;
            number = number.wrapping_add(1);
        }
        Ok(())
    }

    fn read_data(
        &self,
        world: &World,
        context: MessageContext<'_>,
        event: &ClientEvent,
        mut data: Reader<'_>,
    ) -> Result<Value> {
        decode_event(&mut data, &mut VisibleRefs { world, context, send_state: &self.send_state })
            .and_then(|value| data.finish().and((event.check)(world, &value)).map(|()| value))
            .map_err(|error| error.context(format_args!("the event {:?}", event.name)))
    }
}

fn spawn(world: &mut World, id: u64) -> Result<Entity> {
    let entity = world.try_spawn((RemoteClient { id },))?;
    // A listener's failure is the game's, and has been reported.
    _ = world.emit(entity, ClientJoined);
    Ok(entity)
}

/// What the server knows that gives a client's event its meaning.
#[derive(Clone, Copy)]
pub(super) struct MessageContext<'a> {
    pub(super) schema: &'a Schema,
    pub(super) cache: &'a Cache,
    /// A handle that is dead for good.
    pub(super) dead_entity: Entity,
}

/// Lets a client name only what it is shown. Any other entity arrives as a dead handle, and is no
/// offence, since it may have been hidden or despawned while the event was on its way.
struct VisibleRefs<'a> {
    world: &'a World,
    context: MessageContext<'a>,
    send_state: &'a SendState,
}

impl RefDecoder for VisibleRefs<'_> {
    fn entity(&mut self, id: Id) -> Result<Entity> {
        let MessageContext { cache, dead_entity, .. } = self.context;
        if !cache.has_given(id) {
            return Err(malformed("it names an entity that there has never been"));
        }
        // The world's own record has that dead handle too.
        let slot = cache.slot_with(id).filter(|&slot| self.send_state.shows(cache, slot));
        Ok(slot.map_or(dead_entity, |slot| cache[slot].entity))
    }

    fn instance(&mut self, InstanceName { id, part, number }: InstanceName) -> Result<AnyRef> {
        let (entity, component) = (self.entity(id)?, self.context.schema.component(part)?);
        let current = self.world.instance(entity, component);
        let named = current.filter(|instance| Some(instance.number()) == number);
        Ok(named.unwrap_or_else(|| self.world.ended_instance(entity, component)))
    }
}
