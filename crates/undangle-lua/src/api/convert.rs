//! Between Lua values and the core's [`Value`], which is how data reaches Rust types.

use std::rc::Rc;

use undangle::reflect::{MAX_DEPTH, Value, View};
use undangle::{Error, ErrorKind, Result, World};

use super::check::describe;
use super::{handles, inherit, instances, record};
use crate::state::parts::Part;
use crate::state::{Stack, Table, Type, Val};

/// The most that one copy may take. A table that shares its parts is small in Lua and vast as a tree.
const MAX_BYTES: usize = 256 << 20;

/// Copies a Lua value. Handles and Rust components stay references.
#[inline(always)]
pub(crate) fn to_value(stack: &mut Stack<'_>, world: &World, value: Val<'_>) -> Result<Value> {
    match stack.as_number(value) {
        Some(number) => Ok(number.into()),
        None => Reader { world, bytes_left: MAX_BYTES }.read(stack, value, 0),
    }
}

/// Copies a value that has no parts: a scalar, a string, a handle or a Rust component's reference.
#[inline]
pub(super) fn to_leaf(stack: &Stack<'_>, value: Val<'_>) -> Option<Value> {
    Some(match stack.type_of(value) {
        Type::Nil | Type::None => Value::Nil,
        Type::Boolean => Value::Bool(stack.is_truthy(value)),
        Type::Number => stack.as_number(value)?.into(),
        Type::String => record::string(stack.as_bytes(value)?),
        _ => match stack.as_object(value) {
            Some(entity) => Value::Entity(entity),
            None => Value::Ref(stack.as_object(value)?),
        },
    })
}

/// Copies a boolean, a number or a string. Anything else gives nil.
pub(super) fn to_scalar(stack: &Stack<'_>, value: Val<'_>) -> Value {
    to_leaf(stack, value)
        .filter(|it| !matches!(it, Value::Entity(_) | Value::Ref(_)))
        .unwrap_or_default()
}

struct Reader<'w> {
    world: &'w World,
    bytes_left: usize,
}

impl Reader<'_> {
    fn read(&mut self, stack: &mut Stack<'_>, value: Val<'_>, depth: usize) -> Result<Value> {
        self.spend(size_of::<Value>() + stack.as_bytes(value).map_or(0, <[u8]>::len))?;
        if let Some(table) = stack.as_table(value) {
            return stack.scope(|stack| self.read_table(stack, table, depth));
        }
        match to_leaf(stack, value) {
            Some(Value::Bytes(_)) => Err(Error::invalid("a string for Rust must be UTF-8")),
            Some(leaf) => Ok(leaf),
            None => {
                let plain = "booleans, numbers, strings, handles, references and tables of those";
                let refuse =
                    || Error::invalid(describe(stack, value) + " is not plain data: " + plain);
                let copy =
                    stack.as_object::<Rc<Part>>(value).ok_or_else(refuse)?.value(self.world)?;
                self.spend(copy.size_in_bytes()).map(|()| copy)
            }
        }
    }

    fn read_table(&mut self, stack: &mut Stack<'_>, it: Table<'_>, depth: usize) -> Result<Value> {
        fn rank(key: &Value) -> (u8, i128, &str) {
            match key {
                Value::Int(number) => (0, *number, ""),
                Value::Text(name) => (1, 0, name),
                _ => (2, 0, ""),
            }
        }
        if depth == MAX_DEPTH {
            let reason =
                format_args!("a table for Rust may nest at most {MAX_DEPTH} deep, without cycles");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        instances::of_table(stack, self.world, it)?;
        let (table, mut entries) = (inherit::data(stack, it)?, Vec::new());
        stack.for_each_pair(table, |stack, key, value| {
            let key = self.read(stack, key, depth + 1)?;
            let value = self.read(stack, value, depth + 1).map_err(|error| match &key {
                Value::Text(name) if error.kind() != ErrorKind::Limit => error.in_field(name),
                _ => error,
            })?;
            entries.push((key, value));
            Ok(())
        })?;
        // Numbers and names are sorted, so that equal tables give equal copies.
        entries.sort_by(|(a, _), (b, _)| rank(a).cmp(&rank(b)));
        Ok(list_or_map(entries))
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| {
            let reason = format_args!("a value for Rust may take at most {} MiB", MAX_BYTES >> 20);
            Error::new(ErrorKind::Limit, reason)
        })?;
        Ok(())
    }
}

/// Makes a list of a table's entries if their keys are 1 to n, and otherwise a map.
pub(super) fn list_or_map(mut entries: Vec<(Value, Value)>) -> Value {
    let indices = 1..=entries.len() as i128;
    let index = |(key, _): &(Value, Value)| match *key {
        Value::Int(index) if indices.contains(&index) => Some(index),
        _ => None,
    };
    if !entries.iter().all(|entry| index(entry).is_some()) {
        return Value::Map(entries);
    }
    entries.sort_unstable_by_key(index);
    Value::List(entries.into_iter().map(|(_, element)| element).collect())
}

/// Makes a map from names.
pub(super) fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Map(fields.into_iter().map(|(name, it)| (Value::Text(name.to_owned()), it)).collect())
}

/// Visits the keys and values of a list or a map, as Lua numbers them. Returns `None` for any other
/// value.
pub(super) fn for_each_entry(
    value: &Value,
    mut visit: impl FnMut(&Value, &Value) -> Result<()>,
) -> Option<Result<()>> {
    Some(match value {
        Value::List(list) => (1..).zip(list).try_for_each(|(at, it)| visit(&Value::Int(at), it)),
        Value::Map(entries) => entries.iter().try_for_each(|(key, value)| visit(key, value)),
        _ => return None,
    })
}

#[inline]
fn push_integer<'s>(stack: &mut Stack<'s>, number: i128) -> Result<Val<'s>> {
    let too_large = |_| Error::invalid(format_args!("{number} does not fit a Lua integer"));
    Ok(stack.integer(number.try_into().map_err(too_large)?))
}

/// Pushes a Rust value that needs no proxy: a scalar, a reference, or the name of a variant without
/// fields.
#[inline(always)]
pub(super) fn push_leaf<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    view: View<'_>,
) -> Result<Option<Val<'s>>> {
    Ok(Some(match view {
        View::Float(number) => stack.float(number),
        View::Int(number) => push_integer(stack, number)?,
        View::Nil => stack.nil(),
        View::Bool(boolean) => stack.boolean(boolean),
        View::Text(text) => stack.string(text),
        View::Char(letter) => stack.string(letter.to_string()),
        View::Uid(uid) => stack.string(uid.to_string()),
        View::Entity(entity) => handles::push_handle(stack, world, entity),
        View::Ref(reference) => handles::push_reference(stack, world, reference),
        View::Enum(shape, variant) if shape.variants()[variant].is_empty() => {
            stack.string(shape.variants()[variant].owner())
        }
        _ => return Ok(None),
    }))
}

/// Pushes a copy of a value, as plain tables.
#[inline(always)]
pub(crate) fn push_value<'s>(stack: &mut Stack<'s>, world: &World, it: &Value) -> Result<Val<'s>> {
    Ok(match *it {
        Value::Nil => stack.nil(),
        Value::Bool(boolean) => stack.boolean(boolean),
        Value::Int(number) => push_integer(stack, number)?,
        Value::Float(number) => stack.float(number),
        Value::Text(ref text) => stack.string(text),
        Value::Entity(entity) => handles::push_handle(stack, world, entity),
        Value::Ref(reference) => handles::push_reference(stack, world, reference),
        _ => push_table(stack, world, it, false)?,
    })
}

/// Pushes a component's fields. One that is nil becomes `world.none`, to go over its default.
pub(crate) fn push_fields<'s>(stack: &mut Stack<'s>, world: &World, it: &Value) -> Result<Val<'s>> {
    match it {
        Value::Map(_) => push_table(stack, world, it, true),
        _ => push_value(stack, world, it),
    }
}

#[inline(never)]
fn push_table<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    value: &Value,
    keeps_nil: bool,
) -> Result<Val<'s>> {
    let table = stack.table(0, 0);
    let filled = for_each_entry(value, |key, value| {
        stack.scope(|stack| {
            let lua_key = push_value(stack, world, key)?;
            let lua_value = match value {
                Value::Nil if keeps_nil => stack.none(),
                _ => push_value(stack, world, value)?,
            };
            match stack.set(table, lua_key, lua_value) {
                true => Ok(()),
                false => Err(Error::invalid(format_args!("{key} cannot be the key of a table"))),
            }
        })
    });
    filled.ok_or_else(|| Error::invalid(format_args!("{value} cannot be given to a script")))??;
    Ok(table.into())
}
