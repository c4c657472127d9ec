//! Encoding a client's events and inputs for the server.

use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::{Entity, EntityState, Result, World};

use super::apply::MessageContext;
use super::parts::Parts;
use crate::errors::{invalid, over_limit};
use crate::wire::{Id, InstanceName, NO_ENTITY, RefEncoder, encode_event};

/// Names things as the server does.
pub(super) struct EventEncoder<'a> {
    pub(super) world: &'a World,
    pub(super) context: MessageContext<'a>,
    pub(super) parts: &'a Parts,
}

impl EventEncoder<'_> {
    /// Encodes the data that is to follow a message of `header` bytes.
    pub(super) fn encode(&mut self, header: usize, data: &Value) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        encode_event(data, self, &mut bytes)?;
        let (len, limit) = (header + bytes.len(), self.context.schema.protocol.limits.event_bytes);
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
