//! Reading the parts of a Rust value. The object is always the first argument.

use std::rc::Rc;

use undangle::dynamic::AnyRef;
use undangle::reflect::{Enum, Value, View};
use undangle::{Reflect, Result, World};

use super::{Inside, Part, cache_key, cached_part, own_key, own_place};
use super::{field_position, named_position};
use crate::api::bindings::NEXT;
use crate::api::place::{Place, Step};
use crate::api::{check, convert, handles};
use crate::raw::{Returns, Stack, Table, Val};

/// The key that gives the name of an enum's variant.
const VARIANT: &str = "variant";

/// A value that needs no object: a scalar, a reference, or the name of a variant without fields.
#[inline(always)]
pub(in crate::api) fn push_plain<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    view: View<'_>,
) -> Result<Option<Val<'s>>> {
    Ok(Some(match view {
        View::Float(number) => stack.float(number),
        View::Int(number) => convert::push_integer(stack, number)?,
        View::Nil => stack.nil(),
        View::Bool(boolean) => stack.boolean(boolean),
        View::Text(text) => stack.string(text),
        View::Uid(uid) => stack.string(uid.to_string()),
        View::Entity(entity) => handles::push_handle(stack, world, entity),
        View::Ref(reference) => handles::push_reference(stack, world, reference)?,
        View::Enum(shape, variant) if shape.variants()[variant].is_empty() => {
            stack.string(shape.variants()[variant].owner())
        }
        _ => return Ok(None),
    }))
}

#[inline(always)]
pub(super) fn index_number(
    stack: &mut Stack<'_>,
    world: &mut World,
    reference: AnyRef,
) -> Option<Returns> {
    let number = world.try_get_number(reference, stack.as_short_bytes(stack.arg(2))?)?;
    let number = stack.number(number);
    Some(stack.give(number))
}

/// A plain field of a struct goes without building a place.
#[inline(always)]
pub(super) fn index_component(
    stack: &mut Stack<'_>,
    world: &mut World,
    reference: AnyRef,
) -> Result<Returns> {
    if let Some(value) = world.try_reflect(reference)
        && let Some(field) =
            stack.as_bytes(stack.arg(2)).and_then(|name| value.try_view_field(name))
        && let Some(plain) = push_plain(stack, world, field)?
    {
        return Ok(stack.give(plain));
    }
    index_whole(stack, world, reference)
}

#[inline(never)]
fn index_whole(stack: &mut Stack<'_>, world: &mut World, reference: AnyRef) -> Result<Returns> {
    index(stack, world, &Place::component(reference))
}

pub(super) fn index_part(
    stack: &mut Stack<'_>,
    world: &mut World,
    part: Rc<Part>,
) -> Result<Returns> {
    let place = part.place(world)?;
    index(stack, world, &place)
}

#[inline(never)]
fn index(stack: &mut Stack<'_>, world: &mut World, place: &Place) -> Result<Returns> {
    let found = look_up(stack, world, place);
    // A new part must be able to tell every later change from those so far.
    world.mark_changes();
    found
}

fn look_up(stack: &mut Stack<'_>, world: &World, place: &Place) -> Result<Returns> {
    let (value, key) = (place.get(world)?, stack.arg(2));
    let inside = Inside::of(world, place, value)?;
    let is_field =
        matches!(inside, Inside::Fields(fields) if named_position(stack, fields, key).is_some());
    if !is_field && let Some(method) = push_method(stack, value, key) {
        return Ok(stack.give(method));
    }
    let found = match inside {
        Inside::Fields(fields) => {
            let position = field_position(stack, world, fields, key)?;
            push_part(stack, world, place, value, &[Step::Field(fields, position)])?
        }
        Inside::List(len) => match usize::try_from(check::integer(stack, key, "a list's index")?) {
            Ok(index) if (1..=len).contains(&index) => {
                push_part(stack, world, place, value, &[Step::Element(index - 1)])?
            }
            _ => stack.nil(),
        },
        Inside::Map(_) => {
            let key = convert::to_value(stack, world, key)?;
            match value.value_at(&key).map_err(|error| place.blame(world, error))? {
                Some(entry) => {
                    push_entry(stack, world, place, || own_key(value, key, entry), entry)?
                }
                None => stack.nil(),
            }
        }
        Inside::Enum(shape, current) => match check::text(stack, key, "a variant's name")? {
            VARIANT => stack.string(shape.variants()[current].owner()),
            name if shape.position(name)? == current => {
                push_variant(stack, world, place, value, shape, current)?
            }
            _ => stack.nil(),
        },
    };
    Ok(stack.give(found))
}

fn push_method<'s>(stack: &mut Stack<'s>, value: &dyn Reflect, key: Val<'_>) -> Option<Val<'s>> {
    let method =
        stack.bindings().type_methods.borrow().get(&value.content_type())?.get(stack, key)?;
    Some(stack.anchored(method))
}

/// The content of the current variant: `true` if it has none.
fn push_variant<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    place: &Place,
    value: &dyn Reflect,
    shape: &'static Enum,
    current: usize,
) -> Result<Val<'s>> {
    let (fields, variant) = (&shape.variants()[current], Step::Variant(shape, current));
    if fields.is_empty() {
        Ok(stack.boolean(true))
    } else if fields.is_wrapper() {
        push_part(stack, world, place, value, &[variant, Step::Field(fields, 0)])
    } else {
        Ok(push_object(stack, world, place, &[variant]))
    }
}

/// What lies `steps` inside `value`. The last step enters a part that is there.
fn push_part<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    place: &Place,
    value: &dyn Reflect,
    steps: &[Step],
) -> Result<Val<'s>> {
    if let Some(&(Step::Field(_, position) | Step::Element(position))) = steps.last()
        && let Some(part) = value.part(position)
        && let Some(plain) = push_plain(stack, world, part.view())?
    {
        return Ok(plain);
    }
    Ok(push_object(stack, world, place, steps))
}

/// An entry's object is not cached, since keys come and go.
fn push_entry<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    place: &Place,
    key: impl FnOnce() -> Result<Value>,
    entry: &dyn Reflect,
) -> Result<Val<'s>> {
    Ok(match push_plain(stack, world, entry.view())? {
        Some(plain) => plain,
        None => stack.object(Part::new(stack, world, place.join_entry(key()?))),
    })
}

fn push_object<'s>(stack: &mut Stack<'s>, world: &World, place: &Place, steps: &[Step]) -> Val<'s> {
    let parent = stack.arg(1);
    let attached = stack.attached(parent);
    let cache = stack.as_table(attached).unwrap_or_else(|| {
        let cache = stack.table(0, 0);
        stack.attach(parent, cache);
        cache
    });
    cached_part(stack, world, cache, cache_key(steps[0]), || place.join(steps))
}

pub(super) fn len(stack: &mut Stack<'_>, world: &World) -> Result<Returns> {
    let place = own_place(stack, world)?;
    let len = match Inside::of(world, &place, place.get(world)?)? {
        Inside::List(len) | Inside::Map(len) => len,
        Inside::Fields(fields) if fields.names().is_empty() => fields.len(),
        _ => 0,
    };
    let len = stack.integer(len as i64);
    Ok(stack.give(len))
}

/// Iterates over the parts as they are when the loop begins.
pub(super) fn pairs(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let parts = all_parts(stack, world);
    world.mark_changes();
    let next = stack.anchored(NEXT);
    Ok(stack.give_all(&[next, parts?.into()]))
}

fn all_parts<'s>(stack: &mut Stack<'s>, world: &World) -> Result<Table<'s>> {
    let place = own_place(stack, world)?;
    let (value, parts) = (place.get(world)?, stack.table(0, 0));
    let mut add = |step: Step, name: Option<&&str>| {
        stack.scope(|stack| {
            let part = match step {
                Step::Variant(shape, at) => push_variant(stack, world, &place, value, shape, at)?,
                _ => push_part(stack, world, &place, value, &[step])?,
            };
            match name {
                Some(name) => stack.set_field(parts, name, part),
                None => stack.set_element(parts, cache_key(step), part),
            }
            Ok(())
        })
    };
    match Inside::of(world, &place, value)? {
        Inside::List(len) => (0..len).try_for_each(|at| add(Step::Element(at), None)),
        Inside::Fields(fields) => (0..fields.len())
            .try_for_each(|at| add(Step::Field(fields, at), fields.names().get(at))),
        Inside::Map(_) => value.entries().into_iter().try_for_each(|(key, entry)| {
            stack.scope(|stack| {
                let key = Value::copy_of(key)?;
                let lua_key = convert::push_value(stack, world, &key)?;
                let entry = push_entry(stack, world, &place, || Ok(key), entry)?;
                stack.set(parts, lua_key, entry);
                Ok(())
            })
        }),
        Inside::Enum(shape, at) => {
            add(Step::Variant(shape, at), Some(&shape.variants()[at].owner()))
        }
    }
    .map(|()| parts)
}
