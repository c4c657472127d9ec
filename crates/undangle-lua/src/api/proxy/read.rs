//! Reading the parts of a Rust value. The object is always the first argument.

use std::rc::Rc;

use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::{Reflect, Result, World};

use super::container::{Container, canonical_key, field_position, named_position, own_place};
use crate::api::convert::{self, push_leaf};
use crate::api::{check, members};
use crate::state::parts::Part;
use crate::state::place::{Place, Root, Step};
use crate::state::{Bindings, Key, NEXT, Ready, Returns, Stack, Table, Val};

/// The key that gives the name of an enum's variant.
const VARIANT: &str = "variant";

/// Reads a number from a component, which is the common case.
#[inline(always)]
pub(super) fn index_number(
    _: &Bindings,
    world: &World,
    reference: AnyRef,
    key: Key<'_>,
) -> Option<Ready> {
    world.try_get_number(reference, key.as_short_bytes()?).map(Ready::Number)
}

/// Reads from a component. A plain field of a struct goes without building a place.
#[inline(always)]
pub(super) fn index_component(
    stack: &mut Stack<'_>,
    world: &mut World,
    reference: AnyRef,
) -> Result<Returns> {
    if let Some(value) = world.try_reflect(reference)
        && let Some(field) =
            stack.as_bytes(stack.arg(2)).and_then(|name| value.try_view_field(name))
        && let Some(plain) = push_leaf(stack, world, field)?
    {
        return Ok(stack.give(plain));
    }
    index_whole(stack, world, reference)
}

#[inline(never)]
fn index_whole(stack: &mut Stack<'_>, world: &mut World, reference: AnyRef) -> Result<Returns> {
    index(stack, world, &Place::new(Root::Component(reference)))
}

#[inline(never)]
pub(super) fn index(stack: &mut Stack<'_>, world: &mut World, place: &Place) -> Result<Returns> {
    let found = look_up(stack, world, place);
    // A new part must be able to tell every later change from those so far.
    world.mark_changes();
    Ok(stack.give(found?))
}

fn look_up<'s>(stack: &mut Stack<'s>, world: &World, place: &Place) -> Result<Val<'s>> {
    let (value, key) = (place.get(world)?, stack.arg(2));
    let container = Container::of(world, place, value)?;
    if let Container::Fields(fields) = container
        && let Some(position) = named_position(stack, fields)
    {
        return push_part(stack, world, place, value, Step::Field(fields, position));
    }
    let methods = &stack.bindings().type_methods;
    if let Some(method) =
        methods.borrow().get(&value.content_type()).and_then(|it| it.get(stack, key))
    {
        return Ok(stack.anchored(method));
    }
    let step = match container {
        Container::Fields(fields) => Step::Field(fields, field_position(stack, world, fields)?),
        Container::List(len) => match check::integer(stack, key, "a list's index")?.try_into() {
            Ok(index) if (1..=len).contains(&index) => Step::Element(index - 1),
            _ => return Ok(stack.nil()),
        },
        Container::Enum(shape, current) => match check::text(stack, key, "a variant's name")? {
            VARIANT => return Ok(stack.string(shape.variants()[current].owner())),
            name if shape.position(name)? == current => Step::Variant(shape, current),
            _ => return Ok(stack.nil()),
        },
        Container::Map(_) => {
            let key = convert::to_value(stack, world, key)?;
            let entry = value.value_at(&key).map_err(|error| place.blame(world, error))?;
            let Some(entry) = entry else { return Ok(stack.nil()) };
            return push_entry(stack, world, place, || canonical_key(value, key, entry), entry);
        }
    };
    push_part(stack, world, place, value, step)
}

/// Pushes what lies one step inside `value`, which has that part. A variant gives its content, or
/// `true` if it has none.
fn push_part<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    place: &Place,
    value: &dyn Reflect,
    step: Step,
) -> Result<Val<'s>> {
    let steps: &[Step] = match step {
        Step::Variant(shape, at) => match &shape.variants()[at] {
            fields if fields.is_empty() => return Ok(stack.boolean(true)),
            fields if fields.is_wrapper() => &[step, Step::Field(fields, 0)],
            _ => &[step],
        },
        _ => &[step],
    };
    if let Some(&(Step::Field(_, position) | Step::Element(position))) = steps.last()
        && let Some(part) = value.part(position)
        && let Some(plain) = push_leaf(stack, world, part.view())?
    {
        return Ok(plain);
    }
    let attached = stack.attached(stack.arg(1));
    let cache = stack.as_table(attached).unwrap_or_else(|| {
        let cache = stack.table(0, 0);
        stack.attach(stack.arg(1), cache);
        cache
    });
    // One value has only one kind of step, so its position is key enough.
    Ok(push_cached(stack, world, cache, step.position() as i64 + 1, || place.join(steps)))
}

/// Pushes a map's entry. Its proxy is not cached, since keys come and go.
fn push_entry<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    place: &Place,
    key: impl FnOnce() -> Result<Value>,
    entry: &dyn Reflect,
) -> Result<Val<'s>> {
    Ok(match push_leaf(stack, world, entry.view())? {
        Some(plain) => plain,
        None => stack.object(Part::new(&stack.bindings().parts, world, place.join_entry(key()?))),
    })
}

/// Pushes the proxy under `key` in `cache`, or a new one if that no longer names the place.
pub(super) fn push_cached<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    cache: Table<'_>,
    key: i64,
    place: impl FnOnce() -> Place,
) -> Val<'s> {
    let cached = stack.get_element(cache, key);
    let is_current = |part: Rc<Part>| {
        part.is_in_place(world) && part.last_place().element().is_none_or(|at| at as i64 + 1 == key)
    };
    if stack.as_object(cached).is_some_and(is_current) {
        return cached;
    }
    let object = stack.object(Part::new(&stack.bindings().parts, world, place()));
    stack.set_element(cache, key, object);
    object
}

pub(super) fn len(stack: &mut Stack<'_>, world: &World) -> Result<Returns> {
    let place = own_place(stack, world)?;
    let len = match Container::of(world, &place, place.get(world)?)? {
        Container::List(len) | Container::Map(len) => len,
        Container::Fields(fields) if fields.names().is_empty() => fields.len(),
        _ => 0,
    };
    members::give(stack, world, len as i64)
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
            let part = push_part(stack, world, &place, value, step)?;
            match name {
                Some(name) => stack.set_field(parts, name, part),
                None => stack.set_element(parts, step.position() as i64 + 1, part),
            }
            Ok(())
        })
    };
    match Container::of(world, &place, value)? {
        Container::List(len) => (0..len).try_for_each(|at| add(Step::Element(at), None)),
        Container::Fields(fields) => (0..fields.len())
            .try_for_each(|at| add(Step::Field(fields, at), fields.names().get(at))),
        Container::Map(_) => value.entries().into_iter().try_for_each(|(key, entry)| {
            stack.scope(|stack| {
                let key = Value::copy_of(key)?;
                let lua_key = convert::push_value(stack, world, &key)?;
                let entry = push_entry(stack, world, &place, || Ok(key), entry)?;
                stack.set(parts, lua_key, entry);
                Ok(())
            })
        }),
        Container::Enum(shape, at) => {
            add(Step::Variant(shape, at), Some(&shape.variants()[at].owner()))
        }
    }
    .map(|()| parts)
}
