//! What one client has been told, and what it is still to be told.
//!
//! The queue holds the records to look at, not their values. So a client that lags skips the states
//! that it has missed, and its queue is never longer than the cache plus what it knew.

use std::collections::VecDeque;
use std::sync::Arc;

use undangle::{Entity, EntitySet, EntityState, Uid, World};

use super::audience::Visibility;
use super::cache::{Cache, Change, Slot, Stamp};
use super::scan::EncodedEvent;
use crate::wire::{Id, NO_ENTITY, Outbox, Presence, ServerMessage};

#[derive(Clone, Copy, Default)]
struct View {
    /// The presence that the client was last told, or `None` until the record has been introduced.
    told: Option<Presence>,
    /// The client has its cells as they were at this stamp; at 0, it has no replica.
    sent: Stamp,
    /// Whether a review is among the tasks. This belongs to the slot, and passes to its next
    /// record.
    is_queued: bool,
}

enum Task {
    Review(Slot),
    Forget(Id),
    CatchUp(Id),
}

/// A client applies a frame at once, in this order. So hooks find what arrives together alive,
/// and an event finds its source there, though that arrived or died in the same tick.
#[derive(Default)]
struct Frame {
    arrivals: Vec<u8>,
    values: Vec<u8>,
    events: Vec<u8>,
    departures: Vec<u8>,
}

impl Frame {
    fn sections(&self) -> [&[u8]; 4] {
        [&self.arrivals, &self.values, &self.events, &self.departures]
    }

    fn len(&self) -> usize {
        self.sections().iter().map(|section| section.len()).sum()
    }
}

#[derive(Default)]
pub(super) struct SendState {
    /// Empty until the first [`follow_roles`](Self::follow_roles).
    roles: EntitySet,
    /// What the client knows of each record, by slot.
    views: Vec<View>,
    tasks: VecDeque<Task>,
    events: VecDeque<Arc<EncodedEvent>>,
    /// The size of `events`.
    pub(super) backlog: usize,
    /// How many times the client has been shown an entity, less the times that it has asked again.
    resends_allowed: u64,
    shapes_sent: usize,
    last_uid: u128,
}

/// # Learning of changes
impl SendState {
    pub(super) fn follow(&mut self, cache: &Cache, changes: &[Change]) {
        self.views.resize(cache.span(), View::default());
        for change in changes {
            match *change {
                Change::Changed(slot) => self.review_later(cache, slot),
                Change::Removed(slot, id) => {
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
            cache.slots().for_each(|slot| self.review_later(cache, slot));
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

    /// Has the client, whose entity is a new one, catch up once more.
    pub(super) fn begin_again(&mut self) {
        self.roles.clear();
        self.tasks.retain(|task| !matches!(task, Task::CatchUp(_)));
    }

    fn review_later(&mut self, cache: &Cache, slot: Slot) {
        let view = &mut self.views[slot];
        let is_shown = || cache[slot].presence_for(&self.roles) == Presence::Alive;
        if !view.is_queued && (view.told.is_some() || is_shown()) {
            view.is_queued = true;
            self.tasks.push_back(Task::Review(slot));
        }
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
            && cache[slot].presence_for(&self.roles) == Presence::Alive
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
        }
        true
    }

    /// Lets go of the events that will now never be sent.
    pub(super) fn close(self, cache: &mut Cache) {
        self.events.into_iter().for_each(|encoded| encoded.release(cache));
    }
}

/// # Writing frames
impl SendState {
    /// Adds a frame of about `room` bytes, if there is anything to tell. Events go first.
    pub(super) fn write(&mut self, cache: &mut Cache, outbox: &mut Outbox, room: usize) {
        let mut frame = Frame::default();
        while frame.len() < room
            && let Some(encoded) = self.events.pop_front()
        {
            if self.write_event(cache, &encoded, &mut frame, room) {
                self.backlog -= encoded.size();
                encoded.release(cache);
            } else {
                self.events.push_front(encoded);
            }
        }
        while frame.len() < room
            && let Some(task) = self.tasks.pop_front()
        {
            match task {
                Task::Review(slot) => self.review(cache, slot, &mut frame),
                Task::Forget(id) => ServerMessage::Forget(id).write(&mut frame.departures),
                Task::CatchUp(id) => ServerMessage::CaughtUp(id).write(&mut frame.events),
            }
        }

        if frame.len() > 0 {
            let shapes = &cache.shapes.messages()[self.shapes_sent..];
            self.shapes_sent += shapes.len();
            let [arrivals, values, events, departures] = frame.sections();
            outbox.push(&[shapes, arrivals, values, events, departures]);
        }
    }

    /// Writes an event, after whatever it mentions that the client lacks. Says whether there was
    /// room for all of that.
    fn write_event(
        &mut self,
        cache: &Cache,
        EncodedEvent { event, source, data }: &EncodedEvent,
        frame: &mut Frame,
        room: usize,
    ) -> bool {
        for &slot in &data.mentions {
            let is_visible = cache[slot].presence_for(&self.roles) == Presence::Alive;
            if is_visible && self.views[slot].sent == 0 {
                self.show(cache, slot, frame);
                if frame.len() >= room {
                    return false;
                }
            }
        }
        if source.is_none_or(|slot| self.views[slot].told == Some(Presence::Alive)) {
            data.mentions.iter().for_each(|&slot| self.introduce(cache, slot, frame));
            let source = source.map_or(NO_ENTITY, |slot| cache[slot].id);
            ServerMessage::Event { event: *event, source }.write(&mut frame.events);
            frame.events.extend_from_slice(&data.bytes);
        }
        true
    }

    fn review(&mut self, cache: &Cache, slot: Slot, frame: &mut Frame) {
        let view = &mut self.views[slot];
        view.is_queued = false;
        let Some(record) = cache.get(slot) else { return };
        match record.presence_for(&self.roles) {
            Presence::Alive => self.show(cache, slot, frame),
            presence if view.told.is_some_and(|told| told != presence) => {
                (view.told, view.sent) = (Some(presence), 0);
                ServerMessage::Presence(record.id, presence).write(&mut frame.departures);
            }
            _ => {}
        }
    }

    /// Brings the replica of a visible entity up to date.
    fn show(&mut self, cache: &Cache, slot: Slot, frame: &mut Frame) {
        let record = &cache[slot];
        let sent = std::mem::replace(&mut self.views[slot].sent, cache.stamp);
        if sent == 0 {
            self.introduce(cache, slot, frame);
            self.views[slot].told = Some(Presence::Alive);
            self.resends_allowed += 1;
            ServerMessage::Presence(record.id, Presence::Alive).write(&mut frame.arrivals);
        }
        for cell in record.cells.iter().filter(|cell| cell.changed > sent) {
            if let Some(value) = &cell.value {
                value.mentions.iter().for_each(|&slot| self.introduce(cache, slot, frame));
                ServerMessage::Set(record.id, cell.part).write(&mut frame.values);
                frame.values.extend_from_slice(&value.bytes);
            } else if sent != 0 {
                ServerMessage::Unset(record.id, cell.part).write(&mut frame.values);
            }
        }
    }

    /// Gives the client a handle for the record, unless it has one.
    fn introduce(&mut self, cache: &Cache, slot: Slot, frame: &mut Frame) {
        let told = &mut self.views[slot].told;
        if told.is_some() {
            return;
        }
        let record = &cache[slot];
        // The uid of one that is gone may be another's by now.
        let uid = record.uid.filter(|_| record.presence != Presence::Gone).map_or(0, Uid::to_bits);
        let uid_change = std::mem::replace(&mut self.last_uid, uid) ^ uid;
        ServerMessage::Introduce { id: record.id, uid_change }.write(&mut frame.arrivals);

        *told = Some(Presence::Unloaded);
        if matches!(record.presence, Presence::Dead | Presence::Gone) {
            *told = Some(record.presence);
            ServerMessage::Presence(record.id, record.presence).write(&mut frame.arrivals);
        }
    }
}
