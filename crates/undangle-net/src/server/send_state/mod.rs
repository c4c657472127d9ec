//! What one client has been told, and what it is still to be told.
//!
//! The queues hold the records to look at, not their values. So a client that lags skips the states
//! that it has missed, and its queues are never longer than the cache plus what it knew.

mod frame;
mod writer;

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use undangle::{Entity, EntitySet, EntityState, Result, World};

pub(super) use self::writer::Room;
use super::audience::Visibility;
use super::cache::{Cache, RecordChange};
use super::cell::Slot;
use super::in_flight::InFlight;
use super::scan::EncodedEvent;
use crate::errors::malformed;
use crate::inputs::Spawns;
use crate::wire::{Id, Presence, Report, Stamp};

/// What a client knows of one record.
#[derive(Clone, Copy, Default)]
struct View {
    /// The presence that the client was last told, or `None` until the record has been introduced.
    told: Option<Presence>,
    /// When it was last sent the record's cells, by either way. At 0, it has no replica.
    sent: Stamp,
    /// It has them as they were at this stamp or later, once it has applied `frame`.
    acknowledged: Stamp,
    /// When the stream last had an update of them.
    streamed: Stamp,
    /// The last frame that has introduced the record, or has set its parts.
    frame: u64,
    /// Whether a review is among the tasks. This and the next belong to the slot, and pass to its next
    /// record.
    is_queued: bool,
    /// Whether it is among the stale.
    is_stale: bool,
}

impl View {
    /// Returns the stamp that the client will have reached when it reads what is streamed now.
    fn on_stream(&self) -> Stamp {
        self.acknowledged.max(self.streamed)
    }
}

enum Task {
    Review(Slot),
    Forget(Id),
    CatchUp(Id),
}

/// The entities that a client predicts.
#[derive(Default)]
pub(super) struct Predicted {
    slots: Vec<Slot>,
    /// How many of its inputs have run.
    inputs: u64,
    /// What those have spawned, until the client has been told.
    pub(super) spawns: Spawns,
    /// Whether any of this has changed since it was last written.
    has_news: bool,
}

#[derive(Default)]
pub(super) struct SendState {
    /// Empty until the first [`follow_roles`](Self::follow_roles).
    roles: EntitySet,
    /// By slot.
    views: Vec<View>,
    /// What must be told in order.
    tasks: VecDeque<Task>,
    /// The replicas that lack only new values.
    stale: Vec<Slot>,
    events: VecDeque<Arc<EncodedEvent>>,
    /// The size of `events`.
    pub(super) backlog: usize,
    pub(super) predicted: Predicted,
    in_flight: InFlight,
    frames_sent: u64,
    /// How many of those the client has said that it has applied.
    frames_reported: u64,
    /// How many times the client has been shown an entity, less the times that it has asked again.
    resends_allowed: u64,
    /// The bytes of shapes that have been sent, and the last frame that had any.
    shapes_sent: usize,
    shapes_frame: u64,
    last_uid: u128,
}

/// # Learning of changes
impl SendState {
    pub(super) fn follow(&mut self, cache: &Cache, changes: &[RecordChange]) {
        self.views.resize(cache.span(), View::default());
        for change in changes {
            match *change {
                RecordChange::Changed(slot) => self.review_later(cache, slot),
                RecordChange::Removed(slot, id) => {
                    let view = &mut self.views[slot];
                    self.tasks.extend(view.told.take().map(|_| Task::Forget(id)));
                    view.sent = 0;
                }
            }
        }
    }

    /// Queues what a change in the client's roles shows or hides; the first time, all that it sees.
    pub(super) fn follow_roles(
        &mut self,
        world: &World,
        visibility: &Visibility,
        cache: &Cache,
        client: Entity,
    ) {
        self.views.resize(cache.span(), View::default());
        if visibility.roles_of(world, client).eq(&self.roles) {
            return;
        }
        let old = std::mem::replace(&mut self.roles, visibility.roles_of(world, client).collect());
        if old.is_empty() {
            let mut slots = Vec::from_iter(cache.slots());
            slots.sort_by(|&a, &b| cache[b].weight.total_cmp(&cache[a].weight));
            slots.into_iter().for_each(|slot| self.review_later(cache, slot));
            let own = cache.slot_of(client).map(|slot| cache[slot].id);
            self.tasks.extend(own.map(Task::CatchUp));
            return;
        }

        let gained = self.roles.iter().filter(|&role| !old.contains(role));
        let lost = old.iter().filter(|&role| !self.roles.contains(role));
        for role in gained.chain(lost).collect::<Vec<_>>() {
            if let Ok(entities) = visibility.visible_to(world, role) {
                let slots = entities.filter_map(|entity| cache.slot_of(entity));
                slots.for_each(|slot| self.review_later(cache, slot));
            } else if world.state(role) == EntityState::Unloaded {
                // Its links hold, but cannot be listed. Those of a dead role are among the changes.
                cache.slots().for_each(|slot| self.review_later(cache, slot));
                return;
            }
        }
    }

    /// Notes which entities the client predicts, and how many of its inputs have run.
    pub(super) fn follow_prediction(
        &mut self,
        cache: &Cache,
        entities: impl Iterator<Item = Entity>,
        inputs: u64,
    ) {
        let slots = entities.filter_map(|entity| cache.slot_of(entity));
        let mut slots = Vec::from_iter(slots.filter(|&slot| self.may_see(cache, slot)));
        slots.sort_unstable();
        slots.dedup();
        let has_changed = |&slot: &Slot| {
            let sent = self.views[slot].sent;
            sent == 0 || cache[slot].cells_since(sent).next().is_some()
        };
        let predicted = &mut self.predicted;
        predicted.has_news |=
            inputs != predicted.inputs || slots != predicted.slots || slots.iter().any(has_changed);
        (predicted.slots, predicted.inputs) = (slots, inputs);
        let is_replicated = |it| cache.slot_of(it).is_some_and(|slot| cache[slot].is_replicated());
        predicted.spawns.retain(|_, entity| is_replicated(*entity));
    }

    /// Has the client, whose entity is a new one, catch up once more.
    pub(super) fn begin_again(&mut self) {
        self.roles.clear();
        self.tasks.retain(|task| !matches!(task, Task::CatchUp(_)));
    }

    fn review_later(&mut self, cache: &Cache, slot: Slot) {
        let (view, is_visible) = (self.views[slot], self.may_see(cache, slot));
        if is_visible && view.sent != 0 && cache[slot].restructured <= view.sent {
            self.note_stale(slot);
        } else if !view.is_queued && (is_visible || view.told.is_some()) {
            self.views[slot].is_queued = true;
            self.tasks.push_back(Task::Review(slot));
        }
    }

    fn note_stale(&mut self, slot: Slot) {
        if !std::mem::replace(&mut self.views[slot].is_stale, true) {
            self.stale.push(slot);
        }
    }

    /// Takes the stale replicas, the most urgent first, but for those that are seen to in another way.
    fn take_stale(&mut self, cache: &Cache) -> Vec<Slot> {
        let mut stale = std::mem::take(&mut self.stale);
        stale.retain(|&slot| {
            let view = &mut self.views[slot];
            view.is_stale = false;
            view.sent != 0 && !view.is_queued && self.predicted.slots.binary_search(&slot).is_err()
        });
        // Those that were sent last are at the end. Another of them comes first in each tick, and the golden
        // ratio spreads those turns evenly.
        let waited =
            stale.iter().take_while(|&&it| self.views[it].sent + 1 < cache.clock.stamp).count();
        let turn = (cache.clock.stamp as f64 * 0.618_034).fract() * (stale.len() - waited) as f64;
        stale[waited..].rotate_left(turn as usize);
        let urgency =
            |slot: Slot| cache[slot].weight * (cache.clock.stamp - self.views[slot].sent) as f32;
        // The bits of floats that are not negative have the order of those.
        stale.sort_by_cached_key(|&slot| Reverse(urgency(slot).to_bits()));
        stale
    }

    fn may_see(&self, cache: &Cache, slot: Slot) -> bool {
        cache[slot].presence_for(&self.roles) == Presence::Alive
    }

    pub(super) fn queue_event(&mut self, cache: &Cache, encoded: &Arc<EncodedEvent>) {
        if encoded.source.is_none_or(|slot| cache[slot].audience.includes(&self.roles)) {
            self.backlog += encoded.size();
            self.events.push_back(encoded.clone());
        }
    }

    /// Says whether the client has been shown the entity, and may see it still.
    pub(super) fn shows(&self, cache: &Cache, slot: Slot) -> bool {
        self.views.get(slot).is_some_and(|view| view.told == Some(Presence::Alive))
            && self.may_see(cache, slot)
    }

    /// Has an entity sent whole again. Says whether the client was entitled to ask.
    pub(super) fn resend(&mut self, cache: &Cache, id: Id) -> bool {
        let Some(left) = self.resends_allowed.checked_sub(1) else { return false };
        self.resends_allowed = left;
        if let Some(slot) = cache.slot_with(id)
            && let Some(view) = self.views.get_mut(slot)
        {
            view.sent = 0;
            self.review_later(cache, slot);
            self.predicted.has_news |= self.predicted.slots.contains(&slot);
        }
        true
    }

    /// Lets go of the events that will now never be sent.
    pub(super) fn close(self, cache: &mut Cache) {
        self.events.into_iter().for_each(|encoded| encoded.release(cache));
    }
}

/// # Learning what has arrived
impl SendState {
    pub(super) fn take_report(&mut self, cache: &Cache, report: &Report) -> Result<()> {
        if report.frames > self.frames_sent
            || report.receipts.latest >= self.in_flight.next_number()
        {
            return Err(malformed("it acknowledges more than was sent"));
        }
        self.frames_reported = self.frames_reported.max(report.frames);
        self.in_flight.acknowledge(report.receipts, |contents| {
            for slot in contents.slots(cache) {
                let view = &mut self.views[slot];
                view.acknowledged = view.acknowledged.max(contents.stamp);
            }
        });
        Ok(())
    }

    /// Has the values of lost datagrams sent again, unless later ones have been sent since.
    pub(super) fn advance_time(&mut self, cache: &Cache, elapsed: Duration) {
        let mut lost = Vec::new();
        self.in_flight.advance_time(elapsed, |contents| {
            lost.extend(contents.slots(cache).filter(|&it| self.views[it].sent == contents.stamp));
        });
        lost.into_iter().for_each(|slot| self.note_stale(slot));
    }

    /// Says whether the client has applied the frames that a datagram about a record would depend on.
    fn has_reported(&self, slot: Slot) -> bool {
        self.views[slot].told.is_some() && self.views[slot].frame <= self.frames_reported
    }
}
