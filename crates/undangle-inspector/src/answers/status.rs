//! The game as a whole: its clock, its systems' times and its failures.

use serde::Serialize;
use undangle::World;

use super::Session;
use super::slice::Slice;
use crate::question::Window;
use crate::text::clip;

#[derive(Serialize)]
pub(super) struct Status {
    tick: u64,
    time: f64,
    entities: usize,
    errors: usize,
    paused: bool,
    timed_since: u64,
    systems: Vec<SystemTotal>,
}

#[derive(Serialize)]
struct SystemTotal {
    name: String,
    seconds: f64,
}

#[derive(Serialize)]
pub(super) struct Failure {
    message: String,
    traceback: Option<String>,
    tick: u64,
    count: u64,
}

impl Session {
    pub(super) fn status(&mut self, world: &mut World) -> Status {
        let systems = world.system_timings().into_iter();
        Status {
            tick: world.tick(),
            time: world.time(),
            entities: world.len(),
            errors: world.reports().len(),
            paused: self.pause.is_paused(),
            timed_since: self.timing.renew(world),
            systems: systems
                .map(|it| SystemTotal { name: clip(it.name), seconds: it.total.as_secs_f64() })
                .collect(),
        }
    }
}

/// The newest first.
pub(super) fn errors(world: &World, window: Window) -> Slice<Failure> {
    let mut slice = Slice::new(window);
    for report in world.reports().iter().rev() {
        slice.offer(|| {
            let (whole, traceback) = (report.error.to_string(), report.error.traceback());
            let message = traceback.and_then(|it| whole.strip_suffix(it)).unwrap_or(&whole);
            Failure {
                message: clip(message.trim_end()),
                traceback: traceback.map(clip),
                tick: report.tick,
                count: report.count,
            }
        });
    }
    slice
}
