//! Running code for the first time, and adding what it leaves to the baseline.

use std::rc::Rc;

use undangle::dynamic::Code;
use undangle::{Result, World};

use super::keeper::{Keeper, TopLevel};
use super::layer::{Kind, Layer, Trace};
use super::layers::Baseline;
use super::recording::{load_module, record, record_additions};
use crate::api::changes;
use crate::api::sources::{self, Role};
use crate::state::mode::{Mode, Setting};
use crate::state::{RUNNING_DEFINITIONS, Stack, Val};

/// Runs a text as a top level. A game's leaves a new baseline, and so does the first of all. Any
/// other adds a layer while the game is being set up, and after that it is play.
pub(crate) fn run(
    stack: &mut Stack<'_>,
    world: &mut World,
    (name, text): (&str, &str),
    code: Code,
    is_game: bool,
) -> Result<()> {
    let (keeper, bindings) = (Keeper::of(stack), stack.bindings());
    let role = if is_game { Role::Game } else { Role::Given };
    let call = |stack: &mut Stack<'_>, world: &mut World, main: Val<'_>| {
        world.with_code(Some(code), |world| stack.call(world, main, &[]).map(drop))
    };
    let as_script = |stack: &mut Stack<'_>, world: &mut World| {
        sources::compile_script(stack, name, text, role).and_then(|main| call(stack, world, main))
    };

    let running = Setting::new(&bindings.is_in_top_level, true);
    let is_first = keeper.top_level.borrow().is_none();
    if is_first {
        keeper.first_tick.set(Some(world.ticks_run()));
    }
    let outcome = if bindings.recorder.is_on() {
        as_script(stack, world)
    } else if is_game || is_first {
        let before = Rc::new(everything(stack, world, keeper.trace_so_far(world)));
        begin_anew(
            stack,
            world,
            TopLevel { name: name.to_owned(), text: text.to_owned(), role, before },
            as_script,
        )
    } else if let Some(kind) = keeper.next_addition(world, name) {
        add(stack, world, kind, text, as_script)
    } else {
        sources::compile_command(stack, name, text).and_then(|main| call(stack, world, main))
    };

    drop(running);
    if !bindings.is_in_top_level.get() {
        let definitions = stack.anchored_table(RUNNING_DEFINITIONS);
        stack.clear(definitions);
    }
    changes::flush(stack, world);
    if keeper.is_running.get() {
        return outcome;
    }
    let pristine = keeper.pristine.take().filter(|it| it.is_current(world));
    match (outcome, pristine.zip(keeper.continued.take())) {
        (Ok(()), Some((pristine, continued))) => {
            let baseline = keeper.baseline.borrow().clone();
            continued.finish(stack, world, &pristine, &baseline)
        }
        (outcome, _) => outcome,
    }
}

/// Takes all that there is as one layer.
fn everything(stack: &mut Stack<'_>, world: &World, trace: Trace) -> Layer {
    let keeper = Keeper::of(stack);
    let earlier = keeper.baseline.borrow().clone();
    let kind = if keeper.has_played(world) { Kind::Played } else { Kind::TopLevel };
    Layer::of_everything(stack, Some(world), kind, trace, earlier.layers().next(), |_| true)
}

/// Takes the baseline of a top level that has just ended.
fn left_by_top_level(stack: &mut Stack<'_>, world: &World, trace: Trace) -> Baseline {
    let Some(pristine) = Keeper::of(stack).pristine(world) else {
        return Baseline::of(everything(stack, world, trace));
    };
    let _now = pristine.put_back(stack, world);
    let (trace, is_own) = (pristine.mend(trace), |address| !pristine.is_from_save(address));
    Baseline::of(Layer::of_everything(stack, Some(world), Kind::TopLevel, trace, None, is_own))
}

/// Runs a top level that leaves a new baseline, also if it fails half way.
fn begin_anew(
    stack: &mut Stack<'_>,
    world: &mut World,
    top_level: TopLevel,
    work: impl FnOnce(&mut Stack<'_>, &mut World) -> Result<()>,
) -> Result<()> {
    let (keeper, earlier) = (Keeper::of(stack), top_level.before.trace.clone());
    keeper.top_level.replace(Some(Rc::new(top_level)));
    keeper.generation.update(|generation| generation + 1);
    let _running = Setting::new(&keeper.is_running, true);
    let (outcome, trace) = record(stack, world, earlier, work);
    keeper.baseline.replace(left_by_top_level(stack, world, trace));
    if keeper.pristine(world).is_some() {
        keeper.add_continued_modules();
    }
    outcome
}

/// Runs a later top level. If that runs ticks, what it has made is mixed with the game, and all there is
/// becomes the baseline.
fn add(
    stack: &mut Stack<'_>,
    world: &mut World,
    kind: Kind,
    text: &str,
    work: impl FnOnce(&mut Stack<'_>, &mut World) -> Result<()>,
) -> Result<()> {
    let keeper = Keeper::of(stack);
    let _running = Setting::new(&keeper.is_running, true);
    let mut layer = record_additions(stack, world, kind, work)?;
    layer.text = text.to_owned();
    keeper.baseline.borrow_mut().push(layer);
    if keeper.pristine(world).is_some() {
        keeper.add_continued_modules();
    } else if keeper.has_played(world) {
        let layer = everything(stack, world, keeper.trace_so_far(world));
        keeper.baseline.replace(Baseline::of(layer));
    }
    Ok(())
}

/// Whether a save has been restored into these scripts.
pub(crate) fn has_restored(stack: &mut Stack<'_>) -> bool {
    Keeper::of(stack).has_restored.get()
}

/// Loads a module that no top level has required.
pub(in crate::api) fn require_in_play(
    stack: &mut Stack<'_>,
    world: &mut World,
    name: &str,
) -> Result<()> {
    let (keeper, kind) = (Keeper::of(stack), Kind::Module(name.to_owned()));
    let has_room =
        keeper.baseline.borrow().has_room_for(&kind) && !keeper.baseline.borrow().is_empty();
    if stack.bindings().mode.get() != Mode::Play || !has_room {
        return load_module(stack, world, name);
    }
    stack.bindings().recorder.planned.take();
    let layer =
        record_additions(stack, world, kind, |stack, world| load_module(stack, world, name))?;
    keeper.baseline.borrow_mut().push(layer);
    Ok(())
}
