//! Writing one part into a client's world.

use undangle::dynamic::{ComponentId, Site};
use undangle::reflect::Value;
use undangle::{Entity, Relation, Result, World};

use super::replicas::Replicas;
use crate::errors::malformed;
use crate::schema::{Part, Schema};
use crate::wire::{Id, NO_ENTITY, PartNumber};

/// One part of one replica, or of the world.
pub(super) type Place = (Id, PartNumber);

/// What gives the server's bytes their meaning.
#[derive(Clone, Copy)]
pub(super) struct MessageContext<'a> {
    pub(super) schema: &'a Schema,
    pub(super) replicas: &'a Replicas,
}

impl MessageContext<'_> {
    /// Finds a place's part, and fails if an entity or the world cannot have that.
    pub(super) fn part(self, (id, number): Place) -> Result<Part> {
        let part = self.schema.part(number)?;
        if matches!(part, Part::Resource(_)) != (id == NO_ENTITY) {
            return Err(malformed("it names an unknown part"));
        }
        Ok(part)
    }

    /// Sets a part, or with `None` removes it. It does nothing to a replica that the game has ended.
    pub(super) fn apply(self, world: &mut World, place: Place, data: Option<&Value>) -> Result<()> {
        let (id, number) = place;
        let (owner, outcome) = match self.part(place)? {
            Part::Resource(resource) => (None, world.import_resource(resource, data)),
            part => {
                let Some(entity) = self.replicas.living(world, id)? else { return Ok(()) };
                (Some(entity), self.apply_to(world, entity, part, data))
            }
        };
        outcome.map_err(|error| {
            let whose = owner.map_or("the world".to_owned(), |entity| world.describe(entity));
            let what = self.schema.describe(world, number);
            error.context(format_args!("cannot receive {what} of {whose}"))
        })
    }

    fn apply_to(
        self,
        world: &mut World,
        entity: Entity,
        part: Part,
        data: Option<&Value>,
    ) -> Result<()> {
        match (part, data) {
            (Part::Component(component), Some(data)) => {
                world.import_component(entity, component, data)
            }
            (Part::Component(component), None) => remove_component(world, entity, component),
            (Part::Name, Some(Value::Text(name))) => world.set_name(entity, name.as_str()),
            (Part::Name, None) => world.remove_name(entity).map(drop),
            (Part::Parent, Some(&Value::Entity(parent))) if world.is_alive(parent) => {
                world.set_parent(entity, parent)
            }
            (Part::Parent, Some(Value::Entity(_)) | None) => world.set_parent(entity, None),
            (Part::Links(relation), Some(Value::List(targets))) => {
                self.set_links(world, entity, relation, targets)
            }
            (Part::Links(relation), None) => self.set_links(world, entity, relation, &[]),
            _ => Err(malformed("a value is of the wrong kind")),
        }
    }

    /// Keeps the server's order, and the links that the game has made to its own entities.
    fn set_links(
        self,
        world: &mut World,
        source: Entity,
        relation: Relation,
        targets: &[Value],
    ) -> Result<()> {
        let mut wanted = Vec::new();
        for target in targets {
            let &Value::Entity(target) = target else {
                return Err(malformed("a link has no target"));
            };
            wanted.extend(world.is_alive(target).then_some(target));
        }
        let present: Vec<_> = world
            .links(source, relation)?
            .filter(|&target| self.replicas.contains(target))
            .collect();
        let unchanged = present.iter().zip(&wanted).take_while(|(a, b)| a == b).count();
        for &target in &present[unchanged..] {
            world.unlink(source, relation, target)?;
        }
        wanted[unchanged..].iter().try_for_each(|&target| world.link(source, relation, target))
    }
}

pub(super) fn remove_component(
    world: &mut World,
    entity: Entity,
    component: ComponentId,
) -> Result<()> {
    world.remove_dynamic(entity, component, Site::caller()).map(drop)
}
