//! What one client is sent in one tick, while it is put together.

use crate::wire::{Clock, Outbox, ServerMessage, Update, UpdateWriter};

/// A client applies a frame at once, in this order. So hooks find what arrives together alive,
/// and an event finds its source there, though that arrived or died in the same tick.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub(super) arrivals: Vec<u8>,
    pub(super) values: Vec<u8>,
    pub(super) updates: Updates<'a>,
    pub(super) events: Vec<u8>,
    pub(super) departures: Vec<u8>,
}

impl Frame<'_> {
    /// Estimates its bytes.
    pub(super) fn len(&self) -> usize {
        let sections = [&self.arrivals, &self.values, &self.events, &self.departures];
        sections.iter().map(|section| section.len()).sum::<usize>() + self.updates.len()
    }

    /// Adds it to the stream, after the messages that define new shapes.
    pub(super) fn finish(mut self, clock: Clock, shapes: &[u8], outbox: &mut Outbox) {
        let mut writer = UpdateWriter::default();
        self.updates.into_sorted().iter().for_each(|update| writer.push(update));
        if !writer.is_empty() {
            let mut updates = Vec::new();
            writer.append_to(&mut updates);
            ServerMessage::Updates(&updates).write(&mut self.values);
        }
        let mut start = Vec::new();
        ServerMessage::Clock(clock).write(&mut start);
        outbox.push(&[
            &start,
            shapes,
            &self.arrivals,
            &self.values,
            &self.events,
            &self.departures,
        ]);
    }
}

/// Updates in any order, at most one for each entity.
#[derive(Default)]
pub(super) struct Updates<'a> {
    all: Vec<Update<'a>>,
    bits: usize,
}

impl<'a> Updates<'a> {
    /// Estimates their bytes.
    pub(super) fn len(&self) -> usize {
        self.bits.div_ceil(8)
    }

    pub(super) fn push(&mut self, update: Update<'a>) {
        self.bits += update.bits();
        self.all.push(update);
    }

    pub(super) fn into_sorted(mut self) -> Vec<Update<'a>> {
        self.all.sort_by_key(|update| update.id);
        self.all
    }
}
