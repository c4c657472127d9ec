//! Between Lua values and the core's [`Value`], which is how data reaches Rust types.

use undangle::dynamic::AnyRef;
use undangle::reflect::{MAX_DEPTH, Value};
use undangle::{Entity, Error, ErrorKind, Result, World};

use super::check::{describe, invalid};
use super::{handles, inherit, proxy, script_component};
use crate::raw::{Stack, Table, Type, Val};

/// A table that shares its parts can be small in Lua and vast as a tree, so a copy is bounded.
const MAX_BYTES: usize = 256 << 20;

/// A copy of a Lua value. Handles and Rust components stay references.
#[inline(always)]
pub(crate) fn to_value(stack: &mut Stack<'_>, world: &World, value: Val<'_>) -> Result<Value> {
    match stack.as_number(value) {
        Some(number) => Ok(number.into()),
        None => Reader { world, bytes_left: MAX_BYTES }.read(stack, value, 0),
    }
}

struct Reader<'w> {
    world: &'w World,
    bytes_left: usize,
}

impl Reader<'_> {
    fn read(&mut self, stack: &mut Stack<'_>, value: Val<'_>, depth: usize) -> Result<Value> {
        self.spend(size_of::<Value>())?;
        if let Some(number) = stack.as_number(value) {
            return Ok(number.into());
        }
        if let Some(bytes) = stack.as_bytes(value) {
            self.spend(bytes.len())?;
            let text =
                str::from_utf8(bytes).map_err(|_| invalid("a string for Rust must be UTF-8"))?;
            return Ok(Value::Text(text.to_owned()));
        }
        if let Some(table) = stack.as_table(value) {
            return stack.scope(|stack| self.read_table(stack, table, depth));
        }
        match stack.type_of(value) {
            Type::Nil | Type::None => Ok(Value::Nil),
            Type::Boolean => Ok(Value::Bool(stack.is_truthy(value))),
            _ => self.read_object(stack, value),
        }
    }

    fn read_object(&mut self, stack: &mut Stack<'_>, value: Val<'_>) -> Result<Value> {
        if let Some(entity) = stack.as_object::<Entity>(value) {
            return Ok(Value::Entity(entity));
        }
        if let Some(reference) = stack.as_object::<AnyRef>(value) {
            return Ok(Value::Ref(reference));
        }
        let Some(copy) = proxy::copy_of_part(stack, self.world, value).transpose()? else {
            return Err(invalid(format_args!(
                "{} cannot be given to Rust",
                describe(stack, value)
            )));
        };
        self.spend(weight(&copy))?;
        Ok(copy)
    }

    fn read_table(
        &mut self,
        stack: &mut Stack<'_>,
        table: Table<'_>,
        depth: usize,
    ) -> Result<Value> {
        if depth == MAX_DEPTH {
            let reason =
                format_args!("a table for Rust may nest at most {MAX_DEPTH} deep, without cycles");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        script_component::instance_of(stack, self.world, table)?;
        let mut entries = Vec::new();
        let table = inherit::data(stack, table)?;
        stack.for_each_pair(table, |stack, key, value| {
            let key = self.read(stack, key, depth + 1)?;
            let value = self.read(stack, value, depth + 1).map_err(|error| match &key {
                Value::Text(name) if error.kind() != ErrorKind::Limit => error.in_field(name),
                _ => error,
            })?;
            entries.push((key, value));
            Ok(())
        })?;
        Ok(from_entries(entries))
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| {
            let reason = format_args!("a value for Rust may take at most {} MiB", MAX_BYTES >> 20);
            Error::new(ErrorKind::Limit, reason)
        })?;
        Ok(())
    }
}

/// Roughly the bytes that a value takes.
pub(super) fn weight(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::Text(text) => text.len(),
            Value::List(elements) => elements.iter().map(weight).sum(),
            Value::Map(entries) => {
                entries.iter().map(|(key, value)| weight(key) + weight(value)).sum()
            }
            _ => 0,
        }
}

/// A list if the keys are 1 to n. Numbers and names are sorted, since `next` has no fixed order.
fn from_entries(mut entries: Vec<(Value, Value)>) -> Value {
    fn rank(key: &Value) -> (u8, i128, &str) {
        match key {
            Value::Int(number) => (0, *number, ""),
            Value::Text(name) => (1, 0, name),
            _ => (2, 0, ""),
        }
    }
    entries.sort_by(|(a, _), (b, _)| rank(a).cmp(&rank(b)));
    if (1..).zip(&entries).all(|(index, (key, _))| *key == Value::Int(index)) {
        return Value::List(entries.into_iter().map(|(_, element)| element).collect());
    }
    Value::Map(entries)
}

#[inline(always)]
pub(super) fn push_integer<'s>(stack: &mut Stack<'s>, number: i128) -> Result<Val<'s>> {
    match i64::try_from(number) {
        Ok(number) => Ok(stack.integer(number)),
        Err(_) => Err(invalid(format_args!("{number} does not fit a Lua integer"))),
    }
}

/// A Lua copy of a value, as plain tables.
#[inline(always)]
pub(crate) fn push_value<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    value: &Value,
) -> Result<Val<'s>> {
    Ok(match *value {
        Value::Nil => stack.nil(),
        Value::Bool(boolean) => stack.boolean(boolean),
        Value::Int(number) => push_integer(stack, number)?,
        Value::Float(number) => stack.float(number),
        Value::Text(ref text) => stack.string(text),
        Value::Entity(entity) => handles::push_handle(stack, world, entity),
        Value::Ref(reference) => handles::push_reference(stack, world, reference)?,
        _ => push_table(stack, world, value, false)?,
    })
}

/// As [`push_value`], but a field that is nil becomes `world.none`, to go over its default.
pub(crate) fn push_fields<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    value: &Value,
) -> Result<Val<'s>> {
    match value {
        Value::Map(_) => push_table(stack, world, value, true),
        _ => push_value(stack, world, value),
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
    let mut set = |key: &Value, value: &Value| {
        stack.scope(|stack| {
            let lua_key = push_value(stack, world, key)?;
            let lua_value = match value {
                Value::Nil if keeps_nil => stack.none(),
                _ => push_value(stack, world, value)?,
            };
            match stack.set(table, lua_key, lua_value) {
                true => Ok(()),
                false => Err(invalid(format_args!("{key} cannot be the key of a table"))),
            }
        })
    };
    match value {
        Value::List(elements) => {
            (1..)
                .zip(elements)
                .try_for_each(|(index, element)| set(&Value::Int(index), element))?;
        }
        Value::Map(entries) => entries.iter().try_for_each(|(key, value)| set(key, value))?,
        _ => return Err(invalid(format_args!("{value} cannot be given to a script"))),
    }
    Ok(table.into())
}
