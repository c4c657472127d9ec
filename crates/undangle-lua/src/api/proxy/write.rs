//! Assigning to the parts of a Rust value. The arguments are the object, the key and the value.

use std::rc::Rc;

use undangle::dynamic::AnyRef;
use undangle::reflect::{Fields, Value, View};
use undangle::{Error, Reflect, Result, World};

use super::container::{Container, canonical_key, field_position};
use crate::api::{check, convert};
use crate::state::mode::Mode;
use crate::state::parts::{Change, Part};
use crate::state::place::{Place, Step};
use crate::state::{Bindings, Key, Number, Returns, Stack};

/// Writes a number to a component, which is the common case. If it declines, it has changed nothing,
/// and the general path says why.
#[inline(always)]
pub(super) fn assign_number(
    bindings: &Bindings,
    world: &mut World,
    reference: AnyRef,
    key: Key<'_>,
    number: Number,
) -> bool {
    bindings.mode.get() == Mode::Play
        && bindings.parts.is_untracked(world, reference)
        && key.as_short_bytes().is_some_and(|name| world.try_set_number(reference, name, number))
}

#[inline(never)]
pub(super) fn assign(stack: &mut Stack<'_>, world: &mut World, place: &Place) -> Result<Returns> {
    let (value, mut list_len) = (place.get(world)?, None);
    let step = match Container::of(world, place, value)? {
        Container::Map(_) => return assign_entry(stack, world, place),
        Container::Fields(fields) => Step::Field(fields, field_position(stack, world, fields)?),
        Container::Enum(shape, _) => {
            Step::Variant(shape, shape.position(check::text(stack, 2, "a variant's name")?)?)
        }
        Container::List(len) => {
            let index = check::integer(stack, 2, "a list's index")?;
            if !(1..=len as i64 + 1).contains(&index) {
                let error =
                    Error::invalid(format_args!("index {index} is outside a list of {len}"));
                return Err(place.blame(world, error));
            }
            list_len = Some(len);
            Step::Element(index as usize - 1)
        }
    };
    let new = convert::to_value(stack, world, stack.arg(3));
    let new = new.map_err(|error| place.blame(world, step.blame(error)))?;
    let position = step.position();
    let pops = list_len == Some(position + 1) && check::is_nil_or_none(stack, stack.arg(3));
    let had_parts = value.part(position).is_some_and(|old| has_parts(old.view()));

    let edit = |value: &mut dyn Reflect| match step {
        Step::Variant(shape, at) => set_variant(value, &shape.variants()[at], new),
        _ if pops => value.pop_element(),
        _ if list_len == Some(position) => value.push_element(new),
        _ => value.set_part(position, new).map_err(|it| step.blame(it)),
    };
    let write =
        |world: &mut World| edit(place.get_mut(world)?).map_err(|it| place.blame(world, it));
    if let Step::Variant(..) = step {
        apply(stack, world, place, Change::Inside, write)
    } else if !had_parts && stack.as_object::<Rc<Part>>(stack.arg(3)).is_none() {
        apply(stack, world, place, Change::Leaf, write)
    } else {
        replace(stack, world, &place.join(&[step]), write)
    }
}

/// Runs `write`, which makes `change` at `place`, and keeps the proxies of its parts true.
#[inline]
pub(crate) fn apply(
    stack: &mut Stack<'_>,
    world: &mut World,
    place: &Place,
    change: Change,
    write: impl FnOnce(&mut World) -> Result<()>,
) -> Result<Returns> {
    stack.bindings().ensure_not_migrating()?;
    // Nothing would take this write back, as it does those to the scripts' own state.
    if stack.bindings().mode.get().is_undone()
        && place.root_id(world).is_some_and(|it| !world.is_transient(it.component))
    {
        return Ok(Returns::NOTHING);
    }
    stack.add_pressure(stack.bindings().parts.write(world, place, change, write)?);
    Ok(Returns::NOTHING)
}

fn has_parts(view: View<'_>) -> bool {
    matches!(view, View::List(_) | View::Map(_) | View::Struct(_) | View::Enum(..))
}

/// Runs `write`, which gives a place the assigned value, unless that is what is there already.
fn replace(
    stack: &mut Stack<'_>,
    world: &mut World,
    place: &Place,
    write: impl FnOnce(&mut World) -> Result<()>,
) -> Result<Returns> {
    match stack.as_object::<Rc<Part>>(stack.arg(3)) {
        Some(source) if source.is_at(world, place) => Ok(Returns::NOTHING),
        source => apply(stack, world, place, Change::Whole(source), write),
    }
}

/// Makes an enum that variant, as `state.Attack = {...}` does.
fn set_variant(value: &mut dyn Reflect, variant: &Fields, new: Value) -> Result<()> {
    let is_bare = new == Value::Bool(true) && !variant.is_wrapper();
    value.set(convert::record([(variant.owner(), if is_bare { Value::List(vec![]) } else { new })]))
}

fn assign_entry(stack: &mut Stack<'_>, world: &mut World, place: &Place) -> Result<Returns> {
    let mut read =
        |at| convert::to_value(stack, world, stack.arg(at)).map_err(|it| place.blame(world, it));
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
        Some(target) => replace(stack, world, &target, write),
        None => apply(stack, world, place, Change::Leaf, write),
    }
}
