//! Assigning to the parts of a Rust value. The arguments are the object, the key and the value.

use std::rc::Rc;

use undangle::dynamic::AnyRef;
use undangle::reflect::{Enum, Value, View};
use undangle::{Reflect, Result, World};

use super::container::{Container, canonical_key, field_position};
use crate::api::check::{self, invalid};
use crate::api::convert;
use crate::state::parts::{Extent, Part, Write};
use crate::state::place::{Place, Root, Step};
use crate::state::{Returns, Stack};

/// Writes a number to a component, which is the common case. If it declines, it has changed nothing,
/// and the general path says why.
#[inline(always)]
pub(super) fn assign_number(
    stack: &mut Stack<'_>,
    world: &mut World,
    reference: AnyRef,
) -> Option<Returns> {
    let (name, number) = (stack.as_short_bytes(stack.arg(2))?, stack.as_number(stack.arg(3))?);
    let is_set = !stack.bindings().is_migrating.get()
        && stack.bindings().parts.is_untracked(world, reference)
        && world.try_set_number(reference, name, number);
    is_set.then_some(Returns::NOTHING)
}

pub(super) fn assign_component(
    stack: &mut Stack<'_>,
    world: &mut World,
    reference: AnyRef,
) -> Result<Returns> {
    assign(stack, world, &Place::new(Root::Component(reference)))
}

pub(super) fn assign_part(
    stack: &mut Stack<'_>,
    world: &mut World,
    part: Rc<Part>,
) -> Result<Returns> {
    assign(stack, world, &*part.place(world)?)
}

/// What an assignment does to the value that it is made on.
#[derive(Clone, Copy)]
enum Change {
    Set(Step),
    Push(usize),
    Pop(usize),
    /// `state.Attack = {...}` makes the enum that variant.
    Become(&'static Enum, usize),
}

#[inline(never)]
fn assign(stack: &mut Stack<'_>, world: &mut World, place: &Place) -> Result<Returns> {
    let Some(change) = plan(stack, world, place)? else { return assign_entry(stack, world, place) };
    let step = match change {
        Change::Set(step) => step,
        Change::Become(shape, variant) => Step::Variant(shape, variant),
        Change::Push(position) | Change::Pop(position) => Step::Element(position),
    };
    let new = convert::to_value(stack, world, stack.arg(3));
    let new = new.map_err(|error| place.blame(world, step.blame(error)))?;

    let old = match change {
        Change::Set(_) | Change::Pop(_) => place.get(world)?.part(step.position()),
        _ => None,
    };
    let had_parts = old.is_some_and(|old| has_parts(old.view()));
    let write = |world: &mut World| {
        apply(place.get_mut(world)?, change, new).map_err(|error| place.blame(world, error))
    };
    if let Change::Become(..) = change {
        let copied =
            stack.bindings().parts_to_write()?.replace(world, place, Extent::Inside, write)?;
        stack.add_pressure(copied);
    } else if !had_parts && stack.as_object::<Rc<Part>>(stack.arg(3)).is_none() {
        stack.bindings().parts_to_write()?.write_plain(world, place, write)?;
    } else {
        replace(stack, world, &place.join(&[step]), write)?;
    }
    Ok(Returns::NOTHING)
}

fn has_parts(view: View<'_>) -> bool {
    matches!(view, View::List(_) | View::Map(_) | View::Struct(_) | View::Enum(..))
}

/// Runs `write`, which gives a place the assigned value, unless that is what is there already.
fn replace(stack: &mut Stack<'_>, world: &mut World, at: &Place, write: impl Write) -> Result<()> {
    let source = stack.as_object::<Rc<Part>>(stack.arg(3));
    if !source.as_ref().is_some_and(|source| source.is_at(world, at)) {
        let copied = stack.bindings().parts_to_write()?.assign(world, at, source, write)?;
        stack.add_pressure(copied);
    }
    Ok(())
}

fn apply(value: &mut dyn Reflect, change: Change, new: Value) -> Result<()> {
    match change {
        Change::Set(step) => value
            .part_mut(step.position())
            .expect("planned")
            .set(new)
            .map_err(|error| step.blame(error)),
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
        Some(old) => Some(place.join_entry(canonical_key(map, key.clone(), old)?)),
        None => None,
    };
    let write = |world: &mut World| {
        place.get_mut(world)?.set_entry(key, new).map_err(|error| place.blame(world, error))
    };
    match displaced {
        Some(target) => replace(stack, world, &target, write)?,
        None => stack.bindings().parts_to_write()?.write_plain(world, place, write)?,
    }
    Ok(Returns::NOTHING)
}

/// Decides what an assignment does. Returns `None` for a map, which takes any key.
fn plan(stack: &mut Stack<'_>, world: &World, place: &Place) -> Result<Option<Change>> {
    let key = stack.arg(2);
    Ok(Some(match Container::of(world, place, place.get(world)?)? {
        Container::Map(_) => return Ok(None),
        Container::Fields(of) => Change::Set(Step::Field(of, field_position(stack, world, of)?)),
        Container::Enum(shape, _) => {
            Change::Become(shape, shape.position(check::text(stack, key, "a variant's name")?)?)
        }
        Container::List(len) => {
            let index = check::integer(stack, key, "a list's index")?;
            match usize::try_from(index).ok().and_then(|index| index.checked_sub(1)) {
                Some(last) if last + 1 == len && check::is_nil_or_none(stack, stack.arg(3)) => {
                    Change::Pop(last)
                }
                Some(position) if position < len => Change::Set(Step::Element(position)),
                Some(position) if position == len => Change::Push(position),
                _ => {
                    let error = invalid(format_args!("index {index} is outside a list of {len}"));
                    return Err(place.blame(world, error));
                }
            }
        }
    }))
}
