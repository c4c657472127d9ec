//! The tasks, and where each one waits.

use serde::Serialize;
use undangle::inspect::{CallbackInfo, CallbackKind, WaitingCall};

use super::Reader;
use super::slice::Slice;
use crate::endpoints::Endpoint;
use crate::question::{Cursor, Window};
use crate::text::clip;

/// Of a task that waits deeper, this many of the innermost calls are shown.
const CALLS_SHOWN: usize = 8;

#[derive(Serialize)]
pub(super) struct Task {
    owner: Endpoint,
    /// The task's handler, or the line that made it.
    name: String,
    /// The calls that it waits in, from the innermost. Only a script's task has any.
    calls: Vec<Call>,
    /// The calls further out, which are left out.
    more_calls: usize,
    /// What will wake it.
    schedule: String,
    /// What it listens to, if it waits for an event.
    source: Option<Endpoint>,
}

#[derive(Serialize)]
struct Call {
    function: String,
    site: String,
}

impl Reader<'_> {
    /// Lists the tasks, for as long as there is time.
    pub(super) fn tasks(&mut self, window: Window) -> Slice<Task> {
        let (world, mut slice) = (self.world, Slice::new(window));
        let first = match window.from {
            Some(Cursor::Callback(position)) => position,
            _ => 0,
        };
        for callback in world.callbacks(first) {
            if self.budget.is_spent() {
                slice.stop_before(Cursor::Callback(callback.position), world.slot_count());
                break;
            }
            if callback.kind == CallbackKind::Task {
                slice.offer(|| self.task(&callback));
            }
        }
        slice
    }

    fn task(&mut self, task: &CallbackInfo) -> Task {
        let calls = self.world.waiting_calls(task.token);
        let show = |it: &WaitingCall| Call { function: clip(&it.function), site: clip(&it.site) };
        Task {
            owner: self.scope(task.owner),
            name: name_of(task),
            calls: calls.iter().take(CALLS_SHOWN).map(show).collect(),
            more_calls: calls.len().saturating_sub(CALLS_SHOWN),
            schedule: schedule_of(task),
            source: task.source.map(|source| self.scope(source)),
        }
    }
}

/// Names a callback by its handler or, for a function, by the line that made it.
pub(super) fn name_of(callback: &CallbackInfo) -> String {
    callback.handler.map_or_else(|| clip(callback.site), clip)
}

/// Says when a callback runs: `on "hit"`, or `every 2 s, in 0.4 s`.
pub(super) fn schedule_of(callback: &CallbackInfo) -> String {
    let parts = [
        callback.event.map(|event| clip(format_args!("on {event:?}"))),
        callback.period.map(|period| format!("every {} s", period as f32)),
        callback.due_in.map(|seconds| format!("in {seconds:.1} s")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
