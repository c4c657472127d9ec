//! Choosing what a client is told in one tick, and by which way.
//!
//! The stream carries all that must keep its order: arrivals and departures, parts that come or go, names
//! and ties, and events. A new value for a part goes in a datagram, once the client has reported the frames
//! that it depends on. Until then it goes on the stream, as it does where there are no datagrams.

use std::sync::Arc;

use undangle::Uid;

use super::frame::{Frame, Updates};
use super::{SendState, Task};
use crate::server::cache::{Cache, Record};
use crate::server::cell::Slot;
use crate::server::in_flight::Contents;
use crate::server::prepared::PreparedUpdates;
use crate::server::scan::EncodedEvent;
use crate::wire::{
    Header, MAX_DATAGRAM, NO_ENTITY, Outbox, Presence, Put, ServerMessage, UpdateWriter,
};

/// The bytes that a client may be sent now. The last thing that is written may go past them.
#[derive(Clone, Copy)]
pub(in crate::server) struct Room {
    pub(in crate::server) on_stream: usize,
    pub(in crate::server) in_all: usize,
    pub(in crate::server) has_datagrams: bool,
}

impl SendState {
    /// Adds a frame to the outbox if there is anything to stream, and returns the datagrams.
    pub(in crate::server) fn write(
        &mut self,
        cache: &mut Cache,
        prepared: &mut PreparedUpdates,
        outbox: &mut Outbox,
        room: Room,
    ) -> Vec<Vec<u8>> {
        let (frame, loose) = Default::default();
        let mut writer = Writer { state: self, cache, prepared, room, frame, loose };
        writer.write_predicted();
        let sent_events = writer.write_events();
        // Neither a backlog of arrivals nor one of values may shut the other out.
        writer.write_tasks(room.in_all / 2);
        writer.write_stale();
        writer.write_tasks(room.in_all);
        let datagrams = writer.finish(outbox);
        sent_events.into_iter().for_each(|encoded| encoded.release(cache));
        datagrams
    }
}

struct Writer<'a> {
    state: &'a mut SendState,
    cache: &'a Cache,
    prepared: &'a mut PreparedUpdates,
    room: Room,
    frame: Frame,
    /// What is to go in datagrams.
    loose: Updates,
}

/// # What goes first
impl Writer<'_> {
    fn len(&self) -> usize {
        self.frame.len() + self.loose.len()
    }

    fn may_stream(&self) -> bool {
        self.frame.len() < self.room.on_stream && self.len() < self.room.in_all
    }

    /// Streams all that the client predicts, with the number of inputs that have led to it. Those must
    /// arrive as one, and a loss freezes nothing, since the client is ahead of them anyway.
    fn write_predicted(&mut self) {
        if !self.may_stream() || !std::mem::take(&mut self.state.predicted.has_news) {
            return;
        }
        let mut confirmed = Vec::new();
        for (name, entity) in std::mem::take(&mut self.state.predicted.spawns) {
            let slot =
                self.cache.slot_of(entity).filter(|&slot| self.state.may_see(self.cache, slot));
            if let Some(slot) = slot.filter(|&slot| self.state.views[slot].told.is_none()) {
                let (id, uid_change) = (self.cache[slot].id, self.uid_change(&self.cache[slot]));
                ServerMessage::Confirm { id, uid_change, name }.write(&mut self.frame.arrivals);
                self.note_arrival(slot);
                confirmed.push(slot);
            }
        }
        // They may mention one another, so none is written before all have their ids.
        confirmed.into_iter().for_each(|slot| self.write_parts(slot));

        let slots = self.state.predicted.slots.clone();
        slots.iter().for_each(|&slot| self.stream(slot));
        let ids = slots.iter().map(|&slot| self.cache[slot].id).collect();
        let inputs = self.state.predicted.inputs;
        ServerMessage::Outcome { inputs, ids }.write(&mut self.frame.values);
    }

    /// Returns the events that it has written.
    fn write_events(&mut self) -> Vec<Arc<EncodedEvent>> {
        let mut written = Vec::new();
        while self.may_stream()
            && let Some(encoded) = self.state.events.pop_front()
        {
            if self.write_event(&encoded) {
                self.state.backlog -= encoded.size();
                written.push(encoded);
            } else {
                self.state.events.push_front(encoded);
            }
        }
        written
    }

    /// Writes an event, after the present state of whatever it mentions. Says whether there was room for
    /// all of that.
    fn write_event(&mut self, encoded: &EncodedEvent) -> bool {
        let EncodedEvent { event, source, data, mentions } = encoded;
        for &slot in mentions {
            let (view, record) = (self.state.views[slot], &self.cache[slot]);
            let is_behind = view.sent == 0 || record.cells_since(view.on_stream()).next().is_some();
            if is_behind && self.state.may_see(self.cache, slot) {
                self.stream(slot);
                // Only an arrival makes the event wait, or entities that never rest would do so for ever.
                if view.sent == 0 && !self.may_stream() {
                    return false;
                }
            }
        }
        if source.is_none_or(|slot| self.state.views[slot].told == Some(Presence::Alive)) {
            mentions.iter().for_each(|&slot| self.introduce(slot));
            let source = source.map_or(NO_ENTITY, |slot| self.cache[slot].id);
            ServerMessage::Event { event: *event, source }.write(&mut self.frame.events);
            self.frame.events.extend_from_slice(data);
        }
        true
    }

    fn write_tasks(&mut self, up_to: usize) {
        while self.may_stream()
            && self.len() < up_to
            && let Some(task) = self.state.tasks.pop_front()
        {
            match task {
                Task::Review(slot) => self.review(slot),
                Task::Forget(id) => ServerMessage::Forget(id).write(&mut self.frame.departures),
                Task::CatchUp(id) => ServerMessage::CaughtUp(id).write(&mut self.frame.events),
            }
        }
    }

    /// Writes new values, the most urgent first, and keeps those that do not fit.
    fn write_stale(&mut self) {
        for slot in self.state.take_stale(self.cache) {
            if self.len() >= self.room.in_all || !self.write_values(slot) {
                self.state.note_stale(slot);
            }
        }
    }
}

/// # One entity
impl Writer<'_> {
    fn review(&mut self, slot: Slot) {
        let view = &mut self.state.views[slot];
        view.is_queued = false;
        let Some(record) = self.cache.get(slot) else { return };
        match record.presence_for(&self.state.roles) {
            Presence::Alive => self.stream(slot),
            presence if view.told.is_some_and(|told| told != presence) => {
                (view.told, view.sent) = (Some(presence), 0);
                ServerMessage::Presence(record.id, presence).write(&mut self.frame.departures);
            }
            _ => {}
        }
    }

    /// Writes the values that a client lacks by the best way that is open, and says whether one was.
    fn write_values(&mut self, slot: Slot) -> bool {
        let view = self.state.views[slot];
        if self.room.has_datagrams && self.state.has_reported(slot) {
            let Some(key) = self.prepared.find(self.cache, slot, view.acknowledged) else {
                return true;
            };
            let update = &self.prepared[key];
            if !update.fits_datagram {
                // Later datagrams may then leave out what is large, if that has come to rest.
                let may_stream = self.may_stream();
                if may_stream {
                    self.write_parts(slot);
                }
                return may_stream;
            }
            if !update.has_layouts || self.is_readable(slot) {
                let has_room = !self.state.in_flight.is_full();
                if has_room {
                    self.state.views[slot].sent = self.cache.clock.stamp;
                    self.loose.push(key, update);
                }
                return has_room;
            }
        }
        let may_stream = self.may_stream();
        if may_stream {
            self.stream(slot);
        }
        may_stream
    }

    /// Says whether the client has reported every id and shape that a record's new values need.
    fn is_readable(&self, slot: Slot) -> bool {
        let state = &*self.state;
        let has_shapes = state.shapes_sent == self.cache.shapes.messages().len()
            && state.shapes_frame <= state.frames_reported;
        let cells = self.cache[slot].cells_since(state.views[slot].acknowledged);
        let mut mentions = cells.flat_map(|cell| &cell.value).flat_map(|value| &value.mentions);
        has_shapes && mentions.all(|&mentioned| state.has_reported(mentioned))
    }

    /// Brings the replica of a visible entity up to date, on the stream.
    fn stream(&mut self, slot: Slot) {
        let (record, view) = (&self.cache[slot], self.state.views[slot]);
        if view.sent == 0 {
            self.introduce(slot);
            if record.id != NO_ENTITY {
                ServerMessage::Presence(record.id, Presence::Alive).write(&mut self.frame.arrivals);
            }
            self.note_arrival(slot);
        }
        if view.sent == 0 || record.restructured > view.sent {
            return self.write_parts(slot);
        }
        if let Some(key) = self.prepared.find(self.cache, slot, view.on_stream()) {
            if self.prepared[key].has_layouts {
                let values = record.cells_since(view.on_stream()).flat_map(|cell| &cell.value);
                values.flat_map(|value| &value.mentions).for_each(|&it| self.introduce(it));
            }
            self.frame.updates.push(key, &self.prepared[key]);
            let view = &mut self.state.views[slot];
            (view.sent, view.streamed) = (self.cache.clock.stamp, self.cache.clock.stamp);
        }
    }

    fn note_arrival(&mut self, slot: Slot) {
        let view = &mut self.state.views[slot];
        (view.told, view.acknowledged, view.streamed) = (Some(Presence::Alive), 0, 0);
        self.state.resends_allowed += 1;
    }

    /// Sets and unsets the parts that have changed. No datagram is about the entity until the client has
    /// reported this frame.
    fn write_parts(&mut self, slot: Slot) {
        let (record, known) = (&self.cache[slot], self.state.views[slot].on_stream());
        for cell in record.cells_since(known) {
            if let Some(value) = &cell.value {
                value.mentions.iter().for_each(|&mentioned| self.introduce(mentioned));
                ServerMessage::Set(record.id, cell.part).write(&mut self.frame.values);
                self.frame.values.put_number(value.instance);
                value.packed.write(&mut self.frame.values);
            } else if known != 0 || record.id == NO_ENTITY {
                // A client's resources outlast its connections.
                ServerMessage::Unset(record.id, cell.part).write(&mut self.frame.values);
            }
        }
        let (view, now) = (&mut self.state.views[slot], self.cache.clock.stamp);
        (view.sent, view.acknowledged, view.frame) = (now, now, self.state.frames_sent + 1);
    }

    /// Gives the client a handle for the record, unless it has one.
    fn introduce(&mut self, slot: Slot) {
        let record = &self.cache[slot];
        if self.state.views[slot].told.is_some() || record.id == NO_ENTITY {
            return;
        }
        let uid_change = self.uid_change(record);
        ServerMessage::Introduce { id: record.id, uid_change }.write(&mut self.frame.arrivals);

        let view = &mut self.state.views[slot];
        (view.told, view.frame) = (Some(Presence::Unloaded), self.state.frames_sent + 1);
        if matches!(record.presence, Presence::Dead | Presence::Gone) {
            view.told = Some(record.presence);
            ServerMessage::Presence(record.id, record.presence).write(&mut self.frame.arrivals);
        }
    }

    fn uid_change(&mut self, record: &Record) -> u128 {
        // The uid of one that is gone may be another's by now.
        let uid = record.uid.filter(|_| record.presence != Presence::Gone).map_or(0, Uid::to_bits);
        std::mem::replace(&mut self.state.last_uid, uid) ^ uid
    }
}

/// # Handing it over
impl Writer<'_> {
    fn finish(self, outbox: &mut Outbox) -> Vec<Vec<u8>> {
        let Self { state, cache, prepared, room, frame, loose } = self;
        if frame.len() > 0 {
            let shapes = &cache.shapes.messages()[state.shapes_sent..];
            state.frames_sent += 1;
            if !shapes.is_empty() {
                state.shapes_sent += shapes.len();
                state.shapes_frame = state.frames_sent;
            }
            frame.finish(prepared, cache.clock, shapes, outbox);
        }
        if !room.has_datagrams {
            return Vec::new();
        }

        // There is one even without updates, which tells the client the time.
        let (mut updates, mut datagrams) = (loose.into_sorted(prepared).peekable(), Vec::new());
        while datagrams.is_empty() || updates.peek().is_some() {
            let header = Header { number: state.in_flight.next_number(), clock: cache.clock };
            let (mut bytes, mut writer) = (header.to_bytes(), UpdateWriter::default());
            let mut records = Vec::new();
            let room = MAX_DATAGRAM - bytes.len();
            while let Some(next) = updates.next_if(|next| writer.push_within(&next.update, room)) {
                records.push((next.slot, next.update.id));
            }
            writer.append_to(&mut bytes);
            state.in_flight.push(Contents { stamp: cache.clock.stamp, records });
            datagrams.push(bytes);
        }
        datagrams
    }
}
