//! Rust values as scripts see them.
//!
//! A component's object holds its reference. An object for something inside it, or for a resource,
//! holds a [`Part`]. Each object keeps those for its own parts in an attached table, so that
//! `e.Transform.pos` is the same object each time, and allocates only once.

pub(super) mod parts;
mod read;
mod write;

use std::any::TypeId;
use std::rc::Rc;

use undangle::dynamic::AnyRef;
use undangle::inspect::Subject;
use undangle::reflect::{Enum, Fields, Value, View};
use undangle::{ErrorKind, Reflect, Result, Uid, World};

pub(super) use read::push_plain;

use super::bindings::RESOURCES;
use super::place::{Place, Step};
use super::{components, names};
use crate::raw::{Returns, Stack, Table, Val};
use parts::Part;

/// What the keys of a value mean.
#[derive(Clone, Copy)]
enum Inside {
    Fields(&'static Fields),
    List(usize),
    Map(usize),
    Enum(&'static Enum, usize),
}

impl Inside {
    fn of(world: &World, place: &Place, value: &dyn Reflect) -> Result<Self> {
        match (value.view(), place.last_step()) {
            (View::Enum(shape, variant), Some(Step::Variant(..))) => {
                Ok(Self::Fields(&shape.variants()[variant]))
            }
            (View::Enum(shape, variant), _) => Ok(Self::Enum(shape, variant)),
            (View::Struct(fields), _) => Ok(Self::Fields(fields)),
            (View::List(len), _) => Ok(Self::List(len)),
            (View::Map(len), _) => Ok(Self::Map(len)),
            // An `Option` that has become `None`.
            _ => Err(place.gone(world)),
        }
    }
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<AnyRef>("component");
    stack.compare_payloads::<AnyRef>();
    stack.metamethod_with_shortcut("__index", read::index_number, read::index_component);
    stack.metamethod_with_shortcut("__newindex", write::assign_number, write::assign_component);
    install_common::<AnyRef>(stack);

    stack.define_class::<Rc<Part>>("field");
    stack.metamethod("__index", read::index_part);
    stack.metamethod("__newindex", write::assign_part);
    stack.compare_payloads::<Rc<Part>>();
    install_common::<Rc<Part>>(stack);
}

fn install_common<T: Clone + 'static>(stack: &mut Stack<'_>) {
    stack.metamethod("__len", |stack: &mut Stack<'_>, world: &mut World, _: T| {
        read::len(stack, world)
    });
    stack.metamethod("__pairs", |stack: &mut Stack<'_>, world: &mut World, _: T| {
        read::pairs(stack, world)
    });
    stack.metamethod("__tostring", |stack: &mut Stack<'_>, world: &mut World, _: T| {
        to_string(stack, world)
    });
}

/// `None` if the value is no Rust value's object.
pub(crate) fn as_place(
    stack: &Stack<'_>,
    world: &World,
    value: Val<'_>,
) -> Result<Option<Rc<Place>>> {
    if let Some(reference) = stack.as_object::<AnyRef>(value) {
        return Ok(Some(Rc::new(Place::component(reference))));
    }
    stack.as_object::<Rc<Part>>(value).map(|part| part.place(world)).transpose()
}

/// The place of the object whose metamethod is running.
fn own_place(stack: &Stack<'_>, world: &World) -> Result<Rc<Place>> {
    Ok(as_place(stack, world, stack.arg(1))?.expect("this is its metamethod"))
}

/// Whether it is the object of a resource, or of something inside a Rust value.
pub(super) fn is_part(stack: &Stack<'_>, value: Val<'_>) -> bool {
    stack.as_object::<Rc<Part>>(value).is_some()
}

/// A copy of what such an object stands for.
pub(super) fn copy_of_part(
    stack: &Stack<'_>,
    world: &World,
    value: Val<'_>,
) -> Option<Result<Value>> {
    stack.as_object::<Rc<Part>>(value).map(|part| part.value(world))
}

pub(super) fn is_valid(stack: &mut Stack<'_>, world: &World, value: Val<'_>) -> bool {
    if let Some(reference) = stack.as_object::<AnyRef>(value) {
        return world.try_reflect(reference).is_some();
    }
    let Ok(Some(place)) = as_place(stack, world, value) else { return false };
    place.root_id(world).is_some()
        && place.get(world).and_then(|value| Inside::of(world, &place, value)).is_ok()
}

/// The key of an `entry` of `map`, spelt in one way however it was given, so that all paths to it are equal.
fn own_key(map: &dyn Reflect, given: Value, entry: &dyn Reflect) -> Result<Value> {
    let is_entry = |other: &dyn Reflect| std::ptr::addr_eq(other, entry) && size_of_val(entry) > 0;
    Ok(match given {
        Value::Int(_) | Value::Bool(_) | Value::Entity(_) => given,
        Value::Text(ref text) => {
            let as_uid = Value::Text(Uid::from(text).to_string());
            if map.value_at(&as_uid).ok().flatten().is_some_and(is_entry) { as_uid } else { given }
        }
        _ => match map.entries().into_iter().find(|&(_, other)| is_entry(other)) {
            Some((key, _)) => Value::copy_of(key)?,
            None => given,
        },
    })
}

pub(crate) fn add_type_method(stack: &mut Stack<'_>, ty: TypeId, name: &str, method: Val<'_>) {
    let method = stack.anchor(method);
    stack.bindings().type_methods.borrow_mut().entry(ty).or_default().insert(stack, name, method);
}

/// `world:resource(name)`
pub(super) fn resource(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let id = components::named(stack, world, stack.arg(2)).map_err(|error| match error.kind() {
        ErrorKind::UnknownName => {
            let known = world.subjects().into_iter();
            let resources = known.filter(|(_, subject)| matches!(subject, Subject::Resource(_)));
            names::unknown_key(stack, "resource", stack.arg(2), resources.map(|(name, _)| name))
        }
        _ => error,
    })?;
    world.reflect_resource(id)?;
    let resources = stack.anchored_table(RESOURCES);
    let object = cached_part(stack, world, resources, id.index() as i64, || Place::resource(id));
    Ok(stack.give(object))
}

fn cached_part<'s>(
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
    let object = stack.object(Part::new(stack, world, place()));
    stack.set_element(cache, key, object);
    object
}

/// A part's key in its parent's attached table. One value has only one kind of step.
fn cache_key(step: Step) -> i64 {
    match step {
        Step::Field(_, position) | Step::Element(position) | Step::Variant(_, position) => {
            position as i64 + 1
        }
        Step::Entry(_) => unreachable!("an entry's object is not cached"),
    }
}

fn to_string(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let text = match stack.as_object::<Rc<Part>>(stack.arg(1)) {
        Some(part) if part.is_in_place(world) => part.last_place().describe(world),
        Some(_) => "a value that has been replaced".to_owned(),
        None => own_place(stack, world)?.describe(world),
    };
    let text = stack.string(text);
    Ok(stack.give(text))
}

/// The position of the field called `key`, without the cost of an error.
#[inline(always)]
fn named_position(stack: &Stack<'_>, fields: &Fields, key: Val<'_>) -> Option<usize> {
    let key = stack.as_bytes(key)?;
    // Names are short, so comparing byte by byte beats a call to `memcmp`.
    fields
        .names()
        .iter()
        .position(|name| name.len() == key.len() && name.bytes().zip(key).all(|(a, &b)| a == b))
}

fn field_position(
    stack: &mut Stack<'_>,
    world: &World,
    fields: &Fields,
    key: Val<'_>,
) -> Result<usize> {
    match named_position(stack, fields, key) {
        Some(position) => Ok(position),
        None => fields.position_of_key(&super::convert::to_value(stack, world, key)?),
    }
}
