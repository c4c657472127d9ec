//! The server's copy of what crosses, encoded once for all clients.
//!
//! It has a record for each entity that is replicated or has been mentioned. A record outlives its
//! entity while any value mentions it, so that a dead reference can still be sent to a late joiner.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use undangle::{Entity, EntitySet, EntityState, Uid, World};

use super::audience::Audience;
use crate::wire::{Id, MAX_ITEM, PartNumber, Presence, SentShapes};

/// A record's place. Unlike its id, this is used again.
pub(super) type Slot = usize;

/// Counts the times that the world has been read, from 1.
pub(super) type Stamp = u64;

pub(super) struct Record {
    pub(super) entity: Entity,
    pub(super) id: Id,
    pub(super) uid: Option<Uid>,
    /// [`Presence::Gone`] is final. An entity that a restore brings back gets another record.
    pub(super) presence: Presence,
    /// Who could see the entity when it was last alive.
    pub(super) audience: Audience,
    /// The values of its parts, in the order of their numbers.
    pub(super) cells: Vec<Cell>,
    changed: Stamp,
    /// How often the values of cells and of waiting events mention it.
    mentions: usize,
}

/// A part that an entity has or, for the sake of clients that lag, once had.
pub(super) struct Cell {
    pub(super) part: PartNumber,
    pub(super) changed: Stamp,
    pub(super) value: Option<Encoded>,
}

pub(super) struct Encoded {
    pub(super) bytes: SmallVec<[u8; 16]>,
    pub(super) mentions: SmallVec<[Slot; 2]>,
}

impl Record {
    pub(super) fn is_replicated(&self) -> bool {
        self.presence == Presence::Alive && self.audience != Audience::Nobody
    }

    /// Returns the most bytes that a part may take, beside the others.
    pub(super) fn room_for(&self, part: PartNumber) -> usize {
        let others = self.cells.iter().filter(|cell| cell.part != part).flat_map(|it| &it.value);
        MAX_ITEM - others.map(|value| value.bytes.len()).sum::<usize>()
    }

    pub(super) fn presence_for(&self, roles: &EntitySet) -> Presence {
        match self.presence {
            Presence::Alive if !self.audience.includes(roles) => Presence::Unloaded,
            presence => presence,
        }
    }
}

/// What clients must look at after a scan.
pub(super) enum Change {
    Changed(Slot),
    Removed(Slot, Id),
}

#[derive(Default)]
pub(super) struct Cache {
    records: Vec<Option<Record>>,
    free: Vec<Slot>,
    by_entity: FxHashMap<Entity, Slot>,
    by_id: FxHashMap<Id, Slot>,
    last_id: Id,
    /// The records that have changed, or may be needless, since [`Self::take_changes`].
    changed: Vec<Slot>,
    pub(super) stamp: Stamp,
    pub(super) shapes: SentShapes,
}

pub(super) fn presence_in(world: &World, entity: Entity) -> Presence {
    match world.state(entity) {
        EntityState::Alive => Presence::Alive,
        EntityState::Unloaded => Presence::Unloaded,
        EntityState::Dead if world.chosen_uid(entity).is_some() => Presence::Dead,
        EntityState::Dead => Presence::Gone,
    }
}

impl Cache {
    pub(super) fn get(&self, slot: Slot) -> Option<&Record> {
        self.records[slot].as_ref()
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.records.len()).filter(|&slot| self.records[slot].is_some())
    }

    /// Returns one more than the highest slot.
    pub(super) fn span(&self) -> usize {
        self.records.len()
    }

    pub(super) fn slot_of(&self, entity: Entity) -> Option<Slot> {
        self.by_entity.get(&entity).copied()
    }

    pub(super) fn slot_with(&self, id: Id) -> Option<Slot> {
        self.by_id.get(&id).copied()
    }

    pub(super) fn has_given(&self, id: Id) -> bool {
        id <= self.last_id
    }

    pub(super) fn slot_or_add(&mut self, world: &World, entity: Entity) -> Slot {
        self.slot_of(entity).unwrap_or_else(|| self.add(world, entity))
    }

    /// Adds a record, in place of any that the entity has.
    pub(super) fn add(&mut self, world: &World, entity: Entity) -> Slot {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.records.push(None);
            self.records.len() - 1
        });
        self.last_id += 1;
        self.records[slot] = Some(Record {
            entity,
            id: self.last_id,
            uid: world.uid(entity).ok().or_else(|| world.chosen_uid(entity)),
            presence: presence_in(world, entity),
            audience: Audience::Nobody,
            cells: Vec::new(),
            changed: 0,
            mentions: 0,
        });
        self.by_entity.insert(entity, slot);
        self.by_id.insert(self.last_id, slot);
        self.note_change(slot);
        slot
    }

    pub(super) fn note_change(&mut self, slot: Slot) {
        let stamp = self.stamp;
        if std::mem::replace(&mut self[slot].changed, stamp) != stamp {
            self.changed.push(slot);
        }
    }

    /// Stores a part's value, unless that is no change.
    pub(super) fn set(&mut self, slot: Slot, part: PartNumber, value: Option<Encoded>) {
        let (changed, cells) = (self.stamp, &mut self[slot].cells);
        let position = cells.binary_search_by_key(&part, |cell| cell.part);
        let old = position.ok().and_then(|position| cells[position].value.as_ref());
        if old.map(|it| &it.bytes) == value.as_ref().map(|it| &it.bytes) {
            return;
        }

        if let Some(value) = &value {
            self.retain(&value.mentions);
        }
        let (cell, cells) = (Cell { part, changed, value }, &mut self[slot].cells);
        match position {
            Ok(position) => {
                if let Some(old) = std::mem::replace(&mut cells[position], cell).value {
                    self.release(&old.mentions);
                }
            }
            Err(position) => {
                cells.reserve_exact(1);
                cells.insert(position, cell);
            }
        }
        self.note_change(slot);
    }

    pub(super) fn retain(&mut self, mentions: &[Slot]) {
        mentions.iter().for_each(|&slot| self[slot].mentions += 1);
    }

    pub(super) fn release(&mut self, mentions: &[Slot]) {
        for &slot in mentions {
            self[slot].mentions -= 1;
            if self.is_needless(slot) {
                self.changed.push(slot);
            }
        }
    }

    fn is_needless(&self, slot: Slot) -> bool {
        self[slot].presence == Presence::Gone && self[slot].mentions == 0
    }

    /// Takes the changes in the order that they happened, and removes the records that nothing
    /// needs any more.
    pub(super) fn take_changes(&mut self) -> Vec<Change> {
        let mut changes = Vec::with_capacity(self.changed.len());
        for slot in std::mem::take(&mut self.changed) {
            match self.get(slot) {
                Some(_) if self.is_needless(slot) => changes.push(self.remove(slot)),
                Some(_) => changes.push(Change::Changed(slot)),
                None => {}
            }
        }
        changes
    }

    fn remove(&mut self, slot: Slot) -> Change {
        let Record { entity, id, .. } = self[slot];
        if self.slot_of(entity) == Some(slot) {
            self.by_entity.remove(&entity);
        }
        self.by_id.remove(&id);
        self.records[slot] = None;
        self.free.push(slot);
        Change::Removed(slot, id)
    }
}

impl Index<Slot> for Cache {
    type Output = Record;

    fn index(&self, slot: Slot) -> &Record {
        self.get(slot).expect("a slot is kept only while its record is")
    }
}

impl IndexMut<Slot> for Cache {
    fn index_mut(&mut self, slot: Slot) -> &mut Record {
        self.records[slot].as_mut().expect("a slot is kept only while its record is")
    }
}
