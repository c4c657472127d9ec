//! From a player's input to orders. The window translates keys and clicks into [`Input`], and so
//! can a test.

mod history;
mod selection;

use std::collections::VecDeque;

pub use history::{autosave, can_undo, resume};
pub use selection::Selection;
use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Result, SaveFolder};

use crate::rules::turn::{self, Turn};
use crate::rules::{Board, Cell, Proceed, Scene, Team, Unit, action, movement};

/// Something that the player wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Select, walk to or aim at a cell, whichever makes sense.
    Click(Cell),
    /// Put the ability away, or else select nobody.
    Cancel,
    /// Select the next hero who is ready.
    NextHero,
    /// Aim the selected hero's ability of this number, from 0.
    Ability(usize),
    /// Let the foes move.
    EndTurn,
    /// Take back the last move, unless someone has acted since.
    Undo,
    /// Save, whatever is going on.
    QuickSave,
    /// Go back to that save.
    QuickLoad,
    /// Start again.
    NewGame,
}

/// Emitted on the world with a word for the player, such as why an order was refused.
#[derive(Event, Serialize, Deserialize, Clone)]
pub struct Notice(pub String);

#[derive(Default)]
struct Pending(VecDeque<Input>);

pub(crate) fn install(world: &mut World, saves: SaveFolder) -> Result<()> {
    world.insert_resource(Pending::default());
    world.mark_transient::<Pending>();
    world.queue_events::<Notice>();
    world.mark_transient::<Notice>();
    world.add_system_ordered("input", Order::new().before("movement"), take_input)?;
    selection::install(world)?;
    history::install(world, saves)
}

/// Queues input for the input system, which takes one in each tick.
pub fn send(world: &mut World, input: Input) -> Result<()> {
    world.resource_mut::<Pending>()?.0.push_back(input);
    Ok(())
}

fn take_input(world: &mut World) -> Result<()> {
    // A quick player's next order waits for the last, rather than being lost.
    let is_busy = world.resource::<Turn>()?.team == Team::Heroes && turn::is_in_motion(world);
    let must_wait = |input: &Input| {
        is_busy && matches!(input, Input::Click(_) | Input::Ability(_) | Input::EndTurn)
    };
    let pending = &mut world.resource_mut::<Pending>()?.0;
    if pending.front().is_none_or(must_wait) {
        return Ok(());
    }
    let Some(input) = pending.pop_front() else { return Ok(()) };
    // Saving, which even a move does, needs a world at rest: the end of this tick.
    world.defer(move |world| match obey(world, input) {
        Ok(()) => Ok(()),
        Err(refusal) => notify(world, refusal),
    })
}

fn notify(world: &mut World, text: impl ToString) -> Result<()> {
    world.emit(Scope::World, Notice(text.to_string()))
}

fn obey(world: &mut World, input: Input) -> Result<()> {
    let is_cutscene = world.resource::<Scene>()?.speech.is_some();
    match input {
        Input::Click(_) | Input::EndTurn if is_cutscene => world.emit(Scope::World, Proceed),
        Input::Click(cell) => click(world, cell),
        Input::Cancel => selection::cancel(world),
        Input::NextHero => selection::select_next(world),
        Input::Ability(number) => selection::aim(world, number),
        Input::EndTurn => end_turn(world),
        Input::Undo => history::undo(world),
        Input::QuickSave => history::quicksave(world),
        Input::QuickLoad => history::quickload(world),
        Input::NewGame => history::start_again(world),
    }
}

fn click(world: &mut World, cell: Cell) -> Result<()> {
    let &Selection { ability, .. } = world.resource()?;
    let occupant = Board::of(world)?.unit_at(cell);
    let Some(hero) = Selection::commanded(world)? else {
        return selection::select(world, occupant);
    };
    let is_target = action::targets(world, hero, *world.get(hero)?, None)?.contains(&cell);
    if is_target || ability.is_some() {
        return action::act(world, hero, cell, ability);
    }
    match destination(world, hero, cell)? {
        Some(goal) => history::walk_undoably(world, hero, goal),
        None => selection::select(world, occupant),
    }
}

/// Where a click sends a hero: to that cell if it is free, or else to the nearest from which its
/// occupant can be attacked.
pub fn destination(world: &World, hero: Entity, clicked: Cell) -> Result<Option<Cell>> {
    if Board::of(world)?.unit_at(clicked).is_none() {
        return Ok(Some(clicked));
    }
    for (stand, _) in movement::reach(world, hero)?.nearest_first() {
        if action::targets(world, hero, stand, None)?.contains(&clicked) {
            return Ok(Some(stand));
        }
    }
    Ok(None)
}

fn end_turn(world: &mut World) -> Result<()> {
    if world.resource::<Turn>()?.team != Team::Heroes || !turn::is_idle(world)? {
        return Ok(());
    }
    world.query::<&mut Unit>().for_each(Unit::rest);
    Ok(())
}
