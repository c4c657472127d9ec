//! Running code again as it once ran, for an extension that needs to see what that code leaves.

use std::collections::BTreeMap;

use undangle_storage::finally;

use super::state::SavedTime;
use crate::game_states::Progress;
use crate::phase::Phase;
use crate::queues::Topic;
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

    /// Runs `work`, which may [set](Self::set_saved_time) another time, while entities may not
    /// change. Afterwards the clock, the generator, the queued events and the deferred work are as
    /// they were, and the timers that it has left count from now.
    pub fn rehearse<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let (traces, first_serial) = (self.traces(), self.callbacks.records.next_serial());
        let deferred = self.deferred_count();
        let come_back = |world: &mut Self| {
            world.callbacks.put_off(world.clock.time, traces.time.clock.time, first_serial);
            world.undo_traces(traces);
            world.drop_deferred_from(deferred);
        };
        finally(self, |world| world.during(Phase::Reload, work), come_back)
    }

    /// Says whether a change to an entity has been refused since the last call, as in a rehearsal
    /// or a restore's hooks.
    pub fn take_refusal(&mut self) -> bool {
        self.phases.refusal.take().is_some()
    }

    /// Notes how far the things have come that code can change while entities may not.
    pub(super) fn traces(&self) -> Traces {
        let events = self.queues.iter().filter_map(|(topic, queue)| match topic {
            Topic::Event(name) => Some((name.to_owned(), queue.entries.len())),
            Topic::Removal(_) => None,
        });
        let game_states = self.meta.game_states.progress.clone();
        Traces { time: self.saved_time(), queued: events.collect(), game_states }
    }

    pub(super) fn undo_traces(&mut self, Traces { time, queued, game_states }: Traces) {
        self.meta.game_states.progress = game_states;
        self.set_saved_time(&time);
        for (name, len) in queued {
            self.queues.entry(Topic::Event(&name)).truncate(len);
        }
    }
}

pub(super) struct Traces {
    time: SavedTime,
    /// The length of each queue of events.
    queued: Vec<(String, usize)>,
    game_states: BTreeMap<String, Progress>,
}
