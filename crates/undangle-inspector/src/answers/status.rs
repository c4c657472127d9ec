//! The game as a whole: its clock, its systems' times and its failures.

use serde::Serialize;
use undangle::{SystemTiming, World};

use super::slice::Slice;
use super::{Session, Stage};
use crate::endpoints::Endpoint;
use crate::failures::Failure;
use crate::question::Window;
use crate::text::clip;

#[derive(Serialize)]
pub(super) struct Status {
    tick: u64,
    /// Counts on where `tick` is rewound by a restore.
    ticks_run: u64,
    time: f64,
    entities: usize,
    errors: usize,
    paused: bool,
    ended: bool,
    timed_since: u64,
    systems: Vec<SystemTimes>,
}

/// How many of the systems beside one are named.
const NAMED_BESIDE: usize = 8;

#[derive(Serialize)]
struct SystemTimes {
    name: String,
    seconds: f64,
    ticks: u64,
    slowest_seconds: f64,
    schedule: String,
    /// The first few of the systems that were free to run at the same time, and how many were.
    beside: Vec<String>,
    beside_count: usize,
    on_threads: bool,
}

#[derive(Serialize)]
pub(super) struct ShownFailure {
    #[serde(flatten)]
    failure: Failure,
    /// Those whose handles are in its message.
    entities: Vec<Endpoint>,
}

impl From<SystemTiming> for SystemTimes {
    fn from(timing: SystemTiming) -> Self {
        Self {
            name: clip(timing.name),
            seconds: timing.total.as_secs_f64(),
            ticks: timing.ticks,
            slowest_seconds: timing.slowest.as_secs_f64(),
            schedule: clip(timing.schedule),
            beside_count: timing.beside.len(),
            beside: timing.beside.into_iter().take(NAMED_BESIDE).map(clip).collect(),
            on_threads: timing.was_on_threads,
        }
    }
}

impl Session {
    pub(super) fn status(&mut self, world: &mut World) -> Status {
        Status {
            tick: world.tick(),
            ticks_run: world.ticks_run(),
            time: world.time(),
            entities: world.len(),
            errors: self.failures.count(world),
            paused: self.pause.is_paused(),
            ended: self.stage != Stage::Running,
            timed_since: self.timing.renew(world),
            systems: world.system_timings().into_iter().map(SystemTimes::from).collect(),
        }
    }

    /// Lists the failures, the newest first. The page may then ask about each entity that they name.
    pub(super) fn errors(&mut self, world: &World, window: Window) -> Slice<ShownFailure> {
        let mut slice = Slice::new(window);
        for failure in self.failures.newest_first(world) {
            slice.offer(|| {
                let show = |entity| self.endpoints.entity(world, entity);
                let entities = failure.entities(world).into_iter().map(show).collect();
                ShownFailure { failure, entities }
            });
        }
        slice
    }
}
