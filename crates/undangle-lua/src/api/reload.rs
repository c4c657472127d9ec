//! Running a game's top level again. The core replaces its systems and callbacks; here is what
//! only Lua has.

use rustc_hash::FxHashSet;
use undangle::{Error, Result, Token, World};

use super::{definition, tables};
use crate::files;
use crate::state::{Bindings, MODULES, SYSTEMS, Stack};

/// Runs the game's top level in place of the old one. If that fails, scripts' tables are restored.
pub(crate) fn reload(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let bindings = stack.bindings();
    let game =
        bindings.game.borrow().clone().ok_or_else(|| Error::invalid("no game has been loaded"))?;
    let chunk =
        stack.compile(&game.main, files::decode(&game.main, &game.read_main()?)?.as_bytes())?;

    let (modules, exit_code) = (stack.anchored_table(MODULES), bindings.exit_code.get());
    let roots = [stack.globals(), modules, stack.anchored_table(SYSTEMS)];
    let backup = tables::back_up(stack, &roots);
    let mut cancelled = None;
    let outcome = world.reload_code(game.code.get(), |world| {
        stack.clear(modules);
        definition::begin_reload(stack);
        bindings.cancelled_by_reload.replace(Some(FxHashSet::default()));
        let _guard = DeferredCancels(bindings, &mut cancelled);
        stack.call(world, chunk, &[]).map(drop)
    });
    // One that was refused may lie inside another, whose work is not this one's to undo.
    let Some(cancelled) = cancelled else { return outcome.map(drop) };
    if let Ok(code) = outcome {
        game.code.set(code);
        cancelled.into_iter().for_each(|token| _ = world.cancel(token));
    } else {
        tables::restore(stack, backup);
        bindings.exit_code.set(exit_code);
    }
    definition::end_reload(stack, world, outcome.is_ok()).and(outcome.map(drop))
}

/// Collects the cancellations that a top level has asked for, however it ends. Until then they are
/// only noted, since a callback that has been cancelled cannot be brought back.
struct DeferredCancels<'a>(&'a Bindings, &'a mut Option<FxHashSet<Token>>);

impl Drop for DeferredCancels<'_> {
    fn drop(&mut self) {
        *self.1 = self.0.cancelled_by_reload.take();
    }
}

/// Cancels a callback or a task, at once or when the running reload has succeeded.
pub(super) fn cancel(stack: &Stack<'_>, world: &mut World, token: Token) -> bool {
    if let Some(cancelled) = &mut *stack.bindings().cancelled_by_reload.borrow_mut() {
        return world.is_active(token) && cancelled.insert(token);
    }
    let was_active = world.cancel(token);
    world.clean_up_tasks();
    was_active
}

pub(super) fn is_active(stack: &Stack<'_>, world: &World, token: Token) -> bool {
    let cancelled = stack.bindings().cancelled_by_reload.borrow();
    world.is_active(token) && !cancelled.as_ref().is_some_and(|tokens| tokens.contains(&token))
}
