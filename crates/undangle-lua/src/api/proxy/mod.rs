//! Rust values as scripts see them.
//!
//! A component's object holds its reference. An object for something inside it, or for a resource,
//! holds a [`Place`]. Each object keeps those for its own parts in an attached table, so that
//! `e.Transform.pos` is the same object each time, and allocates only once.

mod read;
mod write;

use std::any::TypeId;
use std::cell::Cell;
use std::rc::Rc;

use undangle::dynamic::AnyRef;
use undangle::inspect::Subject;
use undangle::reflect::{Enum, Fields, View};
use undangle::{Error, ErrorKind, Reflect, Result, World};

pub(super) use read::push_plain;
pub(super) use write::{end_elements_in, end_elements_of};

use super::bindings::RESOURCES;
use super::place::{Place, Step};
use super::{components, names};
use crate::raw::{Returns, Stack, Table, Val};

struct Part {
    place: Place,
    fate: Cell<Fate>,
}

/// A list element's place is its position. Once a script puts another element there, the old
/// one's objects must not reach the new one.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    InPlace,
    /// The attached table is now a copy of the old element, which can be read and stored again.
    /// That is what lets swaps, `table.sort` and `table.remove` work.
    Detached,
    Ended,
}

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

impl Part {
    fn new(place: Place) -> Rc<Self> {
        Rc::new(Self { place, fate: Cell::new(Fate::InPlace) })
    }

    fn place(&self) -> Result<&Place> {
        match self.fate.get() {
            Fate::InPlace => Ok(&self.place),
            _ => Err(Error::new(ErrorKind::Stale, "this element has been replaced in its list")),
        }
    }
}

/// `None` if the value is no Rust value's object.
pub(crate) fn as_place(stack: &mut Stack<'_>, value: Val<'_>) -> Result<Option<Place>> {
    if let Some(reference) = stack.as_object::<AnyRef>(value) {
        return Ok(Some(Place::component(reference)));
    }
    stack.as_object::<Rc<Part>>(value).map(|part| part.place().cloned()).transpose()
}

/// The copy that a replaced list element keeps.
pub(super) fn detached_copy<'s>(stack: &mut Stack<'s>, value: Val<'_>) -> Option<Table<'s>> {
    stack.as_object::<Rc<Part>>(value).filter(|part| part.fate.get() == Fate::Detached)?;
    let copy = stack.attached(value);
    stack.as_table(copy)
}

pub(super) fn is_valid(stack: &mut Stack<'_>, world: &World, value: Val<'_>) -> bool {
    if let Some(reference) = stack.as_object::<AnyRef>(value) {
        return world.try_reflect(reference).is_some();
    }
    let Ok(Some(place)) = as_place(stack, value) else { return false };
    place.get(world).and_then(|value| Inside::of(world, &place, value)).is_ok()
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
    let object = cached_part(stack, resources, id.index() as i64, || Place::resource(id));
    Ok(stack.give(object))
}

fn cached_part<'s>(
    stack: &mut Stack<'s>,
    cache: Table<'_>,
    key: i64,
    place: impl FnOnce() -> Place,
) -> Val<'s> {
    let cached = stack.get_element(cache, key);
    if !stack.is_nil(cached) {
        return cached;
    }
    let object = stack.object(Part::new(place()));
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
    let text = match as_place(stack, stack.arg(1)) {
        Ok(Some(place)) => place.describe(world),
        _ => "a replaced element".to_owned(),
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
