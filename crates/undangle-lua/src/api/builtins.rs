//! The values that the runtime and the host give to scripts, which saves know by name.
//!
//! A *library* is a built-in table, such as `string` or the globals. Scripts may change one, so it
//! is state. Only the fields that it was *given* are not: those come from the program that runs
//! now, whichever one has made a save.

use super::tables;
use crate::state::{BUILTINS, LIBRARIES, PRIVILEGED, Stack, Table, Type, Val};

/// The name of the library of globals.
pub(super) const GLOBALS: &str = "_G";

/// Gives a value a name. One that has several is saved under the first.
pub(super) fn name<'v>(stack: &mut Stack<'_>, name: &str, value: impl Into<Val<'v>>) {
    let value = value.into();
    stack.scope(|stack| {
        let (all, name) = (stack.anchored_table(BUILTINS), stack.string(name));
        stack.set(all, name, value);
        if !tables::contains(stack, BUILTINS, value) {
            stack.set(all, value, name);
        }
    });
}

/// Returns the name of a value that is no string, if it is built in.
pub(super) fn name_of<'s, 'v>(stack: &mut Stack<'s>, value: impl Into<Val<'v>>) -> Option<&'s str> {
    let name = tables::look_up(stack, BUILTINS, value);
    str::from_utf8(stack.as_bytes(name)?).ok()
}

/// Pushes the value with a name, or nil.
pub(super) fn named<'s>(stack: &mut Stack<'s>, name: &str) -> Val<'s> {
    let all = stack.anchored_table(BUILTINS);
    stack.get_field(all, name)
}

/// Makes a table a library, with its fields and its metatable as given. The tables in it become libraries too.
pub(super) fn add_library(stack: &mut Stack<'_>, library_name: &str, library: Table<'_>) {
    name(stack, library_name, library);
    let (all, given) = (stack.anchored_table(LIBRARIES), stack.table(0, 0));
    stack.set(all, library.into(), given);
    let metatable = stack.metatable(library);
    stack.set_metatable(given, metatable);
    tables::visit_fields(stack, library, |stack, key, value| {
        let path =
            if library_name == GLOBALS { key.to_owned() } else { format!("{library_name}.{key}") };
        match stack.as_table(value) {
            Some(inner) if !is_library(stack, inner) => add_library(stack, &path, inner),
            _ if matches!(stack.type_of(value), Type::Function | Type::Object) => {
                name(stack, &path, value)
            }
            _ => {}
        }
        stack.set_field(given, key, value);
    });
}

pub(super) fn is_library(stack: &mut Stack<'_>, table: Table<'_>) -> bool {
    tables::contains(stack, LIBRARIES, table)
}

/// Pushes the fields that a table has been given, if it is a library.
pub(super) fn given<'s>(stack: &mut Stack<'s>, table: Table<'_>) -> Option<Table<'s>> {
    let given = tables::look_up(stack, LIBRARIES, table);
    stack.as_table(given)
}

/// Has a field count as given, if its table is a library.
pub(super) fn give(stack: &mut Stack<'_>, table: Table<'_>, key: &str, value: Val<'_>) {
    if let Some(given) = given(stack, table) {
        // As a new key, it gets the rank by which `give_again` knows when it was given.
        let nil = stack.nil();
        stack.set_field(given, key, nil);
        stack.set_field(given, key, value);
    }
}

/// Sets the fields that have been given since keys had the rank `since`. A return to that moment
/// has taken them away.
pub(super) fn give_again(stack: &mut Stack<'_>, since: u64) {
    visit_libraries(stack, |stack, library, given| {
        let mut rank = since;
        while stack.scope(|stack| {
            stack.pair_after(given, &mut rank).is_some_and(|(key, it)| stack.set(library, key, it))
        }) {}
    });
}

/// Visits each library, with the fields that it has been given.
pub(super) fn visit_libraries(
    stack: &mut Stack<'_>,
    mut visit: impl for<'i> FnMut(&mut Stack<'i>, Table<'i>, Table<'i>),
) {
    let all = stack.anchored_table(LIBRARIES);
    stack.visit_pairs(all, |stack, library, given| {
        if let Some((library, given)) = stack.as_table(library).zip(stack.as_table(given)) {
            visit(stack, library, given);
        }
    });
}

/// Whether a value leads out of the default sandbox. A save can put such a one nowhere but where
/// the top level has.
#[inline]
pub(super) fn is_privileged(stack: &mut Stack<'_>, value: Val<'_>) -> bool {
    stack.bindings().connection().has_system_access && tables::contains(stack, PRIVILEGED, value)
}
