//! Where a VM keeps its baseline, and what it takes to make that again.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::sync::Weak;
use std::time::SystemTime;

use undangle::World;

use super::checkpoint::Checkpoint;
use super::continued::Continued;
use super::layer::{Kind, Layer, Trace};
use super::layers::Baseline;
use super::pristine::Pristine;
use crate::api::sources::Role;
use crate::state::recording::{Recording, add_input};
use crate::state::{KEEPER, Stack};

/// The last top level that has left a first layer.
pub(super) struct TopLevel {
    pub(super) name: String,
    pub(super) text: String,
    pub(super) role: Role,
    /// What there was before it.
    pub(super) before: Rc<Layer>,
}

#[derive(Default)]
pub(in crate::api) struct Keeper {
    pub(in crate::api) baseline: RefCell<Baseline>,
    /// The baseline for the save that is being restored.
    pub(in crate::api) coming: RefCell<Option<Baseline>>,
    /// Whether that is a running top level's, and needs other readings than it has had.
    pub(in crate::api) lacks_saved_luck: Cell<bool>,
    pub(super) top_level: RefCell<Option<Rc<TopLevel>>>,
    /// Whether that, or one that adds a layer, is still running.
    pub(super) is_running: Cell<bool>,
    /// What the running one had made before it restored a save, if it has.
    pub(super) pristine: RefCell<Option<Rc<Pristine>>>,
    /// The running top level's last restore that has succeeded.
    pub(in crate::api) continued: RefCell<Option<Continued>>,
    /// How many ticks the world had run when the first top level began; `None` after a restore.
    pub(in crate::api) first_tick: Cell<Option<u64>>,
    /// Whether there has been a save or a snapshot. The game has begun then, even if no tick has run.
    pub(in crate::api) has_been_saved: Cell<bool>,
    /// Whether a save has been restored.
    pub(in crate::api) has_restored: Cell<bool>,
    /// How often the code has changed, by a top level or a reload.
    pub(in crate::api) generation: Cell<u64>,
    /// Tells the saves of this very VM from others.
    pub(in crate::api) signature: u64,
    pub(in crate::api) last_serial: Cell<i64>,
    pub(in crate::api) last_snapshot: RefCell<Weak<Checkpoint>>,
}

impl Keeper {
    pub(in crate::api) fn install(stack: &mut Stack<'_>) {
        stack.define_class::<Rc<Self>>("keeper");
        let object = stack.object(Rc::new(Self {
            signature: RandomState::new().hash_one(SystemTime::now()),
            ..Self::default()
        }));
        stack.set_anchor(KEEPER, object);
    }

    pub(in crate::api) fn of(stack: &mut Stack<'_>) -> Rc<Self> {
        let object = stack.anchored(KEEPER);
        stack.as_object(object).expect("it has been installed")
    }

    pub(super) fn has_played(&self, world: &World) -> bool {
        self.first_tick.get() != Some(world.ticks_run())
    }

    /// Returns what the running top level had made before its restore, unless it has run ticks.
    pub(super) fn pristine(&self, world: &World) -> Option<Rc<Pristine>> {
        self.pristine.borrow().clone().filter(|it| it.is_current(world))
    }

    /// Adds the layers of the modules that the running top level's restore has loaded.
    pub(super) fn add_continued_modules(&self) {
        if let Some(continued) = &*self.continued.borrow() {
            self.baseline.borrow_mut().push_modules_from(&continued.baseline);
        }
    }

    /// Whether a top level that leaves a layer is running, and no tick has.
    pub(super) fn is_setting_up(&self, world: &World) -> bool {
        self.is_running.get() && (!self.has_played(world) || self.pristine(world).is_some())
    }

    /// Returns the kind of layer that a text with this name is to add, if the game is still being set up.
    pub(super) fn next_addition(&self, world: &World, name: &str) -> Option<Kind> {
        let baseline = self.baseline.borrow();
        let namesakes = baseline
            .layers()
            .filter(|it| matches!(&it.kind, Kind::Addition(other, _) if other == name))
            .count();
        let is_set_up = !self.has_played(world) && !self.has_been_saved.get();
        Some(Kind::Addition(name.to_owned(), namesakes))
            .filter(|kind| is_set_up && baseline.has_room_for(kind))
    }

    /// Returns the traces of the baseline's layers as one, with only the originals that are still active.
    pub(super) fn trace_so_far(&self, world: &World) -> Trace {
        let mut all = Trace::default();
        for Layer { kind, trace, .. } in self.baseline.borrow().layers() {
            all.originals
                .extend(trace.originals.iter().filter(|it| world.is_active(it.token)).cloned());
            all.transient_callbacks.extend(&trace.transient_callbacks);
            if !matches!(kind, Kind::Module(_)) {
                trace
                    .inputs
                    .iter()
                    .for_each(|(name, &content)| add_input(&mut all.inputs, name, content));
                all.readings.extend(trace.readings.iter().cloned());
                all.uses_chance |= trace.uses_chance;
            }
        }
        all
    }

    /// Returns the baseline. While a top level that leaves one is running, the game as it is now
    /// stands in for it.
    pub(in crate::api) fn current(&self, stack: &mut Stack<'_>, world: &World) -> Baseline {
        let baseline = self.baseline.borrow().clone();
        if !self.is_running.get() && !baseline.is_empty() {
            return baseline;
        }
        let trace = self.running_trace(stack, world);
        Baseline::of_running(stack, world, trace, |_| true)
    }

    /// Returns the trace so far, with that of the top level that is running.
    pub(super) fn running_trace(&self, stack: &Stack<'_>, world: &World) -> Trace {
        let run = stack.bindings().recorder.recording.borrow();
        self.trace_so_far(world).with(world, run.as_ref().unwrap_or(&Recording::default()))
    }
}
