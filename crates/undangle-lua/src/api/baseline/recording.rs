//! Running a top level or a module, and noting what it does.

use undangle::{Result, World};

use super::keeper::Keeper;
use super::layer::{Kind, Layer, Trace};
use crate::api::{definition, globals, registry, tables};
use crate::state::recording::{Reading, Recorder, Recording};
use crate::state::{LOAD_MODULE, MODULES, Stack};

/// Has a recorder record until this is dropped.
struct Session<'r>(&'r Recorder, Option<Recording>);

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.0.recording.replace(self.1.take());
    }
}

/// Runs `work`, and returns its outcome, and `trace` with that run. A replay's callbacks are only
/// copied, not left active.
pub(super) fn record(
    stack: &mut Stack<'_>,
    world: &mut World,
    trace: Trace,
    work: impl FnOnce(&mut Stack<'_>, &mut World) -> Result<()>,
) -> (Result<()>, Trace) {
    let recorder = &stack.bindings().recorder;
    let _session = Session(
        recorder,
        recorder
            .recording
            .replace(Some(Recording { ticks_run: world.ticks_run(), ..Recording::default() })),
    );
    if let Reading::Start(time) = recorder.read(Reading::Start(world.saved_time())) {
        world.set_saved_time(&time);
    }
    recorder.note(|recording| recording.generator = Some(world.rng().clone()));
    let outcome = stack.scope(|stack| work(stack, world));
    stack.scope(definition::renew_metamethods);

    let mut run = recorder.recording.take().unwrap_or_default();
    run.note_draws(world.rng());
    let trace = trace.with(world, &run);
    if stack.bindings().mode.get().is_undone() {
        let is_left = |token| outcome.is_ok() && trace.transient_callbacks.contains(token);
        run.callbacks
            .iter()
            .filter(|token| !is_left(*token))
            .for_each(|&token| world.discard(token));
    }
    (outcome, trace)
}

/// Runs `work`, and returns the layer of what it has made and has put into the globals, `storage`,
/// the modules and the registry.
pub(super) fn record_additions(
    stack: &mut Stack<'_>,
    world: &mut World,
    kind: Kind,
    work: impl FnOnce(&mut Stack<'_>, &mut World) -> Result<()>,
) -> Result<Layer> {
    let anchors = registry::ALL.map(|(anchor, _)| anchor).into_iter().chain([MODULES]);
    let mut libraries: Vec<_> = anchors.map(|anchor| stack.anchored_table(anchor)).collect();
    libraries.extend([stack.globals()].into_iter().chain(globals::checked_storage(stack).ok()));
    let copies: Vec<_> = libraries.iter().map(|&library| stack.shallow_copy(library)).collect();
    let additions = stack.table(0, 0);
    let (outcome, mut trace) = record(stack, world, Trace::default(), work);
    outcome?;

    let mut new = stack.younger_than(additions);
    // A module that is replayed for a restore is no part of the top level that restores.
    let pristine = Keeper::of(stack).pristine(world).filter(|_| matches!(kind, Kind::Addition(..)));
    let _now = pristine.as_ref().map(|it| it.put_back(stack, world));
    if let Some(pristine) = &pristine {
        new.retain(|&address| !pristine.is_from_save(address));
        trace = pristine.mend(trace);
        let earlier = Keeper::of(stack).baseline.borrow().clone();
        trace.originals.retain(|own| earlier.originals().all(|(_, it)| it.token != own.token));
    }
    for (library, before) in libraries.into_iter().zip(copies) {
        let fields = stack.table(0, 0);
        stack.set(additions, library.into(), fields);
        tables::visit_fields(stack, library, |stack, name, value| {
            let earlier = stack.get_field(before, name);
            if !stack.are_identical(earlier, value) {
                stack.set_field(fields, name, value);
            }
        });
    }
    Ok(Layer::of_additions(stack, kind, trace, additions, &new))
}

/// Runs a module, unless it has been loaded. What it defines belongs to no top level.
pub(super) fn load_module(stack: &mut Stack<'_>, world: &mut World, name: &str) -> Result<()> {
    let (load, name) = (stack.anchored(LOAD_MODULE), stack.string(name));
    world.with_code(None, |world| stack.call(world, load, &[name]).map(drop))
}
