//! What a replay, or a hook during a restore, is given in place of a change to entities.
//!
//! Such code has done its work on entities once already, and the save has the result. It must still
//! run to its end. So a call that is refused returns the stand-in, which takes any use in silence.

use undangle::{Error, Result, World};

use super::builtins;
use crate::state::mode::Mode;
use crate::state::{Returns, STAND_IN, Stack, Val};

#[derive(Clone, Copy)]
struct StandIn;

pub(super) fn install(stack: &mut Stack<'_>) {
    const REASON: &str = "this stands for what a top level or a hook would have made, had the game not come from a save";
    stack.define_class::<StandIn>("stand-in");
    for event in ["__index", "__newindex", "__call"] {
        stack.metamethod(event, |stack, _, StandIn| {
            match stack.bindings().mode.get().is_undone() {
                true => Ok(stack.give(stack.arg(1))),
                false => Err(Error::invalid(REASON)),
            }
        });
    }
    let object = stack.object(StandIn);
    stack.set_anchor(STAND_IN, object);
    builtins::name(stack, "(stand-in)", object);
}

pub(super) fn is(stack: &Stack<'_>, value: Val<'_>) -> bool {
    stack.as_object::<StandIn>(value).is_some()
}

/// Returns the stand-in from a call that has failed, if that is for the reason above, and otherwise
/// the error.
#[cold]
pub(crate) fn or_fail(stack: &mut Stack<'_>, world: &mut World, error: Error) -> Result<Returns> {
    let (bindings, mode) = (stack.bindings(), stack.bindings().mode.get());
    let is_excused = mode.is_replay()
        || mode == Mode::Mirroring && (world.take_refusal() || bindings.has_stood_in.get());
    if !is_excused {
        return Err(error);
    }
    stack.check_interrupt()?;
    bindings.has_stood_in.set(true);
    Ok(stack.give_anchored(STAND_IN))
}
