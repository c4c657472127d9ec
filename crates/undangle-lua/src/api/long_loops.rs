//! Lua's own functions that loop in C for as long as their arguments say, unseen by the time budget.
//!
//! A test here lets an ordinary call go straight through. `long_loops.lua` changes the arguments of
//! any other, so that its loop keeps coming back to Lua code.

use undangle::{Result, World};

use super::{check, globals};
use crate::raw::{OWN_CHUNK, Stack, Table, Type};

/// The most elements that a loop may go through unseen.
const LONG: u64 = 1 << 24;

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let chunk = stack.compile(OWN_CHUNK, include_bytes!("long_loops.lua"))?;
    let tamers = stack.call(world, chunk, &[])?;
    let tamers = check::table(stack, tamers, "the exports")?;

    screen::<0>(stack, "string.rep", tamers, "rep", |stack| {
        stack.as_bytes(stack.arg(1)).is_some_and(<[u8]>::is_empty)
    })?;
    screen::<0>(stack, "table.move", tamers, "move", |stack| is_far(stack, 2) || is_far(stack, 3))?;
    screen::<0>(stack, "table.concat", tamers, "list", |stack| {
        is_far(stack, 3) || is_far(stack, 4) || may_be_long(stack)
    })?;
    // Without a position, these two work at the end of the list, and have no loop.
    screen::<2>(stack, "table.insert", tamers, "list", may_be_long)?;
    screen::<1>(stack, "table.remove", tamers, "list", may_be_long)?;
    screen::<0>(stack, "table.sort", tamers, "list", may_be_long)
}

/// A call with at most `SAFE` arguments is never risky.
fn screen<const SAFE: i32>(
    stack: &mut Stack<'_>,
    path: &str,
    tamers: Table<'_>,
    tamer: &str,
    is_risky: impl Fn(&mut Stack<'_>) -> bool + Copy + 'static,
) -> Result<()> {
    let (original, tame) = (globals::global(stack, path), stack.get_field(tamers, tamer));
    let screened = stack.screened::<SAFE, _>(original, tame, is_risky);
    globals::set_global(stack, path, screened)
}

/// Whether an argument may be an index far from 0. Lua takes a string of digits for a number.
fn is_far(stack: &Stack<'_>, position: usize) -> bool {
    let index = stack.arg(position);
    match stack.as_integer(index) {
        Some(index) => index.unsigned_abs() > LONG,
        None => stack.type_of(index) == Type::String,
    }
}

/// Of the first argument. A few scattered keys are enough to give a table any length.
fn may_be_long(stack: &mut Stack<'_>) -> bool {
    let Some(list) = stack.as_table(stack.arg(1)) else { return false };
    let length_method = stack.metatable(list).map(|metatable| stack.get_field(metatable, "__len"));
    stack.len(list) as u64 > LONG || length_method.is_some_and(|method| !stack.is_nil(method))
}
