//! Game states, such as a menu or a pause: defining them, and asking for one.

use undangle::{Error, Result, World};

use super::members::{give, world_method};
use super::{check, inherit, registry, tables};
use crate::state::{GAME_STATES, Returns, Stack, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    world_method::<2>(stack, "game_states", define);
    world_method::<1>(stack, "game_state", current);
    world_method::<2>(stack, "set_game_state", |stack, world| {
        let (machine, state) = (machine(stack)?, check::text(stack, 3, "a state's name")?);
        stack.bindings().ensure_not_migrating()?;
        // A top level that runs again does not choose where the game begins again.
        match stack.bindings().mode.get().is_undone() {
            true => Ok(()),
            false => world.set_game_state_named(machine, state),
        }
    });
}

fn machine<'s>(stack: &Stack<'s>) -> Result<&'s str> {
    check::capitalised(stack, 2, "the name of game states")
}

/// `world:game_states(name, states)` defines a machine that begins in the first of them.
fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let (name, states) = (machine(stack)?, names(stack, stack.arg(3))?);
    if name.contains('.') {
        return Err(Error::invalid(format_args!("the name of game states has no dot: {name:?}")));
    }
    let definition = tables::push_array(stack, &states, |stack, state| stack.string(state));
    if registry::reaches_world(stack) {
        world.define_game_states_named(name, states)?;
    }
    registry::set(stack, world, GAME_STATES, name, definition);
    Ok(())
}

/// `world:game_state(name)` returns the state that the game is in. A top level that runs again may ask
/// about a machine that the world has not been given, which is then in its first.
fn current(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = machine(stack)?;
    let definition = registry::get(stack, GAME_STATES, name);
    match (world.game_state_named(name), stack.as_table(definition)) {
        (Err(_), Some(states)) => {
            let first = stack.get_element(states, 1);
            Ok(stack.give(first))
        }
        (state, _) => give(stack, world, state?),
    }
}

fn names(stack: &mut Stack<'_>, array: Val<'_>) -> Result<Vec<String>> {
    let array = check::table(stack, array, "the states")?;
    inherit::elements(stack, array, |stack, it| {
        Ok(check::text(stack, it, "a state's name")?.to_owned())
    })
}

/// Gives the world the machines that are defined now. One that it cannot take is reported.
pub(super) fn follow_registry(stack: &mut Stack<'_>, world: &mut World) {
    for name in registry::names(stack, GAME_STATES) {
        let states = stack.scope(|stack| {
            let definition = registry::get(stack, GAME_STATES, &name);
            names(stack, definition)
        });
        if let Err(error) = states.and_then(|it| world.define_game_states_named(&name, it)) {
            world.report(error.context(format_args!("cannot bring back the game states {name:?}")));
        }
    }
}
