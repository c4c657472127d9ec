//! Assigning to the parts of a Rust value. The arguments are the object, the key and the value.

use std::rc::Rc;

use undangle::dynamic::{AnyRef, ComponentId};
use undangle::reflect::Value;
use undangle::{Entity, Result, World};

use super::{Fate, Inside, Part, cache_key, field_position};
use crate::api::check::{self, invalid};
use crate::api::place::{Place, Step};
use crate::api::{convert, handles};
use crate::raw::{Returns, Stack, Val};

/// If it declines, it has changed nothing, and the general path says why.
#[inline(always)]
pub(super) fn assign_number(
    stack: &mut Stack<'_>,
    world: &mut World,
    reference: AnyRef,
) -> Option<Returns> {
    let (name, number) = (stack.as_short_bytes(stack.arg(2))?, stack.as_number(stack.arg(3))?);
    world.try_set_number(reference, name, number).then_some(Returns::NOTHING)
}

pub(super) fn assign_component(
    stack: &mut Stack<'_>,
    world: &mut World,
    reference: AnyRef,
) -> Result<Returns> {
    assign(stack, world, &Place::component(reference))
}

pub(super) fn assign_part(
    stack: &mut Stack<'_>,
    world: &mut World,
    part: Rc<Part>,
) -> Result<Returns> {
    assign(stack, world, part.place()?)
}

/// What an assignment does to the value that it is made on.
#[derive(Clone, Copy)]
enum Change {
    Set(Step, usize),
    Push(usize),
    Pop(usize),
    /// `state.Attack = {...}` makes the enum that variant.
    Become(Step),
}

#[inline(never)]
fn assign(stack: &mut Stack<'_>, world: &mut World, place: &Place) -> Result<Returns> {
    let Some(change) = plan(stack, world, place)? else { return assign_entry(stack, world, place) };
    let step = match change {
        Change::Set(step, _) | Change::Become(step) => step,
        Change::Push(position) | Change::Pop(position) => Step::Element(position),
    };
    let new = convert::to_value(stack, world, stack.arg(3));
    let new = new.map_err(|error| place.blame(world, step.blame(error)))?;

    let displaced = cached_object(stack, stack.arg(1), step);
    let old_element = match (displaced, step) {
        (Some(_), Step::Element(_)) => place.join(&[step]).copy(world).ok(),
        _ => None,
    };
    let value = place.get_mut(world)?;
    let applied = match change {
        Change::Set(_, position) => {
            value.part_mut(position).expect("planned").set(new).map_err(|error| step.blame(error))
        }
        Change::Push(_) => value.push_element(new),
        Change::Pop(_) => value.pop_element(),
        Change::Become(_) => {
            let name =
                Value::Text(check::text(stack, stack.arg(2), "a variant's name")?.to_owned());
            let content = if new == Value::Bool(true) && !wraps(step) {
                Value::List(Vec::new())
            } else {
                new
            };
            value.set(Value::Map(vec![(name, content)]))
        }
    };
    applied.map_err(|error| place.blame(world, error))?;

    if let Some(object) = displaced {
        displace(stack, world, object, step, old_element);
    }
    Ok(Returns::NOTHING)
}

fn assign_entry(stack: &mut Stack<'_>, world: &mut World, place: &Place) -> Result<Returns> {
    let mut read = |position| convert::to_value(stack, world, stack.arg(position));
    let set = read(2).and_then(|key| Ok((key, read(3)?)));
    let set = set.and_then(|(key, value)| place.get_mut(world)?.set_entry(key, value));
    set.map(|()| Returns::NOTHING).map_err(|error| place.blame(world, error))
}

fn wraps(step: Step) -> bool {
    matches!(step, Step::Variant(shape, variant) if shape.variants()[variant].is_wrapper())
}

/// `None` for a map, which takes any key.
fn plan(stack: &mut Stack<'_>, world: &World, place: &Place) -> Result<Option<Change>> {
    let key = stack.arg(2);
    Ok(Some(match Inside::of(world, place, place.get(world)?)? {
        Inside::Map(_) => return Ok(None),
        Inside::Fields(fields) => {
            let position = field_position(stack, world, fields, key)?;
            Change::Set(Step::Field(fields, position), position)
        }
        Inside::Enum(shape, _) => {
            let variant = shape.position(check::text(stack, key, "a variant's name")?)?;
            Change::Become(Step::Variant(shape, variant))
        }
        Inside::List(len) => {
            let index = check::integer(stack, key, "a list's index")?;
            let position = usize::try_from(index).ok().and_then(|index| index.checked_sub(1));
            match position {
                Some(last) if last + 1 == len && stack.is_nil(stack.arg(3)) => Change::Pop(last),
                Some(position) if position < len => Change::Set(Step::Element(position), position),
                Some(position) if position == len => Change::Push(position),
                _ => {
                    let error = invalid(format_args!("index {index} is outside a list of {len}"));
                    return Err(place.blame(world, error));
                }
            }
        }
    }))
}

fn cached_object<'s>(stack: &mut Stack<'s>, parent: Val<'_>, step: Step) -> Option<Val<'s>> {
    let cache = stack.attached(parent);
    let cache = stack.as_table(cache)?;
    let object = stack.get_element(cache, cache_key(step));
    (!stack.is_nil(object)).then_some(object)
}

/// Deals with the object of a part that has been replaced. A field's object stays, since it names
/// the field; an element's is detached. Elements further inside end, either way.
fn displace(
    stack: &mut Stack<'_>,
    world: &World,
    object: Val<'_>,
    step: Step,
    old_element: Option<Value>,
) {
    let Step::Element(_) = step else { return end_elements_inside(stack, object, false) };
    end_elements_inside(stack, object, true);
    let (cache, nil) = (stack.attached(stack.arg(1)), stack.nil());
    if let Some(cache) = stack.as_table(cache) {
        stack.set_element(cache, cache_key(step), nil);
    }
    let Some(part) = stack.as_object::<Rc<Part>>(object) else { return };
    part.fate.set(Fate::Ended);
    if let Some(Ok(copy)) = old_element.map(|old| convert::push_value(stack, world, &old)) {
        stack.attach(object, copy);
        part.fate.set(Fate::Detached);
    }
}

/// For a Rust component that has been overwritten other than through its object.
pub(in crate::api) fn end_elements_of(
    stack: &mut Stack<'_>,
    entity: Entity,
    component: ComponentId,
) {
    if let Some(object) = handles::known_proxy(stack, entity, component) {
        let object = stack.anchored(object);
        end_elements_in(stack, object);
    }
}

/// The same for the object of a component or of a resource.
pub(in crate::api) fn end_elements_in(stack: &mut Stack<'_>, object: Val<'_>) {
    end_elements_inside(stack, object, false);
}

/// Ends the objects below `object` that lie in a list element, which all do if `in_element`.
fn end_elements_inside(stack: &mut Stack<'_>, object: Val<'_>, in_element: bool) {
    let cache = stack.attached(object);
    let Some(cache) = stack.as_table(cache) else { return };
    stack.visit_pairs(cache, |stack, key, inner| {
        let Some(part) = stack.as_object::<Rc<Part>>(inner) else { return };
        let ends = in_element || matches!(part.place.last_step(), Some(Step::Element(_)));
        if ends {
            part.fate.set(Fate::Ended);
            let nil = stack.nil();
            stack.set(cache, key, nil);
        }
        end_elements_inside(stack, inner, ends);
    });
}
