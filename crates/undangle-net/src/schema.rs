//! A protocol, as one world understands it.

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::dynamic::{AnyRef, ComponentId};
use undangle::{
    Despawn, Error, ErrorKind, Event, LevelLoaded, LevelUnloading, NewGame, ObjectEdited,
    ObjectPlaced, OnTargetDeath, Relation, Reloaded, Restored, Result, World,
};

use crate::errors::{invalid, malformed};
use crate::wire::{PartNumber, ProtocolEntry};
use crate::{ClientDropped, ClientJoined, Protocol, Replicated};

/// Listeners trust these to mean what they say, so the other side may not emit them.
const RUNTIME_EVENTS: [&str; 10] = [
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
];

/// A piece of an entity that is sent whole when it changes.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Name,
    Parent,
    Links(Relation),
    Component(ComponentId),
}

pub(crate) struct Schema {
    pub(crate) protocol: Protocol,
    /// Components come last, so that their add hooks find the rest in place.
    parts: Vec<Part>,
    numbers: FxHashMap<ComponentId, PartNumber>,
    /// The relations whose sources die with their targets.
    pub(crate) despawning_relations: Vec<Relation>,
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

        let mut numbers = FxHashMap::default();
        for name in &protocol.components {
            let component = world.find_component(name)?;
            if component == world.component_id::<Replicated>() {
                return Err(invalid("Replicated chooses entities, and is not itself listed"));
            }
            numbers.insert(component, parts.len());
            parts.push(Part::Component(component));
        }

        let schema = Self { protocol, parts, numbers, despawning_relations };
        schema.entries(world).map(|_| schema)
    }

    /// Lists what the two sides must agree on. A reload of scripts can change it.
    pub(crate) fn entries(&self, world: &mut World) -> Result<Vec<ProtocolEntry>> {
        let Protocol { name, relations, server_events, client_events, .. } = &self.protocol;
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
        for (_, component) in self.components() {
            let definition = world.describe_component(component)?;
            entries.push(entry("component", &world.component_name(component), &definition));
        }
        entries.extend(server_events.iter().map(|name| entry("server event", name, "")));
        entries.extend(client_events.iter().map(|event| entry("client event", &event.name, "")));
        Ok(entries)
    }

    pub(crate) fn part(&self, number: PartNumber) -> Result<Part> {
        self.parts.get(number).copied().ok_or_else(|| malformed("it names an unknown part"))
    }

    pub(crate) fn component(&self, number: PartNumber) -> Result<ComponentId> {
        match self.part(number)? {
            Part::Component(component) => Ok(component),
            _ => Err(malformed("it names an unknown component")),
        }
    }

    pub(crate) fn components(&self) -> impl Iterator<Item = (PartNumber, ComponentId)> {
        let numbers = self.builtin_parts().end..self.parts.len();
        numbers.filter_map(|number| Some((number, self.component(number).ok()?)))
    }

    pub(crate) fn describe(&self, world: &World, number: PartNumber) -> String {
        match self.parts[number] {
            Part::Name => "the name".to_owned(),
            Part::Parent => "the parent".to_owned(),
            Part::Links(_) => "the links".to_owned(),
            Part::Component(component) => format!("the {}", world.component_name(component)),
        }
    }

    /// Returns the parts that are not components.
    pub(crate) fn builtin_parts(&self) -> std::ops::Range<PartNumber> {
        0..self.parts.len() - self.numbers.len()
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

fn despawns_sources(world: &World, relation: Relation) -> bool {
    world.relations().any(|(it, _, policy)| it == relation && policy == OnTargetDeath::Despawn)
}

fn check(protocol: &Protocol) -> Result<()> {
    let client_events = protocol.client_events.iter().map(|event| &event.name);
    let events = protocol.server_events.iter().chain(client_events);
    if let Some(name) = events.clone().find(|name| RUNTIME_EVENTS.contains(&name.as_str())) {
        return Err(invalid(format_args!("the event {name:?} is the runtime's own")));
    }
    protocol.limits.check()?;
    ensure_distinct("component", &protocol.components)?;
    ensure_distinct("relation", &protocol.relations)?;
    // One that went both ways would echo for ever.
    ensure_distinct("event", events)
}

fn ensure_distinct<'a>(kind: &str, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let mut seen = FxHashSet::default();
    names.into_iter().find(|&name| !seen.insert(name)).map_or(Ok(()), |name| {
        Err(Error::new(ErrorKind::Duplicate, format_args!("the {kind} {name:?} is listed twice")))
    })
}
