//! Giving replicas their parts, and giving them again when what they refer to arrives.
//!
//! A handle needs no such care, since it comes alive by itself. But a parent or a link can only be
//! a living entity, and a reference to a component only an instance that is here. So a value with
//! any of those is kept, and applied again whenever one of its targets arrives.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use undangle::dynamic::{AnyRef, ComponentId, Site};
use undangle::reflect::Value;
use undangle::{Entity, ErrorKind, Relation, Result, World};

use super::replicas::Replicas;
use crate::errors::malformed;
use crate::schema::{Part, Schema};
use crate::wire::{
    Content, Id, InstanceName, PartNumber, Reader, ReceivedShapes, RefDecoder, Shape, decode,
};

/// One part of one replica.
pub(super) type Place = (Id, PartNumber);

/// A replica, or with a number one of its components.
type Target = (Id, Option<PartNumber>);

fn places_of(id: Id) -> RangeInclusive<Place> {
    (id, PartNumber::MIN)..=(id, PartNumber::MAX)
}

struct ReceivedPart {
    /// The server's number for the instance.
    instance: u32,
    retained: Option<Box<RetainedValue>>,
}

struct RetainedValue {
    bytes: Vec<u8>,
    targets: Vec<Target>,
}

/// What gives the server's bytes their meaning.
#[derive(Clone, Copy)]
pub(super) struct MessageContext<'a> {
    pub(super) schema: &'a Schema,
    pub(super) replicas: &'a Replicas,
}

#[derive(Default)]
pub(super) struct Parts {
    pub(super) shapes: ReceivedShapes,
    received: BTreeMap<Place, ReceivedPart>,
    /// Each target of each retained value.
    waiting: BTreeSet<(Target, Place)>,
    /// The targets that have come since the last [`apply_pending`](Self::apply_pending).
    arrived: BTreeSet<Target>,
    /// Parents that would make a cycle until the rest of a change of the hierarchy has come.
    blocked: BTreeSet<Place>,
}

impl Parts {
    /// Returns the server's number for the instance that a replica has.
    pub(super) fn instance(&self, place: Place) -> Option<u32> {
        self.received.get(&place).map(|received| received.instance)
    }

    pub(super) fn note_arrival(&mut self, id: Id) {
        self.arrived.insert((id, None));
    }

    /// Decodes a value, and lists what it mentions.
    pub(super) fn decode(
        &self,
        world: &World,
        context: MessageContext<'_>,
        content: Content,
        reader: &mut Reader<'_>,
    ) -> Result<(Value, Vec<Target>)> {
        let mut refs = IntroducedRefs { world, context, parts: self, targets: Vec::new() };
        Ok((decode(reader, content, &mut refs)?, refs.targets))
    }

    pub(super) fn set(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        place @ (id, number): Place,
        reader: &mut Reader<'_>,
    ) -> Result<()> {
        let (part, instance) = (context.schema.part(number)?, reader.number()?);
        let start = reader.rest();
        let (data, mut targets) = self.decode(world, context, Content::Part, reader)?;
        let Some(entity) = context.replicas.living(world, id)? else { return Ok(()) };

        let former = self.release(place);
        if let Part::Component(component) = part {
            targets.retain(|(_, component)| component.is_some());
            if former != Some(instance) || !world.has_dynamic(entity, component) {
                // References to the former instance must end here as they have on the server.
                remove_component(world, entity, component)?;
                self.arrived.insert((id, Some(number)));
            }
        }
        self.waiting.extend(targets.iter().map(|&target| (target, place)));
        let bytes = &start[..start.len() - reader.rest().len()];
        let retained =
            (!targets.is_empty()).then(|| Box::new(RetainedValue { bytes: bytes.into(), targets }));
        self.received.insert(place, ReceivedPart { instance, retained });
        self.apply(world, context, place, Some(data))
    }

    pub(super) fn unset(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        place: Place,
    ) -> Result<()> {
        self.release(place);
        self.apply(world, context, place, None)
    }

    /// Forgets what a part held, and gives the number of its instance.
    fn release(&mut self, place: Place) -> Option<u32> {
        let ReceivedPart { instance, retained } = self.received.remove(&place)?;
        for &target in retained.iter().flat_map(|retained| &retained.targets) {
            self.waiting.remove(&(target, place));
        }
        Some(instance)
    }

    pub(super) fn release_all(&mut self, id: Id) {
        while let Some((&place, _)) = self.received.range(places_of(id)).next() {
            self.release(place);
        }
    }

    /// Applies again the values whose targets have arrived.
    pub(super) fn apply_pending(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
    ) -> Result<()> {
        let mut due = std::mem::take(&mut self.blocked);
        for target in std::mem::take(&mut self.arrived) {
            let holders = (target, (Id::MIN, 0))..=(target, (Id::MAX, PartNumber::MAX));
            due.extend(self.waiting.range(holders).map(|&(_, place)| place));
        }
        for place in due {
            let Some(retained) = self.received.get(&place).and_then(|it| it.retained.as_ref())
            else {
                continue;
            };
            // It fails if it names an id that has been forgotten. Then a newer value is on its way.
            if let Ok((data, _)) =
                self.decode(world, context, Content::Part, &mut Reader::new(&retained.bytes))
            {
                self.apply(world, context, place, Some(data))?;
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        world: &mut World,
        MessageContext { schema, replicas }: MessageContext<'_>,
        place @ (id, number): Place,
        data: Option<Value>,
    ) -> Result<()> {
        let part = schema.part(number)?;
        let Some(entity) = replicas.living(world, id)? else { return Ok(()) };
        let outcome = match (part, data) {
            (Part::Component(component), Some(data)) => {
                world.import_component(entity, component, &data)
            }
            (Part::Component(component), None) => remove_component(world, entity, component),
            (Part::Name, Some(Value::Text(name))) => world.set_name(entity, name),
            (Part::Name, None) => world.remove_name(entity).map(drop),
            (Part::Parent, Some(Value::Entity(parent))) if world.is_alive(parent) => {
                world.set_parent(entity, parent)
            }
            (Part::Parent, Some(Value::Entity(_)) | None) => world.set_parent(entity, None),
            (Part::Links(relation), Some(Value::List(targets))) => {
                set_links(world, replicas, entity, relation, &targets)
            }
            (Part::Links(relation), None) => set_links(world, replicas, entity, relation, &[]),
            _ => Err(malformed("a value is of the wrong kind")),
        };
        match outcome {
            Err(error) if error.kind() == ErrorKind::Cycle => {
                self.blocked.insert(place);
                world.set_parent(entity, None)
            }
            outcome => outcome.map_err(|error| {
                let (what, whose) = (schema.describe(world, number), world.describe(entity));
                error.context(format_args!("cannot receive {what} of {whose}"))
            }),
        }
    }
}

fn remove_component(world: &mut World, entity: Entity, component: ComponentId) -> Result<()> {
    world.remove_dynamic(entity, component, Site::caller()).map(drop)
}

/// Keeps the server's order, and the links that the game has made to its own entities.
fn set_links(
    world: &mut World,
    replicas: &Replicas,
    source: Entity,
    relation: Relation,
    targets: &[Value],
) -> Result<()> {
    let mut wanted = Vec::new();
    for target in targets {
        let &Value::Entity(target) = target else { return Err(malformed("a link has no target")) };
        wanted.extend(world.is_alive(target).then_some(target));
    }
    let present: Vec<_> =
        world.links(source, relation)?.filter(|&target| replicas.contains(target)).collect();
    let unchanged = present.iter().zip(&wanted).take_while(|(a, b)| a == b).count();
    for &target in &present[unchanged..] {
        world.unlink(source, relation, target)?;
    }
    wanted[unchanged..].iter().try_for_each(|&target| world.link(source, relation, target))
}

/// Lets the server name only what it has introduced, and so never one of the client's own entities.
struct IntroducedRefs<'a> {
    world: &'a World,
    context: MessageContext<'a>,
    parts: &'a Parts,
    targets: Vec<Target>,
}

impl RefDecoder for IntroducedRefs<'_> {
    fn entity(&mut self, id: Id) -> Result<Entity> {
        self.targets.push((id, None));
        self.context.replicas.entity(id)
    }

    fn instance(&mut self, InstanceName { id, part, number }: InstanceName) -> Result<AnyRef> {
        let MessageContext { schema, replicas } = self.context;
        let (entity, component) = (replicas.entity(id)?, schema.component(part)?);
        self.targets.push((id, Some(part)));
        let is_here = number.is_some() && self.parts.instance((id, part)) == number;
        let named = self.world.instance(entity, component).filter(|_| is_here);
        Ok(named.unwrap_or_else(|| self.world.ended_instance(entity, component)))
    }

    fn shape(&self, number: usize) -> Option<Shape> {
        self.parts.shapes.get(number)
    }
}
