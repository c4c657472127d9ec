//! Running a game's top level again. The core replaces its systems and callbacks; here is what
//! only Lua has.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use undangle::dynamic::Code;
use undangle::{Result, Token, World};

use super::bindings::{Bindings, MODULES, SYSTEMS};
use super::check::invalid;
use super::copy::Backup;
use super::definition;
use crate::files;
use crate::raw::Stack;

/// A game that has been loaded.
#[derive(Clone)]
pub(crate) struct Game {
    pub(crate) main: String,
    pub(crate) read_main: Rc<dyn Fn() -> Result<Vec<u8>> + Send>,
    pub(crate) code: Code,
}

pub(crate) fn reload(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let game = stack.bindings().game.borrow().clone();
    let game = game.ok_or_else(|| invalid("no game has been loaded"))?;
    let chunk = stack.compile(&game.main, &files::decode(&(game.read_main)()?))?;

    let bindings = stack.bindings();
    let (modules, exit_code) = (stack.anchored_table(MODULES), bindings.exit_code.get());
    let roots = [stack.globals(), modules, stack.anchored_table(SYSTEMS)];
    let backup = Backup::of(stack, &roots);
    let (mut has_begun, mut cancelled) = (false, FxHashSet::default());
    let outcome = world.reload_code(game.code, |world| {
        has_begun = true;
        stack.clear(modules);
        definition::begin_reload(stack);
        let _postponing = Postponing::begin(bindings, &mut cancelled);
        stack.call(world, chunk, &[]).map(drop)
    });
    // One that was refused may lie inside another, whose work is not this one's to undo.
    if !has_begun {
        return outcome.map(drop);
    }
    match outcome {
        Ok(code) => {
            drop(bindings.game.replace(Some(Game { code, ..game })));
            cancelled.into_iter().for_each(|token| _ = world.cancel(token));
        }
        Err(_) => {
            backup.put_back(stack);
            bindings.exit_code.set(exit_code);
        }
    }
    definition::end_reload(stack, world, outcome.is_ok()).and(outcome.map(drop))
}

/// A callback that has been cancelled cannot be brought back. So until this drops, however the top
/// level ends, scripts' cancellations are only noted.
struct Postponing<'a> {
    bindings: &'a Bindings,
    cancelled: &'a mut FxHashSet<Token>,
}

impl<'a> Postponing<'a> {
    fn begin(bindings: &'a Bindings, cancelled: &'a mut FxHashSet<Token>) -> Self {
        bindings.cancelled_by_reload.replace(Some(FxHashSet::default()));
        Self { bindings, cancelled }
    }
}

impl Drop for Postponing<'_> {
    fn drop(&mut self) {
        *self.cancelled = self.bindings.cancelled_by_reload.take().unwrap_or_default();
    }
}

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
