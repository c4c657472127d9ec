//! What a proxy stands for, and what the keys of that value mean.

use std::rc::Rc;

use undangle::reflect::{Enum, Fields, Value, View};
use undangle::{Reflect, Result, Uid, World};

use crate::api::convert;
use crate::state::parts::Part;
use crate::state::place::{Place, Root, Step};
use crate::state::{Stack, Val};

/// A Rust value that has parts.
#[derive(Clone, Copy)]
pub(super) enum Container {
    Fields(&'static Fields),
    List(usize),
    Map(usize),
    Enum(&'static Enum, usize),
}

impl Container {
    pub(super) fn of(world: &World, place: &Place, value: &dyn Reflect) -> Result<Self> {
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

/// Returns where a proxy's value is, or `None` if it is no proxy.
pub(crate) fn as_place(stack: &Stack<'_>, world: &World, it: Val<'_>) -> Result<Option<Rc<Place>>> {
    if let Some(reference) = stack.as_object(it) {
        return Ok(Some(Rc::new(Place::new(Root::Component(reference)))));
    }
    stack.as_object::<Rc<Part>>(it).map(|part| part.place(world)).transpose()
}

/// Returns the place of the proxy whose metamethod is running.
pub(super) fn own_place(stack: &Stack<'_>, world: &World) -> Result<Rc<Place>> {
    Ok(as_place(stack, world, stack.arg(1))?.expect("this is its metamethod"))
}

/// Spells the key of an `entry` of `map` in one way, however it was given, so that all paths to it
/// are equal.
pub(super) fn canonical_key(map: &dyn Reflect, given: Value, entry: &dyn Reflect) -> Result<Value> {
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

/// Finds the field that the key of the running metamethod names, without the cost of an error.
#[inline]
pub(super) fn named_position(stack: &Stack<'_>, fields: &Fields) -> Option<usize> {
    let key = stack.as_bytes(stack.arg(2))?;
    // Names are short, so comparing byte by byte beats a call to `memcmp`.
    let is_key = |it: &&str| it.len() == key.len() && it.bytes().zip(key).all(|(a, &b)| a == b);
    fields.names().iter().position(is_key)
}

/// Finds the field that the key names or numbers.
pub(super) fn field_position(stack: &mut Stack<'_>, world: &World, of: &Fields) -> Result<usize> {
    match named_position(stack, of) {
        Some(position) => Ok(position),
        None => of.position_of_key(&convert::to_value(stack, world, stack.arg(2))?),
    }
}
