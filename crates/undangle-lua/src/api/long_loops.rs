//! Lua's own functions that loop in C for as long as their arguments say, unseen by the time budget.
//!
//! A test here lets an ordinary call go straight through. `long_loops.lua` changes the arguments of
//! any other, so that its loop keeps coming back to Lua code.

use undangle::{Result, World};

use super::{check, globals, tables};
use crate::state::{OWN_CHUNK, Stack, Table, Type};

/// The most elements that a loop may go through unseen.
const LONG: u64 = 1 << 24;

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let chunk = stack.compile(OWN_CHUNK, include_bytes!("long_loops.lua"))?;
    let exports = stack.call(world, chunk, &[])?;
    let exports = check::table(stack, exports, "the exports")?;

    guard::<0>(stack, "string.rep", exports, "rep", |stack| {
        stack.as_bytes(stack.arg(1)).is_some_and(<[u8]>::is_empty)
    })?;
    guard::<0>(stack, "table.move", exports, "move", |stack| is_far(stack, 2) || is_far(stack, 3))?;
    guard::<0>(stack, "table.concat", exports, "list", |stack| {
        is_far(stack, 3) || is_far(stack, 4) || may_be_long(stack)
    })?;
    // Without a position, these two work at the end of the list, and have no loop.
    guard::<2>(stack, "table.insert", exports, "list", may_be_long)?;
    guard::<1>(stack, "table.remove", exports, "list", may_be_long)?;
    guard::<0>(stack, "table.sort", exports, "list", may_be_long)
}

/// Puts a test before a standard function. A call with at most `SAFE` arguments is never risky.
fn guard<const SAFE: i32>(
    stack: &mut Stack<'_>,
    path: &str,
    exports: Table<'_>,
    export: &str,
    is_risky: impl Fn(&mut Stack<'_>) -> bool + Copy + 'static,
) -> Result<()> {
    let (original, rewrite) = (globals::get(stack, path), stack.get_field(exports, export));
    let screened = stack.screened::<SAFE, _>(original, rewrite, is_risky);
    globals::replace(stack, path, screened)
}

/// Whether an argument may be an index far from 0. Lua takes a string of digits for a number.
fn is_far(stack: &Stack<'_>, position: usize) -> bool {
    let index = stack.arg(position);
    match stack.as_integer(index) {
        Some(index) => index.unsigned_abs() > LONG,
        None => stack.type_of(index) == Type::String,
    }
}

/// Whether the first argument may be a long list. A few scattered keys give a table any length.
fn may_be_long(stack: &mut Stack<'_>) -> bool {
    let Some(list) = stack.as_table(stack.arg(1)) else { return false };
    let has_method = stack.metatable(list).is_some_and(|it| tables::has_field(stack, it, "__len"));
    has_method || stack.len(list) as u64 > LONG
}
