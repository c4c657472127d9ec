//! `world:transient`, which takes a table or a callback out of the game's state.

use undangle::{Error, Result, Token, World};

use super::members::world_method;
use super::{builtins, check, globals, instances, tables};
use crate::state::mode::Mode;
use crate::state::{Returns, Stack, TRANSIENTS, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    world_method::<1>(stack, "transient", mark);
}

fn mark(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (value, storage) = (stack.arg(2), globals::get(stack, "storage"));
    if stack.bindings().mode.get() == Mode::Drawing {
        return Err(Error::invalid(
            "nothing can become transient during drawing; do that at the top level",
        ));
    }
    match (stack.as_table(value), stack.as_object::<Token>(value)) {
        (Some(table), _) => {
            if instances::is_or_was_instance(stack, table)
                || builtins::is_library(stack, table)
                || stack.are_identical(value, storage)
            {
                return Err(Error::invalid(
                    "a component, a library or storage cannot be transient, but a table in one can",
                ));
            }
        }
        (_, Some(token)) => {
            world.mark_callback_transient(token);
        }
        _ => return Err(check::mismatch(stack, value, "what is transient", "a table or a token")),
    }
    tables::insert(stack, TRANSIENTS, value);
    Ok(stack.give(value))
}

pub(super) fn is<'v>(stack: &mut Stack<'_>, value: impl Into<Val<'v>>) -> bool {
    tables::contains(stack, TRANSIENTS, value)
}
