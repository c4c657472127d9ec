//! Running code again as it once ran, for an extension that needs to see what that code leaves.

use undangle_storage::finally;

use super::state::SavedTime;
use crate::phase::Phase;
use crate::rng::Rng;
use crate::world::World;

/// # Rehearsing
impl World {
    /// The clock and the random generator as they are now.
    pub fn saved_time(&self) -> SavedTime {
        SavedTime { clock: self.clock, random: self.rng.state }
    }

    /// Sets the clock and the random generator, unless that clock is impossible.
    pub fn set_saved_time(&mut self, time: &SavedTime) {
        if time.clock.is_sound() {
            (self.clock, self.rng) = (time.clock, Rng::new(time.random));
        }
    }

    /// Runs `work` at another time, while entities may not change. Afterwards the clock, the generator, the queued events
    /// and the deferred work are as they were.
    pub fn rehearse<R>(&mut self, time: &SavedTime, work: impl FnOnce(&mut Self) -> R) -> R {
        let traces = self.traces();
        self.set_saved_time(time);
        finally(self, |world| world.during(Phase::Reload, work), |world| world.undo_traces(traces))
    }

    /// Says whether a change to an entity has been refused since the last call, as in a rehearsal or a restore's hooks.
    pub fn take_refusal(&mut self) -> bool {
        self.phases.refusal.take().is_some()
    }

    /// Notes how far the things have come that code can change while entities may not.
    pub(super) fn traces(&mut self) -> Traces {
        let queued = self
            .event_queues()
            .iter()
            .map(|(name, queue)| (name.clone(), queue.events.len()))
            .collect();
        Traces { time: self.saved_time(), queued, deferred: self.deferred_count() }
    }

    pub(super) fn undo_traces(&mut self, Traces { time, queued, deferred }: Traces) {
        self.set_saved_time(&time);
        self.drop_deferred_from(deferred);
        for (name, len) in queued {
            self.event_queues().entry(name).or_default().events.truncate(len);
        }
    }
}

pub(super) struct Traces {
    time: SavedTime,
    /// The length of each queue of events.
    queued: Vec<(String, usize)>,
    deferred: usize,
}
