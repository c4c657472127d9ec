//! The server's copy of what crosses, encoded once for all clients.
//!
//! It has a record for each entity that is replicated or has been mentioned. A record outlives its
//! entity while any value mentions it, so that a dead reference can still be sent to a late joiner.
//! The world has a record too, if the protocol has resources.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use undangle::{Entity, EntitySet, EntityState, Uid, World};

use super::audience::Audience;
use super::cell::{Cell, Encoded, Slot};
use crate::wire::{Clock, Id, MAX_ITEM, NO_ENTITY, PartNumber, Presence, SentShapes, Stamp};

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
    /// When it last changed in more than the value of a component or a resource.
    pub(super) restructured: Stamp,
    /// That of its [`SendPriority`](crate::SendPriority).
    pub(super) weight: f32,
    changed: Stamp,
    /// How often the values of cells and of waiting events mention it.
    mentions: usize,
}

impl Record {
    fn new(entity: Entity, id: Id, presence: Presence, audience: Audience) -> Self {
        let (cells, uid) = (Vec::new(), None);
        let (restructured, changed, mentions) = (0, 0, 0);
        Self {
            entity,
            id,
            uid,
            presence,
            audience,
            cells,
            restructured,
            weight: 1.0,
            changed,
            mentions,
        }
    }

    pub(super) fn cells_since(&self, stamp: Stamp) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(move |cell| cell.changed > stamp)
    }

    pub(super) fn is_replicated(&self) -> bool {
        self.presence == Presence::Alive && self.audience != Audience::Nobody
    }

    /// Returns the most bytes that a part may take, beside the others.
    pub(super) fn room_for(&self, part: PartNumber) -> usize {
        let others = self.cells.iter().filter(|cell| cell.part != part).flat_map(|it| &it.value);
        MAX_ITEM - others.map(|value| value.packed.size()).sum::<usize>()
    }

    pub(super) fn presence_for(&self, roles: &EntitySet) -> Presence {
        match self.presence {
            Presence::Alive if !self.audience.includes(roles) => Presence::Unloaded,
            presence => presence,
        }
    }
}

/// What clients must look at after a scan.
pub(super) enum RecordChange {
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
    /// When the world was last read.
    pub(super) clock: Clock,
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
        self.last_id += 1;
        let uid = world.uid(entity).ok().or_else(|| world.chosen_uid(entity));
        let record =
            Record::new(entity, self.last_id, presence_in(world, entity), Audience::Nobody);
        let slot = self.insert(Record { uid, ..record });
        self.by_entity.insert(entity, slot);
        slot
    }

    /// Adds the world's record. It has no entity of its own, so it holds a dead one.
    pub(super) fn add_world(&mut self, dead_entity: Entity) -> Slot {
        self.insert(Record::new(dead_entity, NO_ENTITY, Presence::Alive, Audience::Everyone))
    }

    fn insert(&mut self, record: Record) -> Slot {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.records.push(None);
            self.records.len() - 1
        });
        self.by_id.insert(record.id, slot);
        self.records[slot] = Some(record);
        self.note_change(slot);
        slot
    }

    pub(super) fn note_change(&mut self, slot: Slot) {
        let stamp = self.clock.stamp;
        if std::mem::replace(&mut self[slot].changed, stamp) != stamp {
            self.changed.push(slot);
        }
    }

    /// Stores a part's value, unless that is no change. `is_ordered` says that no change of this part may
    /// overtake another, as with a parent.
    pub(super) fn set(
        &mut self,
        slot: Slot,
        part: PartNumber,
        value: Option<Encoded>,
        is_ordered: bool,
    ) {
        let cells = &self[slot].cells;
        let position = cells.binary_search_by_key(&part, |cell| cell.part);
        let old = position.ok().and_then(|position| cells[position].value.as_ref());
        if old == value.as_ref() {
            return;
        }
        let is_same_instance = old.map(|it| it.instance) == value.as_ref().map(|it| it.instance);

        if let Some(value) = &value {
            self.retain(&value.mentions);
        }
        let (now, record) = (self.clock.stamp, &mut self[slot]);
        if is_ordered || !is_same_instance {
            record.restructured = now;
        }
        let position = position.unwrap_or_else(|position| {
            record.cells.reserve_exact(1);
            record.cells.insert(position, Cell::new(part));
            position
        });
        let released = record.cells[position].replace(value, now);
        self.release(&released);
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

    /// Takes the changes, by weight and then in the order that they happened, and removes the records that
    /// nothing needs any more.
    pub(super) fn take_changes(&mut self) -> Vec<RecordChange> {
        let mut changes = Vec::with_capacity(self.changed.len());
        for slot in std::mem::take(&mut self.changed) {
            match self.get(slot) {
                Some(_) if self.is_needless(slot) => changes.push(self.remove(slot)),
                Some(_) => changes.push(RecordChange::Changed(slot)),
                None => {}
            }
        }
        let weight = |change: &RecordChange| match *change {
            RecordChange::Changed(slot) => self[slot].weight,
            RecordChange::Removed(..) => 1.0,
        };
        changes.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        changes
    }

    fn remove(&mut self, slot: Slot) -> RecordChange {
        let Record { entity, id, .. } = self[slot];
        if self.slot_of(entity) == Some(slot) {
            self.by_entity.remove(&entity);
        }
        self.by_id.remove(&id);
        self.records[slot] = None;
        self.free.push(slot);
        RecordChange::Removed(slot, id)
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
