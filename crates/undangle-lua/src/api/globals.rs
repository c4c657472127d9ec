//! Globals by dotted name, and `storage`.

use undangle::{Error, Result};

use super::{builtins, check, inherit, instances, tables};
use crate::state::{Stack, TRANSIENTS, Table, Val};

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

/// Sets a global to the host's data, which is state from then on. Only `arg` belongs to one run of
/// the program.
pub(crate) fn set(stack: &mut Stack<'_>, path: &str, value: Val<'_>) -> Result<()> {
    if path == "storage" {
        let (fields, storage) = (check::table(stack, value, "storage")?, storage(stack));
        stack.assign(storage, fields);
        return Ok(());
    }

    let (holder, name) = holder_of(stack, path, |_, _, _| {})?;
    stack.set_field(holder, name, value);
    if path == "arg" && stack.as_table(value).is_some() {
        tables::insert(stack, TRANSIENTS, value);
        builtins::give(stack, holder, name, value);
    }
    Ok(())
}

/// Sets a global to a function of the host's, which saves know by that name. The tables that it
/// makes on the way are libraries.
pub(crate) fn set_function(stack: &mut Stack<'_>, path: &str, function: Val<'_>) -> Result<()> {
    let (holder, name) = holder_of(stack, path, |stack, (holder, name), (table, path)| {
        if builtins::is_library(stack, holder) {
            builtins::add_library(stack, path, table);
            builtins::give(stack, holder, name, table.into());
        }
    })?;
    stack.set_field(holder, name, function);
    builtins::name(stack, path, function);
    builtins::give(stack, holder, name, function);
    Ok(())
}

/// Has the global table `name`, with all that is in it now, count as built in.
pub(crate) fn make_library(stack: &mut Stack<'_>, name: &str) -> Result<()> {
    let globals = stack.globals();
    let library = stack.get_field(globals, name);
    let table = check::table(stack, library, name)?;
    builtins::add_library(stack, name, table);
    builtins::give(stack, globals, name, library);
    Ok(())
}

/// Puts a function of the runtime's in the place of one of Lua's own.
pub(super) fn replace(stack: &mut Stack<'_>, path: &str, function: Val<'_>) -> Result<()> {
    holder_of(stack, path, |_, _, _| {})
        .map(|(holder, name)| stack.set_field(holder, name, function))
}

/// Pushes the table that a path's last name is in, and returns that name too. `on_new` is told of
/// each table that is made on the way: its holder with its name there, and itself with its path.
fn holder_of<'s, 'p>(
    stack: &mut Stack<'s>,
    path: &'p str,
    on_new: impl Fn(&mut Stack<'_>, (Table<'_>, &str), (Table<'_>, &str)),
) -> Result<(Table<'s>, &'p str)> {
    let (mut holder, mut start) = (stack.globals(), 0);
    for (end, _) in path.match_indices('.') {
        let name = &path[start..end];
        let mut inner = inherit::field(stack, holder, name);
        if stack.is_nil(inner) {
            let table = stack.table(0, 1);
            stack.set_field(holder, name, table);
            on_new(stack, (holder, name), (table, &path[..end]));
            inner = table.into();
        }
        (holder, start) = (check::table(stack, inner, &format!("{name:?} in {path:?}"))?, end + 1);
        if instances::is_or_was_instance(stack, holder) {
            return Err(Error::invalid(format_args!("{path:?} leads into a component")));
        }
    }
    Ok((holder, &path[start..]))
}
