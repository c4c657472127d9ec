//! Globals by dotted name, and `storage`.

use undangle::{Error, Result};

use super::{check, inherit, instances, tables};
use crate::state::{Stack, Table, Val};

/// Pushes the value at a path like `ai.choose`; nil if anything on the way is missing.
pub(crate) fn get<'s>(stack: &mut Stack<'s>, path: &str) -> Val<'s> {
    let globals = stack.globals().into();
    path.split('.').fold(globals, |holder, name| match stack.as_table(holder) {
        Some(table) => inherit::field(stack, table, name),
        None => stack.nil(),
    })
}

/// Pushes the table that the global `storage` names, which a script may have replaced. If it names
/// anything else, it is given a new one.
pub(super) fn storage<'s>(stack: &mut Stack<'s>) -> Table<'s> {
    checked_storage(stack).unwrap_or_else(|_| {
        let storage = stack.table(0, 0);
        replace_storage(stack, storage);
        storage
    })
}

pub(super) fn replace_storage(stack: &mut Stack<'_>, storage: Table<'_>) {
    let globals = stack.globals();
    stack.set_field(globals, "storage", storage);
}

pub(super) fn checked_storage<'s>(stack: &mut Stack<'s>) -> Result<Table<'s>> {
    let value = get(stack, "storage");
    let table = check::table(stack, value, "storage")?;
    match instances::is_or_was_instance(stack, table) {
        true => Err(Error::invalid("storage must be a plain table, but is a component")),
        false => Ok(table),
    }
}

pub(crate) fn set(stack: &mut Stack<'_>, path: &str, value: Val<'_>) -> Result<()> {
    if path == "storage" {
        let (fields, storage) = (check::table(stack, value, "storage")?, storage(stack));
        tables::refill(stack, storage, fields);
        return Ok(());
    }
    let mut names = path.split('.');
    let last = names.next_back().unwrap_or(path);
    let mut holder = stack.globals();
    for name in names {
        let mut inner = inherit::field(stack, holder, name);
        if stack.is_nil(inner) {
            inner = stack.table(0, 1).into();
            stack.set_field(holder, name, inner);
        }
        holder = check::table(stack, inner, &format!("{name:?} in {path:?}"))?;
        if instances::is_or_was_instance(stack, holder) {
            return Err(Error::invalid(format_args!("{path:?} leads into a component")));
        }
    }
    stack.set_field(holder, last, value);
    Ok(())
}
