//! Which handles are alive, and where their components are.
//!
//! Invariant: a slot never gives the same serial twice. Its high-water mark is the last serial it
//! gave; the mark only rises, and a slot whose serials are used up stays vacant for ever.
//!
//! A restore can bring back a serial below the mark, but only to the entity that had it.
//!
//! Every vacant slot is retired, is kept for a chosen id or an unloaded entity, or has exactly one
//! successor handle, which is in `free`. Every reserved handle is with the [`Reserver`], in some
//! `Commands`, or planned for a restore.

mod location;
mod reserve;
mod spawned;
mod table;

use std::iter::repeat_n;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

pub use self::location::{ArchetypeId, Location};
pub use self::reserve::{Abandoned, Reserver};
use self::reserve::{MAX_SLOTS, world_is_full};
pub use self::spawned::Spawned;
pub(crate) use self::table::Locator;
use self::table::{Keeping, Slot, SlotTable};
use crate::entity::Entity;
use crate::error::Result;
use crate::util::grow_to;

/// Fresh slots are claimed this many at a time, so that a spawn pays for no atomic operation.
const CLAIM: u32 = 64;

/// What only few slots need to have said about them.
#[derive(Clone, Copy, Default)]
struct Note {
    /// The slot's mark, if that is above its living entity's serial.
    mark: u32,
    /// A slot for chosen ids never serves a generated one, which a restore could bring back to it.
    is_set_aside: bool,
}

/// Why a handle is not alive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    /// The handle has been given, and is not alive now.
    Despawned,
    /// The entity is still to be spawned.
    Reserved,
    /// This world has never given it.
    Foreign,
}

/// The state of every handle of one world.
pub struct Slots {
    slots: SlotTable,
    free: Vec<Entity>,
    /// By slot, as far as any has one.
    notes: Vec<Note>,
    /// The runs of slots that are set aside, in order, so that a restore can pass over them.
    aside: Vec<Range<usize>>,
    /// The successors of chosen ids that have been forgotten.
    free_aside: Vec<Entity>,
    /// How many slots a restore or a rollback has taken from the reserver, which is to get as many back.
    recalled: usize,
    living: usize,
    last_serial: u32,
    reserver: Arc<Reserver>,
}

impl Slots {
    /// Slots that give at most `serials` handles each.
    pub(crate) fn new(serials: u32) -> Self {
        let first_serial = first_serial_of_new_world();
        Self {
            slots: SlotTable::default(),
            free: Vec::new(),
            notes: Vec::new(),
            aside: Vec::new(),
            free_aside: Vec::new(),
            recalled: 0,
            living: 0,
            last_serial: first_serial.get().saturating_add(serials - 1),
            reserver: Arc::new(Reserver::new(first_serial)),
        }
    }

    /// The number of living entities.
    #[inline]
    pub fn living(&self) -> usize {
        self.living
    }

    /// One more than the highest index that a living entity can have.
    #[inline]
    pub fn span(&self) -> usize {
        self.slots.len()
    }

    /// What hands out handles on other threads.
    pub fn reserver(&self) -> &Arc<Reserver> {
        &self.reserver
    }

    #[inline]
    pub(crate) fn locate(&self, entity: Entity) -> Option<Location> {
        self.locator().locate(entity)
    }

    #[inline(always)]
    pub(crate) fn locator(&self) -> Locator<'_> {
        self.slots.locator()
    }

    /// Whether a handle is alive.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.slots.is_alive(entity)
    }

    /// The living entity of the slot with this index.
    pub fn occupant(&self, index: usize) -> Option<Entity> {
        let Slot::Alive { serial, .. } = self.slots.get(index)? else { return None };
        Some(Entity::new(index as u32, NonZeroU32::new(serial)?))
    }

    #[inline]
    fn note(&self, index: usize) -> Note {
        self.notes.get(index).copied().unwrap_or_default()
    }

    fn note_mut(&mut self, index: usize) -> &mut Note {
        grow_to(&mut self.notes, index, Note::default)
    }

    #[inline(always)]
    fn mark(&self, index: usize) -> u32 {
        match self.slots.get(index).expect("the slot exists") {
            Slot::Alive { serial, .. } => serial.max(self.note(index).mark),
            Slot::Vacant { mark, .. } => mark,
        }
    }

    /// Why `entity`, which is not alive, is not.
    pub fn absence(&self, entity: Entity) -> Absence {
        let first_serial = self.reserver.first_serial();
        let mark = match self.slots.get(entity.index()) {
            Some(Slot::Vacant { mark, kept_for: Keeping::Reservation })
                if mark == entity.serial() =>
            {
                return Absence::Reserved;
            }
            Some(_) => self.mark(entity.index()),
            None if entity.serial() == first_serial.get()
                && entity.slot() < self.reserver.claimed() =>
            {
                return Absence::Reserved;
            }
            None => return Absence::Foreign,
        };
        if (first_serial.get()..=mark).contains(&entity.serial()) {
            Absence::Despawned
        } else {
            Absence::Foreign
        }
    }

    /// A handle that has never been given before. The caller must [`occupy`](Self::occupy) it.
    #[inline]
    pub(crate) fn allocate(&mut self) -> Result<Entity> {
        match self.free.pop() {
            Some(entity) => Ok(entity),
            None => self.allocate_fresh(),
        }
    }

    #[cold]
    fn allocate_fresh(&mut self) -> Result<Entity> {
        let serial = self.reserver.first_serial();
        let claimed = self.reserver.claim(CLAIM)?;
        self.cover(claimed.start as usize);
        self.slots.extend(repeat_n(Slot::vacant(serial.get() - 1), claimed.len()));
        let spare = (claimed.start + 1..claimed.end).rev();
        self.free.extend(spare.map(|index| Entity::new(index, serial)));
        Ok(Entity::new(claimed.start, serial))
    }

    /// Fails if a world could not have `count` more entities.
    pub(crate) fn ensure_room_for(&self, count: usize) -> Result<()> {
        match count <= MAX_SLOTS as usize - self.living {
            true => Ok(()),
            false => Err(world_is_full()),
        }
    }

    /// Grows the table over indices that other threads have claimed for reservations.
    fn cover(&mut self, len: usize) {
        let lacking = len.saturating_sub(self.slots.len());
        self.slots.extend(repeat_n(Slot::reserved(self.reserver.first_serial().get()), lacking));
    }

    /// Readies a handle for [`occupy`](Self::occupy). False if it is not a reserved one.
    pub(crate) fn redeem(&mut self, entity: Entity) -> bool {
        let reserved = self.locate(entity).is_none() && self.absence(entity) == Absence::Reserved;
        if reserved {
            self.cover(entity.index() + 1);
        }
        reserved
    }

    #[inline]
    pub(crate) fn occupy(&mut self, entity: Entity, location: Location) {
        self.slots.set(entity.index(), Slot::Alive { serial: entity.serial(), location });
        self.living += 1;
    }

    /// Gives the rows from `first` on new handles.
    pub(crate) fn occupy_rows(&mut self, first: Location, count: usize) -> Result<Spawned> {
        let alive = |serial, offset: usize| Slot::Alive {
            serial,
            location: Location { row: first.row + offset as u32, ..first },
        };
        self.take_handles(count, alive).inspect(|_| self.living += count)
    }

    /// Takes `count` new handles, or none: first ones in free slots, and then neighbours in fresh
    /// slots. `slot` says what each slot becomes, from its serial and its place among them.
    #[inline(always)]
    fn take_handles(
        &mut self,
        count: usize,
        slot: impl Fn(u32, usize) -> Slot + Copy,
    ) -> Result<Spawned> {
        let fresh = match count.saturating_sub(self.free.len()) {
            0 => 0..0,
            lacking => self.reserver.claim_exactly(lacking)?,
        };
        let reused: Vec<Entity> =
            self.free.drain(self.free.len().saturating_sub(count)..).rev().collect();
        for (offset, entity) in reused.iter().enumerate() {
            self.slots.set(entity.index(), slot(entity.serial(), offset));
        }
        let serial = self.reserver.first_serial();
        self.cover(fresh.start as usize);
        self.slots.extend((reused.len()..count).map(move |offset| slot(serial.get(), offset)));
        Ok(Spawned::new(reused, fresh, serial))
    }

    #[inline]
    pub(crate) fn relocate(&mut self, living: Entity, location: Location) {
        self.slots.relocate(living, location);
    }

    #[inline]
    pub(crate) fn vacate(&mut self, living: Entity) {
        self.living -= 1;
        self.end(living);
    }

    /// Takes an entity out of reach, and keeps its slot for [`reoccupy`](Self::reoccupy) or
    /// [`end`](Self::end).
    pub(crate) fn suspend(&mut self, living: Entity) {
        self.living -= 1;
        self.slots.set(living.index(), Slot::vacant(self.mark(living.index())));
    }

    /// Keeps a vacant slot for an entity on the shelf, which may be older than the slot's mark.
    pub(crate) fn keep_for_shelf(&mut self, entity: Entity) {
        let mark = self.keep_mark(entity);
        self.slots.set(entity.index(), Slot::Vacant { mark, kept_for: Keeping::Shelf });
    }

    /// Stops keeping the slot of an entity that has left the shelf.
    pub(crate) fn leave_shelf(&mut self, entity: Entity) {
        self.slots.set(entity.index(), Slot::vacant(self.mark(entity.index())));
    }

    /// Ends a reservation that will never be spawned. Its handle may have been seen, so it is spent.
    pub(crate) fn cancel(&mut self, reserved: Entity) {
        if self.redeem(reserved) {
            self.end(reserved);
        }
    }

    /// Frees the slot of an entity that is not alive, unless that is set aside or used up.
    #[inline(always)]
    pub(crate) fn end(&mut self, entity: Entity) {
        let note = self.note(entity.index());
        let mark = entity.serial().max(note.mark);
        self.slots.set(entity.index(), Slot::vacant(mark));
        if let Some(next) = self.successor(entity.slot(), mark).filter(|_| !note.is_set_aside) {
            self.free.push(next);
        }
    }

    #[inline]
    fn successor(&self, index: u32, mark: u32) -> Option<Entity> {
        (mark < self.last_serial).then(|| Entity::new(index, NonZeroU32::MIN.saturating_add(mark)))
    }

    /// Retires an entity's slot at its death, since a component's epochs are used up there.
    #[cold]
    pub(crate) fn retire_at_death(&mut self, living: Entity) {
        self.note_mut(living.index()).mark = self.last_serial;
    }

    /// A handle that is not alive, and can be occupied and vacated any number of times.
    pub(crate) fn set_aside(&mut self) -> Result<Entity> {
        // A rollback may have brought an entity back to a slot that had been given back.
        let entity = match self.free_aside.pop().filter(|&next| self.is_unused(next)) {
            Some(entity) => entity,
            None => Entity::new(self.reserver.claim(1)?.start, self.reserver.first_serial()),
        };
        self.cover(entity.index() + 1);
        self.slots.set(entity.index(), Slot::vacant(entity.serial()));
        if !std::mem::replace(&mut self.note_mut(entity.index()).is_set_aside, true) {
            match self.aside.last_mut() {
                Some(run) if run.end == entity.index() => run.end += 1,
                _ => self.aside.push(entity.index()..entity.index() + 1),
            }
        }
        Ok(entity)
    }

    /// The runs of slots that are not set aside, in order.
    fn ordinary(&self) -> Vec<Range<usize>> {
        let starts = [0].into_iter().chain(self.aside.iter().map(|run| run.end));
        let ends = self.aside.iter().map(|run| run.start).chain([self.slots.len()]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }

    /// Whether a handle's slot is set aside, and has no entity now.
    pub(crate) fn is_idle_aside(&self, entity: Entity) -> bool {
        self.is_unused(entity) && self.note(entity.index()).is_set_aside
    }

    /// Ends a handle from [`set_aside`](Self::set_aside), unless it has an entity.
    pub(crate) fn give_back(&mut self, entity: Entity) {
        if self.is_idle_aside(entity) {
            self.free_aside.extend(self.successor(entity.slot(), self.mark(entity.index())));
        }
    }

    /// Hands up to `count` free slots to the reserver. Without this, a game that spawns only
    /// through commands would never reuse a slot.
    pub(crate) fn restock_reserver(&mut self, count: usize) {
        let stock = self.free.split_off(self.free.len().saturating_sub(count));
        for entity in &stock {
            self.slots.set(entity.index(), Slot::reserved(entity.serial()));
        }
        self.reserver.restock(stock);
    }

    /// Handles that have never been given before, to be occupied or cancelled later.
    pub(crate) fn reserve(&mut self, count: usize) -> Result<Spawned> {
        self.take_handles(count, |serial, _| Slot::reserved(serial))
    }

    /// Whether this world has ever given `entity` under a generated id, or reserved it.
    #[inline]
    pub fn has_generated(&self, entity: Entity) -> bool {
        self.has_given(entity) && !self.note(entity.index()).is_set_aside
    }

    /// Whether this world has ever given or reserved `entity`.
    #[inline]
    pub fn has_given(&self, entity: Entity) -> bool {
        self.locate(entity).is_some() || self.absence(entity) != Absence::Foreign
    }

    /// Ends every reservation and every entity, alive or on the shelf, which `existing` lists. No slot is
    /// free until [`list_free`](Self::list_free).
    pub(crate) fn vacate_all(&mut self, existing: impl Iterator<Item = Entity>) {
        self.recall_stock();
        self.cover(self.reserver.claimed() as usize);
        for index in self.ordinary().into_iter().flatten().chain(existing.map(Entity::index)) {
            self.slots.set(index, Slot::vacant(self.mark(index)));
        }
        self.free.clear();
        self.living = 0;
    }

    /// As [`occupy`](Self::occupy), for a handle that may be older than its slot's mark.
    #[inline(always)]
    pub(crate) fn reoccupy(&mut self, entity: Entity, location: Location) {
        self.keep_mark(entity);
        self.occupy(entity, location);
    }

    /// Notes the mark of a slot that an older entity is coming back to, and returns it.
    #[inline]
    fn keep_mark(&mut self, entity: Entity) -> u32 {
        let mark = self.mark(entity.index());
        if mark > entity.serial() {
            self.note_mut(entity.index()).mark = mark;
        }
        mark
    }

    /// Takes back the slots that the reserver has not handed on, since entities may come back to them.
    pub(crate) fn recall_stock(&mut self) {
        let stock = self.reserver.take_stock();
        self.recalled = stock.len();
        stock.into_iter().for_each(|unused| self.cancel(unused));
    }

    /// Gives the reserver as many slots as were recalled, or later commands would use up fresh ones.
    pub(crate) fn replace_stock(&mut self) {
        let count = std::mem::take(&mut self.recalled);
        self.restock_reserver(count);
    }

    /// Takes the slots that entities have come back to off the list of free ones.
    pub(crate) fn unlist_occupied(&mut self) {
        let mut free = std::mem::take(&mut self.free);
        free.retain(|&next| self.is_unused(next));
        self.free = free;
    }

    /// Lists every slot that can be used again, after [`vacate_all`](Self::vacate_all).
    pub(crate) fn list_free(&mut self) {
        for index in self.ordinary().into_iter().flatten().rev() {
            if let Some(Slot::Vacant { mark, kept_for: Keeping::Nothing }) = self.slots.get(index) {
                self.free.extend(self.successor(index as u32, mark));
            }
        }
    }

    #[inline]
    pub(crate) fn is_vacant(&self, entity: Entity) -> bool {
        matches!(self.slots.get(entity.index()), Some(Slot::Vacant { .. }))
    }

    /// Whether a handle's slot is vacant, and kept neither for a reservation nor for the shelf.
    #[inline]
    pub(crate) fn is_unused(&self, entity: Entity) -> bool {
        matches!(
            self.slots.get(entity.index()),
            Some(Slot::Vacant { kept_for: Keeping::Nothing, .. })
        )
    }

    #[cfg(feature = "_testing")]
    pub(crate) fn check(&self) {
        let alive =
            (0..self.span()).filter(|&at| matches!(self.slots.get(at), Some(Slot::Alive { .. })));
        assert_eq!(alive.count(), self.living, "the count of living entities is off");
        let mut seen = rustc_hash::FxHashSet::default();
        for next in self.free.iter().chain(&self.free_aside) {
            assert!(seen.insert(next.slot()), "slot {} is free twice", next.slot());
            assert!(next.serial() <= self.last_serial, "{next} should have been retired");
            let follows_mark = matches!(
                self.slots.get(next.index()),
                Some(Slot::Vacant { mark, kept_for: Keeping::Nothing }) if mark + 1 == next.serial()
            );
            assert!(follows_mark, "{next} is free, but does not follow its slot's mark");
        }
    }
}

/// Spreads worlds over the lower half of the serials, so that a handle used in the wrong world is
/// refused, and each slot still has 2^31 serials or more. A process's first world starts at 1.
fn first_serial_of_new_world() -> NonZeroU32 {
    /// 2^31 divided by the golden ratio, and odd: successive multiples stay far apart.
    const STRIDE: u32 = 0x4F1B_BCDD;
    static WORLDS: AtomicU32 = AtomicU32::new(0);

    let number = WORLDS.fetch_add(1, Ordering::Relaxed);
    NonZeroU32::MIN.saturating_add(number.wrapping_mul(STRIDE) % (1 << 31))
}
