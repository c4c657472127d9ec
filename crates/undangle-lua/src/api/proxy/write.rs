//! Assigning to the parts of a Rust value. The arguments are the object, the key and the value.

use std::rc::Rc;

use undangle::dynamic::AnyRef;
use undangle::reflect::{Enum, Value, View};
use undangle::{Reflect, Result, World};

use super::parts::Extent;
use super::{Inside, Part, field_position, own_key, parts};
use crate::api::check::{self, invalid};
use crate::api::convert;
use crate::api::place::{Place, Step};
use crate::raw::{Returns, Stack};

/// If it declines, it has changed nothing, and the general path says why.
#[inline(always)]
pub(super) fn assign_number(
    stack: &mut Stack<'_>,
    world: &mut World,
    reference: AnyRef,
) -> Option<Returns> {
    let (name, number) = (stack.as_short_bytes(stack.arg(2))?, stack.as_number(stack.arg(3))?);
    let is_set = parts::is_unwatched(stack, world, reference)
        && world.try_set_number(reference, name, number);
    is_set.then_some(Returns::NOTHING)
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
    let place = part.place(world)?;
    assign(stack, world, &place)
}

/// What an assignment does to the value that it is made on.
#[derive(Clone, Copy)]
enum Change {
    Set(Step, usize),
    Push(usize),
    Pop(usize),
    /// `state.Attack = {...}` makes the enum that variant.
    Become(&'static Enum, usize),
}

#[inline(never)]
fn assign(stack: &mut Stack<'_>, world: &mut World, place: &Place) -> Result<Returns> {
    let Some(change) = plan(stack, world, place)? else { return assign_entry(stack, world, place) };
    let step = match change {
        Change::Set(step, _) => step,
        Change::Become(shape, variant) => Step::Variant(shape, variant),
        Change::Push(position) | Change::Pop(position) => Step::Element(position),
    };
    let new = convert::to_value(stack, world, stack.arg(3));
    let new = new.map_err(|error| place.blame(world, step.blame(error)))?;

    let old = match change {
        Change::Set(_, position) | Change::Pop(position) => place.get(world)?.part(position),
        _ => None,
    };
    let had_parts = old.is_some_and(|old| has_parts(old.view()));
    let write = |world: &mut World| {
        apply(place.get_mut(world)?, change, new).map_err(|error| place.blame(world, error))
    };
    if let Change::Become(..) = change {
        parts::replace(stack, world, (place, Extent::Inside), write)?;
    } else if !had_parts && !super::is_part(stack, stack.arg(3)) {
        parts::write_plain(stack, world, place, write)?;
    } else {
        replace(stack, world, &place.join(&[step]), write)?;
    }
    Ok(Returns::NOTHING)
}

fn has_parts(view: View<'_>) -> bool {
    matches!(view, View::List(_) | View::Map(_) | View::Struct(_) | View::Enum(..))
}

/// Runs `write`, which gives `target` the assigned value, unless that is what is there already.
fn replace(
    stack: &mut Stack<'_>,
    world: &mut World,
    target: &Place,
    write: impl FnOnce(&mut World) -> Result<()>,
) -> Result<()> {
    let source = stack.as_object::<Rc<Part>>(stack.arg(3));
    match target.element() {
        _ if source.as_ref().is_some_and(|source| source.is_at(world, target)) => Ok(()),
        Some(position) => parts::replace_element(stack, world, (target, position), source, write),
        None => parts::replace(stack, world, (target, Extent::Whole), write),
    }
}

fn apply(value: &mut dyn Reflect, change: Change, new: Value) -> Result<()> {
    match change {
        Change::Set(step, position) => {
            value.part_mut(position).expect("planned").set(new).map_err(|error| step.blame(error))
        }
        Change::Push(_) => value.push_element(new),
        Change::Pop(_) => value.pop_element(),
        Change::Become(shape, variant) => {
            let fields = &shape.variants()[variant];
            let is_bare = new == Value::Bool(true) && !fields.is_wrapper();
            let content = if is_bare { Value::List(Vec::new()) } else { new };
            value.set(Value::Map(vec![(Value::Text(fields.owner().to_owned()), content)]))
        }
    }
}

fn assign_entry(stack: &mut Stack<'_>, world: &mut World, place: &Place) -> Result<Returns> {
    let mut read = |position| {
        convert::to_value(stack, world, stack.arg(position))
            .map_err(|error| place.blame(world, error))
    };
    let (key, new, map) = (read(2)?, read(3)?, place.get(world)?);
    // A key that does not fit is refused below.
    let displaced = match map.value_at(&key).ok().flatten().filter(|old| has_parts(old.view())) {
        Some(old) => Some(place.join_entry(own_key(map, key.clone(), old)?)),
        None => None,
    };
    let write = |world: &mut World| {
        place.get_mut(world)?.set_entry(key, new).map_err(|error| place.blame(world, error))
    };
    match displaced {
        Some(target) => replace(stack, world, &target, write)?,
        None => parts::write_plain(stack, world, place, write)?,
    }
    Ok(Returns::NOTHING)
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
            Change::Become(shape, variant)
        }
        Inside::List(len) => {
            let index = check::integer(stack, key, "a list's index")?;
            let position = usize::try_from(index).ok().and_then(|index| index.checked_sub(1));
            match position {
                Some(last) if last + 1 == len && check::is_absent(stack, stack.arg(3)) => {
                    Change::Pop(last)
                }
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
