//! What one client has been told, and what it is still to be told.
//!
//! The queue holds the records to look at, not their values. So a client that lags skips the states
//! that it has missed, and its queue is never longer than the mirror plus what it knew.

use std::collections::VecDeque;
use std::sync::Arc;

use undangle::{Entity, EntitySet, EntityState, Uid, World};

use super::audience::Visibility;
use super::mirror::{Change, Mirror, Slot, Stamp};
use super::reading::Announcement;
use crate::wire::{Id, NOBODY, Notice, Outbox, Presence};

#[derive(Clone, Copy, Default)]
struct View {
    /// `None` until the record has been introduced.
    told: Option<Presence>,
    /// The client has its cells as they were at this stamp; at 0, it has no replica.
    sent: Stamp,
    /// This belongs to the slot, and passes to its next record.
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
pub(super) struct Feed {
    /// Empty until the first [`follow_roles`](Self::follow_roles).
    roles: EntitySet,
    /// By slot.
    views: Vec<View>,
    tasks: VecDeque<Task>,
    events: VecDeque<Arc<Announcement>>,
    /// The size of `events`.
    pub(super) backlog: usize,
    /// How many times the client has been shown an entity, less the times that it has asked again.
    resends_allowed: u64,
    shapes_sent: usize,
    last_uid: u128,
}

/// # Learning of changes
impl Feed {
    pub(super) fn follow(&mut self, mirror: &Mirror, changes: &[Change]) {
        self.views.resize(mirror.span(), View::default());
        for change in changes {
            match *change {
                Change::Changed(slot) => self.review_later(mirror, slot),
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
        mirror: &Mirror,
        client: Entity,
    ) {
        self.views.resize(mirror.span(), View::default());
        if visibility.roles_of(world, client).eq(&self.roles) {
            return;
        }
        let old = std::mem::replace(&mut self.roles, visibility.roles_of(world, client).collect());
        if old.is_empty() {
            mirror.slots().for_each(|slot| self.review_later(mirror, slot));
            let own = mirror.slot_of(client).map(|slot| mirror[slot].id);
            self.tasks.extend(own.map(Task::CatchUp));
            return;
        }

        let gained = self.roles.iter().filter(|&role| !old.contains(role));
        let lost = old.iter().filter(|&role| !self.roles.contains(role));
        for role in gained.chain(lost).collect::<Vec<_>>() {
            if let Ok(entities) = visibility.visible_to(world, role) {
                let slots = entities.filter_map(|entity| mirror.slot_of(entity));
                slots.for_each(|slot| self.review_later(mirror, slot));
            } else if world.state(role) == EntityState::Unloaded {
                // Its links hold, but cannot be listed. Those of a dead role are among the changes.
                mirror.slots().for_each(|slot| self.review_later(mirror, slot));
                return;
            }
        }
    }

    /// Has the client, whose entity is a new one, catch up once more.
    pub(super) fn begin_again(&mut self) {
        self.roles.clear();
        self.tasks.retain(|task| !matches!(task, Task::CatchUp(_)));
    }

    fn review_later(&mut self, mirror: &Mirror, slot: Slot) {
        let view = &mut self.views[slot];
        let is_shown = || mirror[slot].presence_for(&self.roles) == Presence::Alive;
        if !view.is_queued && (view.told.is_some() || is_shown()) {
            view.is_queued = true;
            self.tasks.push_back(Task::Review(slot));
        }
    }

    pub(super) fn offer(&mut self, mirror: &Mirror, announcement: &Arc<Announcement>) {
        if announcement.source.is_none_or(|slot| mirror[slot].audience.includes(&self.roles)) {
            self.backlog += announcement.size();
            self.events.push_back(announcement.clone());
        }
    }

    /// Whether the client has been shown the entity, and may see it still.
    pub(super) fn shows(&self, mirror: &Mirror, slot: Slot) -> bool {
        self.views.get(slot).is_some_and(|view| view.told == Some(Presence::Alive))
            && mirror[slot].presence_for(&self.roles) == Presence::Alive
    }

    /// Has an entity sent whole again. Says whether the client was entitled to ask.
    pub(super) fn resend(&mut self, mirror: &Mirror, id: Id) -> bool {
        let Some(left) = self.resends_allowed.checked_sub(1) else { return false };
        self.resends_allowed = left;
        if let Some(slot) = mirror.slot_with(id)
            && let Some(view) = self.views.get_mut(slot)
        {
            view.sent = 0;
            self.review_later(mirror, slot);
        }
        true
    }

    /// Lets go of the events that will now never be sent.
    pub(super) fn close(self, mirror: &mut Mirror) {
        self.events.into_iter().for_each(|announcement| announcement.release(mirror));
    }
}

/// # Telling
impl Feed {
    /// Adds a frame of about `room` bytes, if there is anything to tell. Events go first.
    pub(super) fn write(&mut self, mirror: &mut Mirror, outbox: &mut Outbox, room: usize) {
        let mut frame = Frame::default();
        while frame.len() < room
            && let Some(announcement) = self.events.pop_front()
        {
            if self.write_event(mirror, &announcement, &mut frame, room) {
                self.backlog -= announcement.size();
                announcement.release(mirror);
            } else {
                self.events.push_front(announcement);
            }
        }
        while frame.len() < room
            && let Some(task) = self.tasks.pop_front()
        {
            match task {
                Task::Review(slot) => self.review(mirror, slot, &mut frame),
                Task::Forget(id) => Notice::Forget(id).write(&mut frame.departures),
                Task::CatchUp(id) => Notice::CaughtUp(id).write(&mut frame.events),
            }
        }

        if frame.len() > 0 {
            let shapes = &mirror.shapes.notices()[self.shapes_sent..];
            self.shapes_sent += shapes.len();
            let [arrivals, values, events, departures] = frame.sections();
            outbox.push(&[shapes, arrivals, values, events, departures]);
        }
    }

    /// What the event mentions jumps the queue. Says whether there was room for all of that.
    fn write_event(
        &mut self,
        mirror: &Mirror,
        Announcement { event, source, data }: &Announcement,
        frame: &mut Frame,
        room: usize,
    ) -> bool {
        for &slot in &data.mentions {
            let is_visible = mirror[slot].presence_for(&self.roles) == Presence::Alive;
            if is_visible && self.views[slot].sent == 0 {
                self.show(mirror, slot, frame);
                if frame.len() >= room {
                    return false;
                }
            }
        }
        if source.is_none_or(|slot| self.views[slot].told == Some(Presence::Alive)) {
            data.mentions.iter().for_each(|&slot| self.introduce(mirror, slot, frame));
            let source = source.map_or(NOBODY, |slot| mirror[slot].id);
            Notice::Event { event: *event, source }.write(&mut frame.events);
            frame.events.extend_from_slice(&data.bytes);
        }
        true
    }

    fn review(&mut self, mirror: &Mirror, slot: Slot, frame: &mut Frame) {
        let view = &mut self.views[slot];
        view.is_queued = false;
        let Some(record) = mirror.get(slot) else { return };
        match record.presence_for(&self.roles) {
            Presence::Alive => self.show(mirror, slot, frame),
            presence if view.told.is_some_and(|told| told != presence) => {
                (view.told, view.sent) = (Some(presence), 0);
                Notice::Presence(record.id, presence).write(&mut frame.departures);
            }
            _ => {}
        }
    }

    /// Brings the replica of a visible entity up to date.
    fn show(&mut self, mirror: &Mirror, slot: Slot, frame: &mut Frame) {
        let record = &mirror[slot];
        let sent = std::mem::replace(&mut self.views[slot].sent, mirror.stamp);
        if sent == 0 {
            self.introduce(mirror, slot, frame);
            self.views[slot].told = Some(Presence::Alive);
            self.resends_allowed += 1;
            Notice::Presence(record.id, Presence::Alive).write(&mut frame.arrivals);
        }
        for cell in record.cells.iter().filter(|cell| cell.changed > sent) {
            if let Some(value) = &cell.value {
                value.mentions.iter().for_each(|&slot| self.introduce(mirror, slot, frame));
                Notice::Set(record.id, cell.part).write(&mut frame.values);
                frame.values.extend_from_slice(&value.bytes);
            } else if sent != 0 {
                Notice::Unset(record.id, cell.part).write(&mut frame.values);
            }
        }
    }

    /// Gives the client a handle for the record, unless it has one.
    fn introduce(&mut self, mirror: &Mirror, slot: Slot, frame: &mut Frame) {
        let told = &mut self.views[slot].told;
        if told.is_some() {
            return;
        }
        let record = &mirror[slot];
        // The uid of one that is gone may be another's by now.
        let uid = record.uid.filter(|_| record.presence != Presence::Gone).map_or(0, Uid::to_bits);
        let uid_change = std::mem::replace(&mut self.last_uid, uid) ^ uid;
        Notice::Introduce { id: record.id, uid_change }.write(&mut frame.arrivals);

        *told = Some(Presence::Unloaded);
        if matches!(record.presence, Presence::Dead | Presence::Gone) {
            *told = Some(record.presence);
            Notice::Presence(record.id, record.presence).write(&mut frame.arrivals);
        }
    }
}
