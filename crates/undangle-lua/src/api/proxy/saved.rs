//! The parts of Rust values, as a save has them: the way to each, and what has become of it.

use std::rc::Rc;

use undangle::World;
use undangle::reflect::Value;

use super::container::Container;
use crate::api::record::{self, Record};
use crate::state::parts::{CHANGED_BY_HOST, Part, Parts, REPLACED, State};
use crate::state::place::{Place, Root, Step};

pub(in crate::api) const KIND: &str = "part";

pub(in crate::api) fn describe(world: &World, part: &Part) -> Value {
    let place = part.last_place();
    let root = match place.root() {
        Root::Component(instance) => ("of", Value::Ref(*instance)),
        Root::Resource(id) => ("resource", Value::Text(world.component_name(*id))),
        Root::Copy(copy) => ("copy", (**copy).clone()),
    };
    let state = match part.state(world) {
        State::InPlace => vec![],
        State::Removed(old) => vec![("removed", (*old).clone())],
        State::Replaced { old, tick } => {
            vec![("replaced", (*old).clone()), ("tick", Value::Int(tick.into()))]
        }
        State::Ended(reason) => vec![("by_host", Value::Bool(reason == CHANGED_BY_HOST))],
    };
    record::of([(KIND, Value::List(place.keys().collect())), root].into_iter().chain(state))
}

/// Makes a part that leads nowhere, for an object whose world is not in place yet.
pub(in crate::api) fn blank() -> Rc<Part> {
    Part::displaced(Place::new(Root::Copy(Rc::default())), State::Ended(CHANGED_BY_HOST))
}

/// Makes a part again, once the world is as it was. The caller then calls `World::mark_changes`.
pub(in crate::api) fn rebuild(parts: &Parts, world: &World, record: Record<'_>) -> Rc<Part> {
    let copy = |name| record.get(name).map(|value| Rc::new(value.clone()));
    let resource = record.text("resource").and_then(|name| world.find_component(name).ok());
    let root = match (record.get("of"), resource, copy("copy")) {
        (Some(&Value::Ref(instance)), ..) => Root::Component(instance),
        (_, Some(id), _) => Root::Resource(id),
        (.., Some(copy)) => Root::Copy(copy),
        _ => return blank(),
    };
    let state = match (copy("removed"), copy("replaced"), record.get("by_host")) {
        (Some(old), ..) => Some(State::Removed(old)),
        (_, Some(old), _) => {
            Some(State::Replaced { old, tick: record.number("tick").unwrap_or_default() })
        }
        (.., Some(by_host)) => Some(State::Ended(if *by_host == Value::Bool(true) {
            CHANGED_BY_HOST
        } else {
            REPLACED
        })),
        _ => None,
    };

    let mut place = Place::new(root);
    for key in record.list(KIND) {
        let Some(further) = follow(world, &place, key) else {
            return Part::displaced(place, state.unwrap_or(State::Ended(CHANGED_BY_HOST)));
        };
        place = further;
    }
    let part = Part::new(parts, world, place);
    if let Some(state) = state {
        part.detach(state);
    }
    part
}

/// Takes one step, if the value at `place` is of a kind that has it.
fn follow(world: &World, place: &Place, key: &Value) -> Option<Place> {
    let step = match (Container::of(world, place, place.get(world).ok()?).ok()?, key) {
        (Container::Fields(fields), _) => Step::Field(fields, fields.position_of_key(key).ok()?),
        (Container::List(_), &Value::Int(position)) => {
            Step::Element(u32::try_from(position).ok()? as usize)
        }
        (Container::Enum(shape, _), Value::Text(name)) => {
            Step::Variant(shape, shape.position(name).ok()?)
        }
        (Container::Map(_), _) => return Some(place.join_entry(key.clone())),
        _ => return None,
    };
    Some(place.join(&[step]))
}
