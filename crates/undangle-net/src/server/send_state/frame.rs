//! What one client is sent in one tick, while it is put together.

use crate::server::prepared::{Prepared, PreparedUpdates, UpdateKey};
use crate::wire::{Clock, Id, Outbox, ServerMessage, UpdateWriter};

/// A client applies a frame at once, in this order. So hooks find what arrives together alive,
/// and an event finds its source there, though that arrived or died in the same tick.
#[derive(Default)]
pub(super) struct Frame {
    pub(super) arrivals: Vec<u8>,
    pub(super) values: Vec<u8>,
    pub(super) updates: Updates,
    pub(super) events: Vec<u8>,
    pub(super) departures: Vec<u8>,
}

impl Frame {
    /// Estimates its bytes.
    pub(super) fn len(&self) -> usize {
        let sections = [&self.arrivals, &self.values, &self.events, &self.departures];
        sections.iter().map(|section| section.len()).sum::<usize>() + self.updates.len()
    }

    /// Adds it to the stream, after the messages that define new shapes.
    pub(super) fn finish(
        mut self,
        prepared: &PreparedUpdates,
        clock: Clock,
        shapes: &[u8],
        outbox: &mut Outbox,
    ) {
        let mut writer = UpdateWriter::default();
        self.updates.into_sorted(prepared).for_each(|it| writer.push(&it.update));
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
pub(super) struct Updates {
    all: Vec<(Id, UpdateKey)>,
    bits: usize,
}

impl Updates {
    /// Estimates their bytes.
    pub(super) fn len(&self) -> usize {
        self.bits.div_ceil(8)
    }

    pub(super) fn push(&mut self, key: UpdateKey, prepared: &Prepared) {
        self.bits += prepared.bits;
        self.all.push((prepared.update.id, key));
    }

    pub(super) fn into_sorted(
        mut self,
        prepared: &PreparedUpdates,
    ) -> impl Iterator<Item = &Prepared> {
        self.all.sort_by_key(|&(id, _)| id);
        self.all.into_iter().map(|(_, key)| &prepared[key])
    }
}
