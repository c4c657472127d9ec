//! Reading what a script's table inherits through `__index` tables. No script runs meanwhile.

use undangle::Result;

use super::check::invalid;
use super::{copy, script_component};
use crate::raw::{Stack, Table, Type, Val};

/// The most tables that one may inherit from. It ends a circle.
const LONGEST_CHAIN: usize = 100;

/// What an inherited field is. A table may inherit from a template, or be an instance of a class.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Data,
    Function,
    /// A class such as `super`, or a constant of the class itself such as `Vector.zero`.
    OfClass,
}

/// The `__index` of a table's metatable, unless it has none or is a component.
#[inline]
fn parent<'s>(stack: &mut Stack<'s>, table: Table<'_>) -> Option<Val<'s>> {
    let metatable = stack.metatable(table)?;
    let index = stack.get_field(metatable, "__index");
    (!stack.is_nil(index) && !script_component::is_or_was_instance(stack, table)).then_some(index)
}

/// A field of the table, or of one that it inherits from.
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

/// As [`flatten`], with only the data that it inherits.
#[inline]
pub(super) fn data<'s: 't, 't>(stack: &mut Stack<'s>, table: Table<'t>) -> Result<Table<'t>> {
    flatten(stack, table, |_, _, field| field == Field::Data)
}

/// The table itself if it inherits nothing. Otherwise a new one with its own fields, and those that it
/// inherits for which `is_wanted(key, kind)` holds. Metamethods are never wanted.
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
    let merged = copy::shallow(stack, table);
    for _ in 0..LONGEST_CHAIN {
        let ancestor = stack.as_table(next).ok_or_else(|| {
            invalid(
                "cannot list the fields that this table inherits, since its __index is no table",
            )
        })?;
        if script_component::is_or_was_instance(stack, ancestor)
            && script_component::living_instance(stack, next).is_none()
        {
            return Err(invalid("this table inherits from a component that has gone"));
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
    Err(invalid(format_args!(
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
    let index = stack.get_field(table, "__index");
    !stack.is_nil(index)
}
