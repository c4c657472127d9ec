//! A protocol, as one world understands it.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::dynamic::{AnyRef, ComponentId};
use undangle::reflect::Value;
use undangle::{
    Despawn, Entity, Error, ErrorKind, Event, LevelLoaded, LevelUnloading, NewGame, ObjectEdited,
    ObjectPlaced, OnTargetDeath, Relation, Reloaded, Restored, Result, World,
};

use crate::errors::{invalid, malformed};
use crate::recorder::define_as_code;
use crate::wire::{PartNumber, ProtocolEntry};
use crate::{ClientDisconnected, ClientDropped, ClientJoined, PREDICTED_BY, Protocol, Replicated};

/// Listeners trust these to mean what they say, so the other side may not emit them.
const RUNTIME_EVENTS: [&str; 11] = [
    Despawn::NAME,
    NewGame::NAME,
    Restored::NAME,
    Reloaded::NAME,
    LevelLoaded::NAME,
    LevelUnloading::NAME,
    ObjectPlaced::NAME,
    ObjectEdited::NAME,
    ClientJoined::NAME,
    ClientDropped::NAME,
    ClientDisconnected::NAME,
];

/// A piece of an entity, or of the world, that changes as one.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Name,
    Parent,
    Links(Relation),
    Component(ComponentId),
    Resource(ComponentId),
}

impl Part {
    /// Returns the number of the part's instance, and its value, if the entity has the part. A resource is
    /// the world's, whatever the entity.
    pub(crate) fn export(self, world: &World, entity: Entity) -> Result<Option<(u32, Value)>> {
        let value = match self {
            Self::Component(component) => {
                let Some(instance) = world.instance(entity, component) else { return Ok(None) };
                return Ok(Some((instance.number(), world.export_component(entity, component)?)));
            }
            Self::Resource(resource) => world.export_resource(resource)?,
            Self::Name => world.name(entity)?.map(|name| Value::Text(name.to_owned())),
            Self::Parent => world.parent(entity)?.map(Value::Entity),
            Self::Links(relation) => {
                let targets: Vec<_> = world.links(entity, relation)?.map(Value::Entity).collect();
                (!targets.is_empty()).then_some(Value::List(targets))
            }
        };
        Ok(value.map(|data| (0, data)))
    }
}

/// How the floats of a part are treated.
#[derive(Clone, Copy, Default)]
pub(crate) struct Floats {
    pub(crate) precision: Option<f64>,
    pub(crate) are_interpolated: bool,
}

pub(crate) struct Schema {
    pub(crate) protocol: Protocol,
    /// Components come after an entity's other parts, so that their add hooks find those in place.
    /// Resources come last.
    parts: Vec<(Part, Floats)>,
    components: Range<PartNumber>,
    numbers: FxHashMap<ComponentId, PartNumber>,
    /// The relations whose sources die with their targets.
    pub(crate) despawning_relations: Vec<Relation>,
    /// The relation [`PREDICTED_BY`], if the protocol has an input.
    pub(crate) predicted_by: Option<Relation>,
}

impl Schema {
    pub(crate) fn new(world: &mut World, protocol: &Protocol) -> Result<Self> {
        Self::resolve(world, protocol.clone())
            .map_err(|error| error.context(format_args!("the protocol {:?}", protocol.name)))
    }

    fn resolve(world: &mut World, protocol: Protocol) -> Result<Self> {
        check(&protocol)?;
        let (mut parts, mut despawning_relations) = (vec![Part::Name, Part::Parent], Vec::new());
        for name in &protocol.relations {
            let relation = world.find_relation(name)?;
            parts.push(Part::Links(relation));
            despawning_relations.extend(despawns_sources(world, relation).then_some(relation));
        }

        let predicted_by = protocol.input.as_ref().map(|_| own_relation(world, PREDICTED_BY));
        let predicted_by = predicted_by.transpose()?;
        parts.extend(predicted_by.map(Part::Links));

        let (mut numbers, first_component) = (FxHashMap::default(), parts.len());
        for name in &protocol.components {
            let component = world.find_component(name)?;
            if component == world.component_id::<Replicated>() {
                return Err(invalid("Replicated chooses entities, and is not itself listed"));
            }
            numbers.insert(component, parts.len());
            parts.push(Part::Component(component));
        }

        let components = first_component..parts.len();
        for name in &protocol.resources {
            let resource = world.find_component(name)?;
            // This fails for a type that cannot be a resource.
            world.export_resource(resource)?;
            parts.push(Part::Resource(resource));
        }

        let names = protocol.components.iter().chain(&protocol.resources);
        let floats = std::iter::repeat_n(Floats::default(), first_component)
            .chain(names.map(|name| floats_of(&protocol, name)));
        let parts = parts.into_iter().zip(floats).collect();
        let schema =
            Self { protocol, parts, components, numbers, despawning_relations, predicted_by };
        schema.entries(world).map(|_| schema)
    }

    /// Lists what the two sides must agree on. A reload of scripts can change it.
    pub(crate) fn entries(&self, world: &mut World) -> Result<Vec<ProtocolEntry>> {
        let Protocol { name, relations, server_events, client_events, input, .. } = &self.protocol;
        let entry = |kind, name: &str, definition: &str| {
            ProtocolEntry::new(format_args!("the {kind} {name:?}"), definition)
        };
        let mut entries = vec![ProtocolEntry::new("the name", name)];
        for name in relations {
            let despawns_sources = despawns_sources(world, world.find_relation(name)?);
            entries.push(entry(
                "relation",
                name,
                if despawns_sources { "despawn" } else { "unlink" },
            ));
        }
        for &(part, floats) in &self.parts {
            let (kind, id) = match part {
                Part::Component(id) => ("component", id),
                Part::Resource(id) => ("resource", id),
                _ => continue,
            };
            let mut definition = world.describe_component(id)?;
            definition.extend(floats.precision.map(|step| format!(" in steps of {step}")));
            entries.push(entry(kind, &world.component_name(id), &definition));
        }
        entries.extend(server_events.iter().map(|name| entry("server event", name, "")));
        entries.extend(client_events.iter().map(|event| entry("client event", &event.name, "")));
        entries.extend(input.iter().map(|event| entry("input", &event.name, "")));
        Ok(entries)
    }

    pub(crate) fn part(&self, number: PartNumber) -> Result<Part> {
        let part = self.parts.get(number).map(|&(part, _)| part);
        part.ok_or_else(|| malformed("it names an unknown part"))
    }

    pub(crate) fn floats(&self, number: PartNumber) -> Floats {
        self.parts.get(number).map(|&(_, floats)| floats).unwrap_or_default()
    }

    pub(crate) fn component(&self, number: PartNumber) -> Result<ComponentId> {
        match self.part(number)? {
            Part::Component(component) => Ok(component),
            _ => Err(malformed("it names an unknown component")),
        }
    }

    pub(crate) fn components(&self) -> impl Iterator<Item = (PartNumber, ComponentId)> {
        self.components.clone().filter_map(|number| Some((number, self.component(number).ok()?)))
    }

    pub(crate) fn describe(&self, world: &World, number: PartNumber) -> String {
        match self.parts[number].0 {
            Part::Name => "the name".to_owned(),
            Part::Parent => "the parent".to_owned(),
            Part::Links(_) => "the links".to_owned(),
            Part::Component(id) | Part::Resource(id) => format!("the {}", world.component_name(id)),
        }
    }

    /// Returns an entity's parts that are not components.
    pub(crate) fn builtin_parts(&self) -> Range<PartNumber> {
        0..self.components.start
    }

    pub(crate) fn entity_parts(&self) -> Range<PartNumber> {
        0..self.components.end
    }

    pub(crate) fn resources(&self) -> Range<PartNumber> {
        self.components.end..self.parts.len()
    }

    pub(crate) fn number_of(&self, component: ComponentId) -> Option<PartNumber> {
        self.numbers.get(&component).copied()
    }

    /// Fails for a component that the other side has no name for.
    pub(crate) fn number_of_instance(&self, world: &World, instance: AnyRef) -> Result<PartNumber> {
        let component = world.component_of_reference(instance);
        component.and_then(|component| self.number_of(component)).ok_or_else(|| {
            let name = component.map_or("component".to_owned(), |it| world.component_name(it));
            invalid(format_args!("it refers to a {name}, which the protocol does not list"))
        })
    }
}

/// Defines one of this crate's relations, unless the world has it already.
pub(crate) fn own_relation(world: &mut World, name: &str) -> Result<Relation> {
    let define = |world: &mut World| world.define_relation(name, OnTargetDeath::Unlink);
    define_as_code(world, define).or_else(|_| world.find_relation(name))
}

fn floats_of(protocol: &Protocol, name: &String) -> Floats {
    Floats {
        precision: protocol.precisions.iter().find(|(it, _)| it == name).map(|&(_, step)| step),
        are_interpolated: protocol.interpolated.contains(name),
    }
}

fn despawns_sources(world: &World, relation: Relation) -> bool {
    world.relations().any(|(it, _, policy)| it == relation && policy == OnTargetDeath::Despawn)
}

fn check(protocol: &Protocol) -> Result<()> {
    let client_events = protocol.client_events.iter().chain(&protocol.input).map(|it| &it.name);
    let events = protocol.server_events.iter().chain(client_events);
    if let Some(name) = events.clone().find(|name| RUNTIME_EVENTS.contains(&name.as_str())) {
        return Err(invalid(format_args!("the event {name:?} is the runtime's own")));
    }
    protocol.limits.check()?;
    ensure_distinct("component", &protocol.components)?;
    ensure_distinct("resource", &protocol.resources)?;
    ensure_distinct("relation", &protocol.relations)?;
    if protocol.relations.iter().any(|name| name == PREDICTED_BY) {
        return Err(invalid("PredictedBy crosses by itself, and is not listed"));
    }
    check_floats(protocol)?;
    // One that went both ways would echo for ever.
    ensure_distinct("event", events)
}

fn check_floats(protocol: &Protocol) -> Result<()> {
    let is_bad = |(_, step): &&(String, f64)| !(step.is_normal() && *step > 0.0);
    if let Some((name, step)) = protocol.precisions.iter().find(is_bad) {
        let reason = format_args!("the precision of {name:?} must be above 0, and is {step}");
        return Err(invalid(reason));
    }
    let rounded = protocol.precisions.iter().map(|(name, _)| name);
    ensure_distinct("precision of", rounded.clone())?;
    let listed = || protocol.components.iter().chain(&protocol.resources);
    let unlisted =
        rounded.chain(&protocol.interpolated).find(|&name| listed().all(|it| it != name));
    unlisted.map_or(Ok(()), |name| {
        Err(Error::unknown_name("listed component or resource", name, listed()))
    })
}

fn ensure_distinct<'a>(kind: &str, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let mut seen = FxHashSet::default();
    names.into_iter().find(|&name| !seen.insert(name)).map_or(Ok(()), |name| {
        Err(Error::new(ErrorKind::Duplicate, format_args!("the {kind} {name:?} is listed twice")))
    })
}
