//! The tokens that stand for timers, listeners, hooks and tasks.

use undangle::{Result, Token, World};

use super::members::{class_method, index_by_name};
use super::{check, transient};
use crate::state::{Class, Returns, Stack, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Token>("token");
    stack.metamethod("__index", index);
    class_method::<0>(stack, Class::Token, "cancel", |stack, world| {
        check::game_receiver::<Token>(stack, "a token").map(|_| cancel(stack, world, stack.arg(1)))
    });
}

fn index(stack: &mut Stack<'_>, world: &mut World, token: Token) -> Result<Returns> {
    index_by_name! { stack, Class::Token, "token member",
        "active" => stack.boolean(world.is_active(token)),
        "remaining" => match world.remaining(token) {
            Some(seconds) => stack.float(seconds),
            None => stack.nil(),
        },
    }
}

/// Passes on the token of a new callback, and notes it if a top level or a module has made that.
#[inline]
pub(super) fn made(stack: &Stack<'_>, world: &World, token: Result<Token>) -> Result<Token> {
    let recorder = &stack.bindings().recorder;
    if let Ok(token) = token {
        // The ticks that a top level runs are play.
        let is_its_own =
            |ticks_run| ticks_run == world.ticks_run() || world.running_code().is_some();
        recorder.note(|recording| {
            if is_its_own(recording.ticks_run) {
                recording.callbacks.push(token);
            }
        });
    }
    token
}

/// Ends the callback of a token's object, and says whether it was active. Code whose work is to be
/// undone can end only its own, and transient ones, since an ended callback cannot be brought back.
pub(super) fn cancel(stack: &mut Stack<'_>, world: &mut World, object: Val<'_>) -> bool {
    let (Some(token), bindings) = (stack.as_object::<Token>(object), stack.bindings()) else {
        return false;
    };
    if bindings.mode.get().is_undone()
        && !bindings.recorder.has_made(token)
        && !transient::is(stack, object)
    {
        return world.is_active(token);
    }
    let was_active = world.cancel(token);
    world.clean_up_tasks();
    was_active
}
