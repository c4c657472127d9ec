//! A client that has joined, and what it may ask of the server.

use std::time::Duration;

use undangle::dynamic::AnyRef;
use undangle::{Entity, Result, World};

use super::cache::Cache;
use super::send_state::SendState;
use crate::errors::{malformed, over_limit};
use crate::schema::Schema;
use crate::wire::{Content, Id, InstanceName, Reader, RefDecoder, decode};
use crate::{ClientJoined, Limits, RemoteClient};

/// How many seconds' worth of events may come at once.
const BURST: f64 = 10.0;

pub(super) struct JoinedClient {
    pub(super) entity: Entity,
    pub(super) send_state: SendState,
    /// The events that it has sent, less those that the rate has allowed since.
    recent_events: f64,
}

impl JoinedClient {
    pub(super) fn new(world: &mut World, id: u64) -> Result<Self> {
        Ok(Self { entity: spawn(world, id)?, send_state: SendState::default(), recent_events: 0.0 })
    }

    /// Gives it another entity, after a restore that lacks the one it had.
    pub(super) fn respawn(&mut self, world: &mut World, id: u64) -> Result<()> {
        self.entity = spawn(world, id)?;
        self.send_state.begin_again();
        Ok(())
    }

    pub(super) fn advance_time(&mut self, elapsed: Duration, limits: &Limits) {
        let allowed = elapsed.as_secs_f64() * f64::from(limits.events_per_second);
        self.recent_events = (self.recent_events - allowed).max(0.0);
    }

    pub(super) fn receive_event(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        event: usize,
        mut data: Reader<'_>,
    ) -> Result<()> {
        let protocol = &context.schema.protocol;
        let rate = protocol.limits.events_per_second;
        self.recent_events += 1.0;
        if self.recent_events > f64::from(rate) * BURST {
            return Err(over_limit(format_args!("it sent more than {rate} events a second")));
        }

        let event = protocol.client_events.get(event);
        let event = event.ok_or_else(|| malformed("it names an unknown event"))?;
        let value = decode(
            &mut data,
            Content::Event,
            &mut VisibleRefs { world, context, send_state: &self.send_state },
        )
        .and_then(|value| data.finish().and((event.check)(world, &value)).map(|()| value))
        .map_err(|error| error.context(format_args!("the event {:?}", event.name)))?;
        // This fails if the game has despawned the client, or for a listener, which is reported.
        _ = world.emit_dynamic(self.entity, &event.name, &value);
        Ok(())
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
