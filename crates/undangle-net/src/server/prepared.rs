//! The updates of the present stamp. Clients that know the same of an entity share one.

use std::ops::Index;

use rustc_hash::FxHashMap;

use super::cache::Cache;
use super::cell::{Cell, Slot};
use crate::wire::{Change, Header, MAX_DATAGRAM, Stamp, Update, UpdateWriter};

pub(super) struct Prepared {
    pub(super) slot: Slot,
    pub(super) update: Update,
    /// An estimate of what it takes among others.
    pub(super) bits: usize,
    /// Whether it fits a datagram that has nothing else.
    pub(super) fits_datagram: bool,
    /// Whether it has a whole value, which may name ids and shapes that are new to a client.
    pub(super) has_layouts: bool,
}

impl Prepared {
    fn new(cache: &Cache, slot: Slot, known: Stamp) -> Option<Self> {
        const ROOM: usize = MAX_DATAGRAM - Header::MAX_BYTES;
        let change = |cell: &Cell| {
            let whole = || Some(Change::Whole(Box::new(cell.value.as_ref()?.packed.clone())));
            Some((
                cell.part,
                cell.digest(known, cache.clock.stamp).map(Change::Numbers).or_else(whole)?,
            ))
        };
        let changes = cache[slot].cells_since(known).filter_map(change).collect();
        let update =
            Some(Update { id: cache[slot].id, changes }).filter(|it| !it.changes.is_empty())?;
        let bits = update.bits();
        // The estimate settles the common case, in which it is far smaller.
        let fits_datagram = bits < ROOM / 4
            || (bits < 16 * ROOM && UpdateWriter::default().push_within(&update, ROOM));
        let has_layouts =
            update.changes.iter().any(|(_, change)| matches!(change, Change::Whole(_)));
        Some(Self { slot, update, bits, fits_datagram, has_layouts })
    }
}

/// The place of a prepared update. It holds until the next stamp.
#[derive(Clone, Copy)]
pub(super) struct UpdateKey(usize);

#[derive(Default)]
pub(super) struct PreparedUpdates {
    stamp: Stamp,
    all: Vec<Prepared>,
    /// By record, and by the stamp at which a client has that.
    keys: FxHashMap<(Slot, Stamp), Option<UpdateKey>>,
}

impl PreparedUpdates {
    /// Finds the update of a record for a client that has it as it was at `known`, if it has changed since.
    #[inline]
    pub(super) fn find(&mut self, cache: &Cache, slot: Slot, known: Stamp) -> Option<UpdateKey> {
        if std::mem::replace(&mut self.stamp, cache.clock.stamp) != cache.clock.stamp {
            self.all.clear();
            self.keys.clear();
        }
        *self.keys.entry((slot, known)).or_insert_with(|| {
            self.all.push(Prepared::new(cache, slot, known)?);
            Some(UpdateKey(self.all.len() - 1))
        })
    }
}

impl Index<UpdateKey> for PreparedUpdates {
    type Output = Prepared;

    fn index(&self, UpdateKey(position): UpdateKey) -> &Prepared {
        &self.all[position]
    }
}
