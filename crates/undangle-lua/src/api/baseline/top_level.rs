//! Running code for the first time, and adding what it leaves to the baseline.

use std::rc::Rc;

use undangle::dynamic::Code;
use undangle::{Result, World};

use super::keeper::{Keeper, TopLevel};
use super::layer::{Kind, Layer, Trace};
use super::layers::Baseline;
use super::recording::{load_module, record, record_additions};
use crate::api::sources::{self, Role};
use crate::api::changes;
use crate::state::mode::{Mode, Setting};
use crate::state::{RUNNING_DEFINITIONS, Stack, Val};

/// Runs a text as a top level. A game's leaves a new baseline, and so does any other before there is a game or any play. One
/// that comes after the game's adds a layer, and one that comes in play is play.
pub(crate) fn run(
    stack: &mut Stack<'_>,
    world: &mut World,
    (name, text): (&str, &str),
    code: Code,
    is_game: bool,
) -> Result<()> {
    let (keeper, bindings, role) =
        (Keeper::of(stack), stack.bindings(), if is_game { Role::Game } else { Role::Given });
    let call = |stack: &mut Stack<'_>, world: &mut World, main: Val<'_>| {
        world.with_code(Some(code), |world| stack.call(world, main, &[]).map(drop))
    };
    let as_script = |stack: &mut Stack<'_>, world: &mut World| {
        sources::compile_script(stack, name, text, role).and_then(|main| call(stack, world, main))
    };

    let running = Setting::new(&bindings.is_in_top_level, true);
    let (last_role, addition) =
        (keeper.top_level.borrow().as_ref().map(|it| it.role), Kind::Addition(name.to_owned()));
    if last_role.is_none() {
        keeper.first_tick.set(Some(world.ticks_run()));
    }
    let is_set_up = !keeper.has_played(world) && keeper.baseline.borrow().has_room_for(&addition);
    let outcome = if bindings.recorder.is_on() {
        as_script(stack, world)
    } else if is_game || is_set_up && last_role != Some(Role::Game) {
        let before = Rc::new(layer_so_far(stack, world, &keeper));
        begin_anew(
            stack,
            world,
            TopLevel { name: name.to_owned(), text: text.to_owned(), role, before },
            as_script,
        )
    } else if is_set_up {
        record_additions(stack, world, addition, as_script).map(|layer| keep(&keeper, world, layer))
    } else {
        sources::compile_command(stack, name, text).and_then(|main| call(stack, world, main))
    };

    drop(running);
    if !bindings.is_in_top_level.get() {
        let definitions = stack.anchored_table(RUNNING_DEFINITIONS);
        stack.clear(definitions);
    }
    changes::flush(stack, world);
    outcome
}

/// Takes all that there is as one layer.
fn layer_so_far(stack: &mut Stack<'_>, world: &World, keeper: &Keeper) -> Layer {
    let baseline = keeper.baseline.borrow().clone();
    let mut trace =
        baseline.layers().next().map(|first| first.trace.clone()).unwrap_or_else(Trace::default);
    trace.originals = baseline
        .originals()
        .map(|(_, it)| it.clone())
        .filter(|it| world.is_active(it.token))
        .collect();
    Layer::of_everything(stack, world, Kind::TopLevel, trace, baseline.layers().next())
}

/// Runs a top level that leaves a new baseline, also if it fails half way.
fn begin_anew(
    stack: &mut Stack<'_>,
    world: &mut World,
    top_level: TopLevel,
    work: impl FnOnce(&mut Stack<'_>, &mut World) -> Result<()>,
) -> Result<()> {
    let (keeper, before) = (Keeper::of(stack), top_level.before.clone());
    keeper.top_level.replace(Some(Rc::new(top_level)));
    keeper.generation.update(|generation| generation + 1);
    let _running = Setting::new(&keeper.is_running, true);
    let (outcome, trace) = record(stack, world, before.trace.clone(), work);
    let kind = if keeper.has_played(world) { Kind::Played } else { Kind::TopLevel };
    keeper.baseline.replace(Baseline::of(Layer::of_everything(
        stack,
        world,
        kind,
        trace,
        Some(&before),
    )));
    outcome
}

/// Adds a layer, unless its run has played or restored, and so has mixed what it made with the game.
fn keep(keeper: &Keeper, world: &World, layer: Layer) {
    if matches!(layer.kind, Kind::Module(_)) || !keeper.has_played(world) {
        keeper.baseline.borrow_mut().push(layer);
    }
}

/// Loads a module that no top level has required.
pub(in crate::api) fn require_in_play(
    stack: &mut Stack<'_>,
    world: &mut World,
    name: &str,
) -> Result<()> {
    let (keeper, kind) = (Keeper::of(stack), Kind::Module(name.to_owned()));
    if stack.bindings().mode.get() != Mode::Play || !keeper.baseline.borrow().has_room_for(&kind) {
        return load_module(stack, world, name);
    }
    stack.bindings().recorder.planned.take();
    let layer =
        record_additions(stack, world, kind, |stack, world| load_module(stack, world, name))?;
    keep(&keeper, world, layer);
    Ok(())
}
