//! Reading a script's table as data, with what it inherits through `__index` tables.
//! No script runs meanwhile, but in [`index`].

use undangle::{Error, Result, World};

use super::tables::LONGEST_CHAIN;
use super::{check, instances, tables};
use crate::state::{Stack, Table, Type, Val};

/// What an inherited field is. A table may inherit from a template, or be an instance of a class.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Data,
    Function,
    /// A class such as `super`, or a constant of the class itself such as `Vector.zero`.
    OfClass,
}

/// Pushes the `__index` of a table's metatable, unless it has none or is a component.
#[inline]
fn parent<'s>(stack: &mut Stack<'s>, table: Table<'_>) -> Option<Val<'s>> {
    let metatable = stack.metatable(table)?;
    let index = stack.get_field(metatable, "__index");
    (!stack.is_nil(index) && !instances::is_or_was_instance(stack, table)).then_some(index)
}

/// Pushes a field of the table, or of one that it inherits from.
pub(super) fn field<'s>(stack: &mut Stack<'s>, table: Table<'_>, name: &str) -> Val<'s> {
    let mut holder = table;
    for _ in 0..LONGEST_CHAIN {
        let value = stack.get_field(holder, name);
        if !stack.is_nil(value) {
            return value;
        }
        let Some(next) = parent(stack, holder).and_then(|it| stack.as_table(it)) else { break };
        holder = next;
    }
    stack.nil()
}

/// Pushes `table[key]` as a script would get it, through an `__index` that is a function too.
#[inline]
pub(super) fn index<'s>(
    stack: &mut Stack<'s>,
    world: &mut World,
    table: Table<'_>,
    key: Val<'_>,
) -> Result<Val<'s>> {
    let mut holder = table;
    for _ in 0..LONGEST_CHAIN {
        let value = stack.get(holder, key);
        let Some(next) = stack.is_nil(value).then(|| parent(stack, holder)).flatten() else {
            return Ok(value);
        };
        let Some(next) = stack.as_table(next) else {
            return stack.call(world, next, &[holder.into(), key]);
        };
        holder = next;
    }
    Ok(stack.nil())
}

/// Flattens a table, with only the data that it inherits.
#[inline]
pub(super) fn data<'s: 't, 't>(stack: &mut Stack<'s>, table: Table<'t>) -> Result<Table<'t>> {
    flatten(stack, table, |_, _, field| field == Field::Data)
}

/// Merges a table's own fields with those that it inherits for which `is_wanted(key, kind)` holds.
/// Metamethods are never wanted. A table that inherits nothing is returned itself.
#[inline]
pub(super) fn flatten<'s: 't, 't>(
    stack: &mut Stack<'s>,
    table: Table<'t>,
    mut is_wanted: impl FnMut(&mut Stack<'_>, Val<'_>, Field) -> bool,
) -> Result<Table<'t>> {
    match parent(stack, table) {
        None => Ok(table),
        Some(first) => merge_chain(stack, table, first, &mut is_wanted),
    }
}

#[inline(never)]
fn merge_chain<'s>(
    stack: &mut Stack<'s>,
    table: Table<'_>,
    mut next: Val<'s>,
    is_wanted: &mut dyn FnMut(&mut Stack<'_>, Val<'_>, Field) -> bool,
) -> Result<Table<'s>> {
    let merged = stack.shallow_copy(table);
    for _ in 0..LONGEST_CHAIN {
        let opaque =
            "cannot list the fields that this table inherits, since its __index is no table";
        let ancestor = stack.as_table(next).ok_or_else(|| Error::invalid(opaque))?;
        if instances::is_or_was_instance(stack, ancestor)
            && instances::living(stack, next).is_none()
        {
            return Err(Error::invalid("this table inherits from a component that has gone"));
        }
        stack.visit_pairs(ancestor, |stack, key, value| {
            let is_metamethod = stack.as_bytes(key).is_some_and(|name| name.starts_with(b"__"));
            let (own, kind) = (stack.get(merged, key), kind_of(stack, ancestor, value));
            if stack.is_nil(own) && !is_metamethod && is_wanted(stack, key, kind) {
                stack.set(merged, key, value);
            }
        });
        let Some(further) = parent(stack, ancestor) else { return Ok(merged) };
        next = further;
    }
    Err(Error::invalid(format!(
        "a table may inherit from at most {LONGEST_CHAIN} others, without cycles"
    )))
}

fn kind_of(stack: &mut Stack<'_>, holder: Table<'_>, value: Val<'_>) -> Field {
    let Some(table) = stack.as_table(value) else {
        return if stack.type_of(value) == Type::Function { Field::Function } else { Field::Data };
    };
    let is_constant =
        parent(stack, table).is_some_and(|it| stack.address(it) == stack.address(holder));
    if is_constant || is_class(stack, table) { Field::OfClass } else { Field::Data }
}

/// Whether a table is written to be the metatable of others.
pub(super) fn is_class(stack: &mut Stack<'_>, table: Table<'_>) -> bool {
    tables::has_field(stack, table, "__index")
}

/// Reads an argument that is a table of data, or is left out.
#[inline]
pub(super) fn argument<'s>(
    stack: &mut Stack<'s>,
    at: usize,
    role: &str,
) -> Result<Option<Table<'s>>> {
    let table = check::optional(stack, at, role, check::table)?;
    table.map(|table| data(stack, table).map_err(|error| error.context(role))).transpose()
}

/// Pushes the option `name` from an argument that may be a table of that one option.
pub(super) fn only_option<'s>(
    stack: &mut Stack<'s>,
    at: usize,
    what: &str,
    name: &str,
) -> Result<Val<'s>> {
    let Some(options) = argument(stack, at, "the options")? else { return Ok(stack.nil()) };
    stack.for_each_pair(options, |stack, key, _| {
        match stack.as_bytes(key) == Some(name.as_bytes()) {
            true => Ok(()),
            false => Err(check::unknown_key(stack, what, key, [name])),
        }
    })?;
    Ok(stack.get_field(options, name))
}

/// Reads each element of an array.
pub(super) fn elements<T>(
    stack: &mut Stack<'_>,
    array: Table<'_>,
    read: impl Fn(&Stack<'_>, Val<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    let array = data(stack, array)?;
    let read_at = |index| {
        stack.scope(|stack| {
            let element = stack.get_element(array, index);
            (!stack.is_nil(element)).then(|| read(stack, element))
        })
    };
    let elements = (1..).map_while(read_at).collect::<Result<Vec<T>>>()?;
    // A set or a holed array would otherwise be cut short in silence.
    let mut entries = 0;
    stack.visit_pairs(array, |_, _, _| entries += 1);
    match entries == elements.len() {
        true => Ok(elements),
        false => Err(Error::invalid("expected an array, but the table has holes or other keys")),
    }
}
