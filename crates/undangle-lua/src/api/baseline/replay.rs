//! Making a baseline beside the game's own, by running code again as it once ran.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use undangle::{Error, Result, World};

use super::checkpoint::Rewind;
use super::keeper::{Keeper, TopLevel};
use super::layer::{Kind, Layer};
use super::layers::Baseline;
use super::lazy;
use super::moment::{Moment, Return};
use super::recording::{load_module, record, record_additions};
use crate::api::events;
use crate::api::sources::{self, Role};
use crate::state::Stack;
use crate::state::mode::{Mode, Setting};
use crate::state::recording::Reading;

/// What a save says of one layer of its baseline.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::api) struct SavedLayer {
    pub(in crate::api) kind: Kind,
    pub(in crate::api) inputs: BTreeMap<String, u64>,
    pub(in crate::api) readings: Vec<Reading>,
}

impl SavedLayer {
    pub(in crate::api) fn all_of(baseline: &Baseline) -> Vec<Self> {
        let saved = |layer: &Layer| Self {
            kind: layer.kind.clone(),
            inputs: layer.trace.inputs.clone(),
            readings: layer.trace.readings.clone(),
        };
        baseline.layers().map(saved).collect()
    }

    /// Finds the saved layer that stands for one of a baseline.
    fn counterpart<'s>(saved: &'s [Self], (position, layer): (usize, &Layer)) -> Option<&'s Self> {
        if position == 0 { saved.first() } else { saved.iter().find(|it| it.kind == layer.kind) }
    }

    /// Whether a baseline has come from other scripts than these layers.
    pub(in crate::api) fn differ_from(saved: &[Self], baseline: &Baseline) -> bool {
        let is_edited = |(position, layer): (_, &Layer)| {
            Self::counterpart(saved, (position, layer))
                .is_none_or(|it| it.inputs != layer.trace.inputs)
        };
        baseline.layers().enumerate().any(is_edited)
    }

    /// Whether a baseline depends on a reading that these layers have had otherwise.
    fn had_other_luck(saved: &[Self], baseline: &Baseline) -> bool {
        let differs = |(position, layer): (_, &Layer)| {
            let matters = |it: &&Reading| layer.trace.uses_chance || it.is_of_saves();
            let own = layer.trace.readings.iter().filter(matters);
            Self::counterpart(saved, (position, layer))
                .is_some_and(|it| it.readings.iter().filter(matters).ne(own))
        };
        baseline.layers().enumerate().any(differs)
    }
}

/// Makes the baseline for a save: with the modules that its game had required, and, if the scripts
/// have been edited, with its readings. The game stays as it is.
pub(in crate::api) fn for_save(
    stack: &mut Stack<'_>,
    world: &mut World,
    saved: &[SavedLayer],
) -> Result<Baseline> {
    let keeper = Keeper::of(stack);
    stack.bindings().recorder.planned.take();
    keeper.lacks_saved_luck.set(false);
    if keeper.is_setting_up(world) && saved.first().is_some_and(|it| it.kind != Kind::Running) {
        return for_running_top_level(stack, world, saved);
    }
    let own = keeper.current(stack, world);
    if own.is_running() {
        return Ok(own);
    }

    let mut baseline = own.filtered(|it| !matches!(it.kind, Kind::Module(_)));
    let mut modules = saved.iter().filter(|layer| matches!(layer.kind, Kind::Module(_))).peekable();
    let has_run_alike = |module: &SavedLayer| {
        own.position(&module.kind).filter(|&it| own.layer(it).trace.readings == module.readings)
    };
    while let Some(position) =
        modules.peek().filter(|it| baseline.has_room_for(&it.kind)).and_then(|it| has_run_alike(it))
    {
        baseline.push_from(&own, position);
        modules.next();
    }

    let has_other_luck =
        own.layer(0).kind == Kind::TopLevel && SavedLayer::had_other_luck(saved, &baseline);
    let top_level = keeper.top_level.borrow().clone();
    let needs_other_luck =
        |baseline: &Baseline| has_other_luck && SavedLayer::differ_from(saved, baseline);
    if modules.peek().is_none() && !SavedLayer::differ_from(saved, &baseline) {
        return Ok(baseline);
    }

    let rewind = Rewind::new(stack, world);
    baseline.put_back(stack);
    let mut outcome = replay_modules(stack, world, &mut baseline, saved).map(|()| baseline.clone());
    if let Some(top_level) = top_level.filter(|_| outcome.is_ok() && needs_other_luck(&baseline)) {
        baseline.retire(world, &own);
        outcome = with_other_luck(stack, world, (&top_level, &own), saved)
            .map_err(|error| error.context(NO_OTHER_LUCK));
    }
    drop(rewind);
    events::follow_registry(stack, world);
    outcome
}

/// Does the same for a top level that continues a saved game.
fn for_running_top_level(
    stack: &mut Stack<'_>,
    world: &mut World,
    saved: &[SavedLayer],
) -> Result<Baseline> {
    let keeper = Keeper::of(stack);
    let (trace, pristine) = (keeper.running_trace(stack, world), keeper.pristine(world));
    let (now, mut baseline) = match pristine {
        Some(pristine) => {
            let now = pristine.put_back(stack, world);
            let is_own = |address| !pristine.is_from_save(address);
            (now, Baseline::of_running(stack, world, pristine.mend(trace), is_own))
        }
        None => {
            let now = Return(Moment::take(stack, world, None));
            (now, Baseline::of_running(stack, world, trace, |_| true))
        }
    };
    let has_other_luck = SavedLayer::had_other_luck(saved, &baseline);
    let outcome = replay_modules(stack, world, &mut baseline, saved);
    drop(now);
    events::follow_registry(stack, world);
    keeper.lacks_saved_luck.set(has_other_luck && SavedLayer::differ_from(saved, &baseline));
    outcome.map(|()| baseline)
}

const NO_OTHER_LUCK: &str = "the scripts have been edited, and their top level cannot be run again with the save's seed and \
                             clock (`Scripts::expect_save` gives it those the first time)";

/// Runs the top levels that have left the `own` baseline again, with a save's readings.
fn with_other_luck(
    stack: &mut Stack<'_>,
    world: &mut World,
    (top_level, own): (&TopLevel, &Baseline),
    saved: &[SavedLayer],
) -> Result<Baseline> {
    let (earlier, readings) = split(&saved[0].readings);
    if top_level.before.trace.uses_chance && earlier != top_level.before.trace.readings {
        return Err(Error::invalid("an earlier top level has used them too"));
    }
    let mut baseline = run_again(stack, world, top_level, readings, Mode::TopLevelReplay)?;
    for (position, layer) in own.layers().enumerate() {
        let Kind::Addition(name, _) = &layer.kind else { continue };
        let readings = SavedLayer::counterpart(saved, (position, layer))
            .map_or(&layer.trace.readings, |it| &it.readings);
        let mut again = rehearse(stack, world, readings, Mode::TopLevelReplay, |stack, world| {
            record_additions(stack, world, layer.kind.clone(), |stack, world| {
                run_text(stack, world, name, &layer.text, Role::Given)
            })
        })?;
        again.text.clone_from(&layer.text);
        baseline.push(again);
    }
    replay_modules(stack, world, &mut baseline, saved).map(|()| baseline)
}

fn run_text(
    stack: &mut Stack<'_>,
    world: &mut World,
    name: &str,
    text: &str,
    role: Role,
) -> Result<()> {
    let main = sources::compile_script(stack, name, text, role)?;
    stack.call(world, main, &[]).map(drop)
}

/// Splits a first layer's readings into those of the earlier top levels, and those of the last.
fn split(readings: &[Reading]) -> (&[Reading], &[Reading]) {
    readings.split_at(
        readings.iter().rposition(|it| matches!(it, Reading::Start(_))).unwrap_or_default(),
    )
}

/// Makes the baseline of the game's new text, and leaves the game's objects as that has them. It
/// also returns what makes that text the last top level.
pub(in crate::api) fn for_reload(
    stack: &mut Stack<'_>,
    world: &mut World,
    (name, text): (&str, &str),
    old: &Baseline,
) -> Result<(Baseline, impl FnOnce() + use<>)> {
    let (keeper, saved) = (Keeper::of(stack), SavedLayer::all_of(old));
    let before = keeper.top_level.borrow().as_ref().expect("a game has been loaded").before.clone();
    let top_level =
        TopLevel { name: name.to_owned(), text: text.to_owned(), role: Role::Game, before };
    sources::retain_scripts(stack, |source| source.role == Role::Given);

    let mut baseline =
        run_again(stack, world, &top_level, split(&saved[0].readings).1, Mode::Reload)?;
    let outcome = match world.take_refusal() {
        true => Err(Error::invalid("entities may not change during a reload")),
        false => replay_modules(stack, world, &mut baseline, &saved),
    };
    outcome.inspect_err(|_| baseline.retire(world, old))?;
    Ok((baseline, move || drop(keeper.top_level.replace(Some(Rc::new(top_level))))))
}

fn run_again(
    stack: &mut Stack<'_>,
    world: &mut World,
    top_level: &TopLevel,
    readings: &[Reading],
    mode: Mode,
) -> Result<Baseline> {
    let TopLevel { name, text, role, before } = top_level;
    before.put_back(stack);
    let (outcome, trace) = rehearse(stack, world, readings, mode, |stack, world| {
        record(stack, world, before.trace.clone(), |stack, world| {
            run_text(stack, world, name, text, *role)
        })
    });
    outcome.map(|()| {
        Baseline::of(Layer::of_everything(stack, None, Kind::TopLevel, trace, Some(before), |_| {
            true
        }))
    })
}

/// Adds the layers of the saved game's modules that a baseline lacks, and of those that may have
/// taken their place.
fn replay_modules(
    stack: &mut Stack<'_>,
    world: &mut World,
    baseline: &mut Baseline,
    saved: &[SavedLayer],
) -> Result<()> {
    for SavedLayer { kind, readings, .. } in saved {
        if let Kind::Module(name) = kind {
            replay_module(stack, world, baseline, name, readings)?;
        }
    }
    if SavedLayer::differ_from(saved, baseline) {
        lazy::replay_required(stack, world, baseline, saved)?;
    }
    Ok(())
}

/// Adds the layer of one module. If that fails here it gets none, and comes back just as it was saved.
pub(super) fn replay_module(
    stack: &mut Stack<'_>,
    world: &mut World,
    baseline: &mut Baseline,
    name: &str,
    readings: &[Reading],
) -> Result<()> {
    let kind = Kind::Module(name.to_owned());
    if !baseline.has_room_for(&kind) {
        return Ok(());
    }
    let layer = rehearse(stack, world, readings, Mode::ModuleReplay, |stack, world| {
        record_additions(stack, world, kind, |stack, world| load_module(stack, world, name))
    });
    world.take_refusal();
    if let Ok(layer) = layer {
        baseline.push(layer);
    }
    stack.check_interrupt()
}

/// Runs `work` with the readings of an earlier run, while entities may not change.
fn rehearse<R>(
    stack: &mut Stack<'_>,
    world: &mut World,
    readings: &[Reading],
    mode: Mode,
    work: impl FnOnce(&mut Stack<'_>, &mut World) -> R,
) -> R {
    let bindings = stack.bindings();
    let _mode = Setting::new(&bindings.mode, mode);
    bindings.recorder.planned.replace(readings.iter().cloned().collect());
    let result = world.rehearse(|world| stack.scope(|stack| work(stack, world)));
    bindings.recorder.planned.take();
    result
}
