//! Where a VM keeps its baseline, and what it takes to make that again.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::sync::Weak;

use undangle::World;

use super::checkpoint::Checkpoint;
use super::layer::{Kind, Layer, Trace};
use super::layers::Baseline;
use crate::api::sources::Role;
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
    pub(super) top_level: RefCell<Option<Rc<TopLevel>>>,
    /// Whether that is still running.
    pub(super) is_running: Cell<bool>,
    /// How many ticks the world had run when the first top level began; `None` after a restore.
    pub(in crate::api) first_tick: Cell<Option<u64>>,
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
            signature: RandomState::new().hash_one(()),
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

    /// Returns the baseline. Until a top level has ended there is none, and the game as it is now stands in for it.
    pub(in crate::api) fn current(&self, stack: &mut Stack<'_>, world: &World) -> Baseline {
        let (baseline, top_level) =
            (self.baseline.borrow().clone(), self.top_level.borrow().clone());
        if !self.is_running.get() && !baseline.is_empty() {
            return baseline;
        }
        let trace = match (top_level, &*stack.bindings().recorder.recording.borrow()) {
            (Some(top_level), Some(run)) => top_level.before.trace.clone().with(world, run),
            _ => Trace::default(),
        };
        stack.scope(|stack| {
            Baseline::of(Layer::of_everything(stack, Some(world), Kind::Running, trace, None))
        })
    }
}
