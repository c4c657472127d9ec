//! Globals by dotted name, for the host.

use undangle::Result;

use super::bindings::STORAGE;
use super::{check, copy, script_component};
use crate::raw::{Stack, Val};

/// The value at a path like `ai.choose`; nil if anything on the way is missing.
pub(crate) fn global<'s>(stack: &mut Stack<'s>, path: &str) -> Val<'s> {
    let globals = stack.globals().into();
    path.split('.').fold(globals, |holder, name| match stack.as_table(holder) {
        Some(table) => stack.get_field(table, name),
        None => stack.nil(),
    })
}

pub(crate) fn set_global(stack: &mut Stack<'_>, path: &str, value: Val<'_>) -> Result<()> {
    if path == "storage" {
        let (fields, storage) =
            (check::table(stack, value, "storage")?, stack.anchored_table(STORAGE));
        copy::refill(stack, storage, fields);
        return Ok(());
    }
    let mut names = path.split('.');
    let last = names.next_back().unwrap_or(path);
    let mut holder = stack.globals();
    for name in names {
        let mut inner = stack.get_field(holder, name);
        if stack.is_nil(inner) {
            inner = stack.table(0, 1).into();
            stack.set_field(holder, name, inner);
        }
        holder = check::table(stack, inner, &format!("{name:?} in {path:?}"))?;
        if script_component::is_or_was_instance(stack, holder) {
            return Err(check::invalid(format_args!("{path:?} leads into a component")));
        }
    }
    stack.set_field(holder, last, value);
    Ok(())
}
