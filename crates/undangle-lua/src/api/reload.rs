//! Running a game's top level again. The core replaces its systems and callbacks; here is what
//! only Lua has.

use std::rc::Rc;

use undangle::dynamic::Code;
use undangle::{Result, World};

use super::bindings::{MODULES, SYSTEMS};
use super::check::invalid;
use super::{copy, definition, globals};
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

    let (modules, exit_code) = (stack.anchored_table(MODULES), stack.bindings().exit_code.get());
    let tables = [globals::storage(stack), stack.globals(), modules, stack.anchored_table(SYSTEMS)];
    let earlier = tables.map(|table| copy::shallow(stack, table));
    let mut has_begun = false;
    let outcome = world.reload_code(game.code, |world| {
        has_begun = true;
        stack.clear(modules);
        definition::begin_reload(stack);
        stack.call(world, chunk, &[]).map(drop)
    });
    match outcome {
        Ok(code) => drop(stack.bindings().game.replace(Some(Game { code, ..game }))),
        // One that was refused may lie inside another, whose work is not this one's to undo.
        Err(error) if !has_begun => return Err(error),
        Err(_) => {
            tables.into_iter().zip(earlier).for_each(|(table, it)| copy::refill(stack, table, it))
        }
    }
    if outcome.is_err() {
        stack.bindings().exit_code.set(exit_code);
    }
    definition::end_reload(stack, world, outcome.is_ok()).and(outcome.map(drop))
}
