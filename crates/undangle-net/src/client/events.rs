//! Encoding a client's events for the server.

use undangle::dynamic::AnyRef;
use undangle::{Entity, EntityState, Result, Scope, World};

use super::parts::{MessageContext, Parts};
use crate::errors::{invalid, over_limit};
use crate::recorder::RecordedEvent;
use crate::wire::{ClientMessage, Content, Id, InstanceName, NO_ENTITY, RefEncoder, encode};

/// Names things as the server does.
pub(super) struct EventEncoder<'a> {
    pub(super) world: &'a World,
    pub(super) context: MessageContext<'a>,
    pub(super) parts: &'a Parts,
}

impl EventEncoder<'_> {
    pub(super) fn request(
        &mut self,
        RecordedEvent { event, source, data }: RecordedEvent,
    ) -> Result<Vec<u8>> {
        if source != Scope::World {
            return Err(invalid("a client emits its events on the world, not on an entity"));
        }
        let mut bytes = ClientMessage::Event(event).to_bytes();
        encode(&data, Content::Event, self, &mut bytes)?;
        let (len, limit) = (bytes.len(), self.context.schema.protocol.limits.event_bytes);
        if len > limit {
            return Err(over_limit(format_args!("its {len} bytes are over the limit of {limit}")));
        }
        Ok(bytes)
    }
}

impl RefEncoder for EventEncoder<'_> {
    fn entity(&mut self, entity: Entity) -> Result<Id> {
        match (self.context.replicas.id_of(entity), self.world.state(entity)) {
            (Some(id), _) => Ok(id),
            (None, EntityState::Unloaded | EntityState::Dead) => Ok(NO_ENTITY),
            (None, EntityState::Alive) => {
                let own = self.world.describe(entity);
                Err(invalid(format_args!("{own} is the client's own, and unknown to the server")))
            }
        }
    }

    fn instance(&mut self, instance: AnyRef) -> Result<InstanceName> {
        let (schema, entity) = (self.context.schema, instance.entity());
        let (id, part) = (self.entity(entity)?, schema.number_of_instance(self.world, instance)?);
        let is_current = self.world.instance(entity, schema.component(part)?) == Some(instance);
        let number = self.parts.instance((id, part)).filter(|_| is_current);
        Ok(InstanceName { id, part, number })
    }
}
