//! The ends of references as the page sees them, and the way back from a printed handle.

use std::collections::HashMap;

use serde::Serialize;
use undangle::dynamic::AnyRef;
use undangle::{Entity, EntityState, Error, ErrorKind, Result, World};

use crate::text::clip;

/// At least this many of the entities shown last are remembered, and at most twice as many.
const REMEMBERED: usize = 8192;

/// An entity or, without a handle, something like `storage` or a timer.
#[derive(Serialize)]
pub(crate) struct Endpoint {
    handle: Option<String>,
    name: Option<String>,
    /// Set if it is one component of the entity that is meant.
    component: Option<String>,
    state: State,
    /// Why it is not alive.
    cause: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Alive,
    Unloaded,
    Dead,
    /// The entity lives, but the component has gone.
    Removed,
}

impl Endpoint {
    pub(crate) fn named(name: &str) -> Self {
        let name = Some(clip(name));
        Self { handle: None, name, component: None, state: State::Alive, cause: None }
    }
}

/// The entities that the page has been shown. A dead one's handle cannot be rebuilt from its text,
/// and a busy world forgets a death within seconds, while the page may stay on it for long.
#[derive(Default)]
pub(crate) struct Endpoints {
    newer: HashMap<String, LastSeen>,
    older: HashMap<String, LastSeen>,
}

struct LastSeen {
    entity: Entity,
    name: Option<String>,
    death: Option<String>,
}

impl Endpoints {
    pub(crate) fn find(&self, world: &World, handle: &str) -> Result<Entity> {
        let slot = handle.split_once('v').and_then(|(slot, _)| slot.parse().ok());
        let living = slot.and_then(|slot| world.entity_in_slot(slot));
        let remembered = || Some(self.newer.get(handle).or(self.older.get(handle))?.entity);
        living.filter(|living| living.to_string() == handle).or_else(remembered).ok_or_else(|| {
            let reason = format_args!("no entity {handle:?} is alive, or has been shown lately");
            Error::new(ErrorKind::UnknownName, reason)
        })
    }

    pub(crate) fn entity(&mut self, world: &World, entity: Entity) -> Endpoint {
        let handle = entity.to_string();
        let last_seen = self.last_seen(&handle, entity);
        let state = world.state(entity);
        let is_forgotten = state == EntityState::Dead && world.obituary(entity).is_none();
        if !is_forgotten {
            last_seen.name = world.known_name(entity).map(clip);
            last_seen.death = absence(world, entity).filter(|_| state == EntityState::Dead);
        }
        let cause = last_seen.death.clone().or_else(|| absence(world, entity));
        let state = match state {
            EntityState::Alive => State::Alive,
            EntityState::Unloaded => State::Unloaded,
            EntityState::Dead => State::Dead,
        };
        Endpoint {
            handle: Some(handle),
            name: last_seen.name.clone(),
            component: None,
            state,
            cause,
        }
    }

    pub(crate) fn instance(&mut self, world: &World, instance: AnyRef) -> Endpoint {
        let mut endpoint = self.entity(world, instance.entity());
        let component = world.component_of_reference(instance);
        endpoint.component = component.map(|component| clip(world.component_name(component)));
        if endpoint.state == State::Alive
            && let Err(error) = world.ensure_instance(instance)
        {
            endpoint.state = State::Removed;
            endpoint.cause = Some(clip(error.reason()));
        }
        endpoint
    }

    fn last_seen(&mut self, handle: &str, entity: Entity) -> &mut LastSeen {
        let earlier = self.newer.remove(handle).or_else(|| self.older.remove(handle));
        if self.newer.len() >= REMEMBERED {
            self.older = std::mem::take(&mut self.newer);
        }
        let last_seen = earlier.unwrap_or(LastSeen { entity, name: None, death: None });
        self.newer.entry(handle.to_owned()).or_insert(last_seen)
    }
}

/// Says why an entity is not alive, without its name, which is shown beside this.
fn absence(world: &World, entity: Entity) -> Option<String> {
    let reason = world.ensure_alive(entity).err()?.reason();
    let subjects = [world.describe(entity), format!("entity {entity}")];
    let predicate = subjects.iter().find_map(|subject| {
        let rest = reason.strip_prefix(subject)?;
        rest.strip_prefix(" was ").or(rest.strip_prefix(" is "))
    });
    Some(clip(predicate.unwrap_or(&reason)))
}
