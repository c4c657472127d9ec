//! Undo, quicksave, autosave and starting again. Each is a save of the whole world and a restore
//! of it, so none of them knows what a game consists of.

use undangle::prelude::*;
use undangle::{Error, NewGame, Result, Rng, Save, SaveFolder};

use super::notify;
use crate::rules::action::{Acted, Action};
use crate::rules::turn::TurnBegan;
use crate::rules::{Cell, Team, movement};

const QUICKSAVE: &str = "quicksave";
const AUTOSAVE: &str = "autosave";

/// A resource that is left out of saves, and stays through a restore.
struct History {
    folder: SaveFolder,
    /// The world before any game had begun in it.
    blank: Save,
    before_moves: Vec<Save>,
}

/// Call it last, when the world has all of its resources.
pub(super) fn install(world: &mut World, folder: SaveFolder) -> Result<()> {
    let blank = world.save()?;
    world.insert_resource(History { folder, blank, before_moves: Vec::new() });
    world.mark_transient::<History>();
    world.on_any(|world, _, _: &Acted| forget_moves(world));
    world.on(Scope::World, |world, &TurnBegan { team }| match team {
        Team::Heroes => world.defer(autosave),
        Team::Foes => forget_moves(world),
    })?;
    Ok(())
}

fn forget_moves(world: &mut World) -> Result<()> {
    world.resource_mut::<History>().map(|history| history.before_moves.clear())
}

pub(super) fn walk_undoably(world: &mut World, hero: Entity, goal: Cell) -> Result<()> {
    let before = world.save()?;
    movement::walk(world, hero, goal)?;
    world.resource_mut::<History>()?.before_moves.push(before);
    Ok(())
}

/// Whether a move has been made since the last action began.
pub fn can_undo(world: &World) -> Result<bool> {
    let is_acting = world.query_ref::<&Action>().first().is_some();
    Ok(!is_acting && !world.resource::<History>()?.before_moves.is_empty())
}

pub(super) fn undo(world: &mut World) -> Result<()> {
    let is_allowed = can_undo(world)?;
    let before = world.resource_mut::<History>()?.before_moves.pop().filter(|_| is_allowed);
    world.restore(&before.ok_or_else(|| Error::other("There is no move to undo."))?).map(drop)
}

fn write(world: &mut World, name: &str) -> Result<()> {
    let save = world.save()?;
    save.warnings().for_each(|warning| world.warn(warning));
    world.resource::<History>()?.folder.write(name, &save)
}

/// False if there is no such save. One that is damaged is an error, and changes nothing.
fn restore(world: &mut World, name: &str) -> Result<bool> {
    let folder = &world.resource::<History>()?.folder;
    if !folder.path_of(name)?.exists() {
        return Ok(false);
    }
    let report = world.restore(&folder.read(name)?)?;
    report.warnings().for_each(|warning| world.warn(warning));
    forget_moves(world).map(|()| true)
}

pub(super) fn quicksave(world: &mut World) -> Result<()> {
    write(world, QUICKSAVE)?;
    notify(world, "Saved.")
}

pub(super) fn quickload(world: &mut World) -> Result<()> {
    let was_there = restore(world, QUICKSAVE)?;
    notify(world, if was_there { "Loaded." } else { "There is no quicksave yet." })
}

/// Saves for [`resume`]. It happens by itself whenever the heroes' turn begins.
pub fn autosave(world: &mut World) -> Result<()> {
    write(world, AUTOSAVE)
}

/// Continues from the autosave, and says whether there was one.
pub fn resume(world: &mut World) -> Result<bool> {
    let was_there = restore(world, AUTOSAVE)?;
    if was_there {
        notify(world, "Welcome back. F2 starts a new game.")?;
    }
    Ok(was_there)
}

pub(super) fn start_again(world: &mut World) -> Result<()> {
    // The blank save would bring back the old game's luck too.
    let luck = Rng::new(world.rng().bits());
    world.restore(&world.resource::<History>()?.blank.clone())?;
    *world.rng() = luck;
    forget_moves(world)?;
    world.emit(Scope::World, NewGame)
}
