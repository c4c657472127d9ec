//! Reading arguments, and saying what is wrong with them.

use std::fmt::Display;

use undangle::{Entity, Error, ErrorKind, Result, World};

use super::inherit;
use super::world::TheWorld;
use crate::raw::{Number, Returns, Stack, Table, Type, Val};

pub(super) fn invalid(reason: impl Display) -> Error {
    Error::new(ErrorKind::Invalid, reason)
}

/// A value in a few words, without running any script.
#[cold]
pub(super) fn describe(stack: &mut Stack<'_>, value: Val<'_>) -> String {
    match stack.type_of(value) {
        Type::Nil => "nil".to_owned(),
        Type::None => "world.none".to_owned(),
        Type::Boolean => stack.is_truthy(value).to_string(),
        Type::Number => match stack.as_number(value) {
            Some(Number::Float(number)) => format!("{number:?}"),
            _ => stack.as_integer(value).unwrap_or_default().to_string(),
        },
        Type::String => "a string".to_owned(),
        Type::Table => "a table".to_owned(),
        Type::Function => "a function".to_owned(),
        Type::Thread => "a coroutine".to_owned(),
        Type::Object => match stack.as_object::<Entity>(value) {
            Some(entity) => format!("entity {entity}"),
            None if stack.as_object::<TheWorld>(value).is_some() => "the world".to_owned(),
            None => "an object of another kind".to_owned(),
        },
    }
}

/// `role` is what the value is for, such as "a system's name".
#[cold]
pub(super) fn mismatch(stack: &mut Stack<'_>, value: Val<'_>, role: &str, expected: &str) -> Error {
    invalid(format_args!("{role} must be {expected}, but is {}", describe(stack, value)))
}

/// The error for a method whose first argument is not `expected`.
#[cold]
pub(crate) fn wrong_receiver(stack: &mut Stack<'_>, expected: &str) -> Error {
    let found = describe(stack, stack.arg(1));
    invalid(format_args!(
        "this method needs {expected}, but got {found}; call it with ':', not '.'"
    ))
}

pub(super) fn text<'v>(stack: &mut Stack<'_>, value: Val<'v>, role: &str) -> Result<&'v str> {
    let bytes = stack.as_bytes(value).ok_or_else(|| mismatch(stack, value, role, "a string"))?;
    str::from_utf8(bytes).map_err(|_| invalid(format_args!("{role} must be UTF-8 text")))
}

#[inline]
pub(super) fn number(stack: &mut Stack<'_>, value: Val<'_>, role: &str) -> Result<f64> {
    match stack.as_number(value) {
        Some(Number::Float(number)) => Ok(number),
        Some(Number::Int(number)) => Ok(number as f64),
        None => Err(mismatch(stack, value, role, "a number")),
    }
}

pub(super) fn integer(stack: &mut Stack<'_>, value: Val<'_>, role: &str) -> Result<i64> {
    stack.as_integer(value).ok_or_else(|| mismatch(stack, value, role, "a whole number"))
}

pub(super) fn table<'v>(stack: &mut Stack<'_>, value: Val<'v>, role: &str) -> Result<Table<'v>> {
    stack.as_table(value).ok_or_else(|| mismatch(stack, value, role, "a table"))
}

/// A table of data, with all that it inherits.
#[inline]
pub(super) fn data<'s>(stack: &mut Stack<'s>, value: Val<'s>, role: &str) -> Result<Table<'s>> {
    let table = table(stack, value, role)?;
    inherit::data(stack, table).map_err(|error| error.context(role))
}

pub(super) fn function<'v>(stack: &mut Stack<'_>, value: Val<'v>, role: &str) -> Result<Val<'v>> {
    match stack.type_of(value) {
        Type::Function => Ok(value),
        _ => Err(mismatch(stack, value, role, "a function")),
    }
}

/// A handle, in any state.
#[inline]
pub(super) fn entity(stack: &mut Stack<'_>, value: Val<'_>, role: &str) -> Result<Entity> {
    stack.as_object(value).ok_or_else(|| mismatch(stack, value, role, "an entity"))
}

/// Whether it is nil, or `world.none`, which stands for nil.
#[inline]
pub(super) fn is_absent(stack: &Stack<'_>, value: Val<'_>) -> bool {
    matches!(stack.type_of(value), Type::Nil | Type::None)
}

/// `None` for nil and `world.none`; otherwise what `read` makes of the value.
#[inline]
pub(super) fn optional<'s, 'v, T>(
    stack: &mut Stack<'s>,
    value: Val<'v>,
    role: &str,
    read: impl FnOnce(&mut Stack<'s>, Val<'v>, &str) -> Result<T>,
) -> Result<Option<T>> {
    if is_absent(stack, value) { Ok(None) } else { read(stack, value, role).map(Some) }
}

/// The number of arguments of a method that takes any number.
pub(super) const ANY: usize = usize::MAX;

/// Fails if the running function has been given more than `most` arguments, from the position `first`
/// on. Surplus nils lose nothing. Nor is it a slip to pass a method as a callback that ignores its data.
#[inline(always)]
pub(crate) fn at_most_arguments(stack: &Stack<'_>, first: usize, most: usize) -> Result<()> {
    let given = (stack.arg_count() + 1).saturating_sub(first);
    if given <= most { Ok(()) } else { refuse_surplus(stack, first, most) }
}

#[cold]
fn refuse_surplus(stack: &Stack<'_>, first: usize, most: usize) -> Result<()> {
    let last = (first + most..=stack.arg_count()).rfind(|&at| !is_absent(stack, stack.arg(at)));
    match last.filter(|_| !stack.is_called_by_rust()) {
        None => Ok(()),
        Some(last) => {
            let given = last + 1 - first;
            Err(invalid(format_args!("too many arguments: this takes {most}, but got {given}")))
        }
    }
}

/// The Lua function for a method that takes at most `MOST` arguments after its receiver.
pub(super) fn method<'s, const MOST: usize>(stack: &mut Stack<'s>, body: impl Native) -> Val<'s> {
    stack.function(move |stack, world| {
        at_most_arguments(stack, 2, MOST).and_then(|()| body(stack, world))
    })
}

/// A native function that captures nothing.
pub(super) trait Native:
    Fn(&mut Stack<'_>, &mut World) -> Result<Returns> + Copy + 'static
{
}

impl<F: Fn(&mut Stack<'_>, &mut World) -> Result<Returns> + Copy + 'static> Native for F {}

/// Reads each element of an array.
pub(super) fn elements<T>(
    stack: &mut Stack<'_>,
    array: Table<'_>,
    mut read: impl FnMut(&mut Stack<'_>, Val<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    let array = inherit::data(stack, array)?;
    let mut read_at = |index| {
        stack.scope(|stack| {
            let element = stack.get_element(array, index);
            if stack.is_nil(element) { None } else { Some(read(stack, element)) }
        })
    };
    let elements = (1..).map_while(&mut read_at).collect::<Result<Vec<T>>>()?;
    // A set or a holed array would otherwise be cut short in silence.
    let mut entries = 0;
    stack.for_each_pair(array, |_, _, _| {
        entries += 1;
        Ok(())
    })?;
    match entries == elements.len() {
        true => Ok(elements),
        false => Err(invalid("expected an array, but the table has holes or other keys")),
    }
}

/// Components and relations start with a capital; other names are the runtime's and the host's.
pub(super) fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub(super) fn capitalised<'v>(
    stack: &mut Stack<'_>,
    value: Val<'v>,
    role: &str,
) -> Result<&'v str> {
    let name = text(stack, value, role)?;
    match is_capitalised(name) {
        true => Ok(name),
        false => Err(invalid(format_args!("{role} must start with a capital letter: {name:?}"))),
    }
}
