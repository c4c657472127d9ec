//! The steps that typed and erased changes share: adding, moving and removing an entity's row.

use std::ptr::NonNull;

use super::Storage;
use crate::columns::{ChangeMark, Store};
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::slots::{ArchetypeId, Location, Slots};
use crate::unwind::HeldPanic;

/// Where a value is to be written.
pub(crate) enum Place {
    Vacant(NonNull<u8>),
    Occupied(NonNull<u8>),
}

impl Storage {
    /// The handle for a new entity: the reserved one if given, and otherwise a fresh one.
    #[inline(always)]
    pub(crate) fn handle_for_spawn(&mut self, reserved: Option<Entity>) -> Result<Entity> {
        match reserved {
            None => self.slots.allocate(),
            Some(entity) if self.slots.redeem(entity) => Ok(entity),
            Some(entity) => {
                Err(Error::invalid(format_args!("entity {entity} is no longer reserved")))
            }
        }
    }

    /// A handle that is not alive, and can be [revived](Self::revive) any number of times.
    pub fn set_aside(&mut self) -> Result<Entity> {
        self.slots.set_aside()
    }

    /// Ends a handle that has been set aside, unless it has an entity.
    pub fn give_back(&mut self, entity: Entity) {
        self.slots.give_back(entity);
    }

    /// Brings a handle that has been set aside to life without components, unless it has an entity. It
    /// may have lived before, so those are inserted afterwards, which gives them new epochs.
    pub fn revive(&mut self, entity: Entity) {
        if self.slots.is_idle_aside(entity) {
            // SAFETY: this archetype has no columns.
            unsafe { self.add_row(entity, ArchetypeId::EMPTY) };
        }
    }

    /// # Safety
    /// The caller writes every column of the new row before anything reads it.
    #[inline(always)]
    pub(crate) unsafe fn add_row(&mut self, newborn: Entity, archetype: ArchetypeId) -> Location {
        self.archetypes.make_room(archetype, 1, &mut self.stores);
        // SAFETY: there is room, and the caller fills the row.
        let row = unsafe { self.archetypes[archetype].push(newborn) };
        let location = Location { archetype, row: row as u32 };
        self.slots.occupy(newborn, location);
        location
    }

    /// Moves an entity to `archetype`, forgetting the values that have no column there.
    ///
    /// # Safety
    /// `from` is where `living` is now. The caller writes the columns that it gains before
    /// anything reads them.
    #[inline(always)]
    pub(crate) unsafe fn move_row(
        &mut self,
        living: Entity,
        from: Location,
        archetype: ArchetypeId,
    ) -> Location {
        if archetype == from.archetype {
            return from;
        }
        self.archetypes.make_room(archetype, 1, &mut self.stores);
        let [source, target] = self.archetypes.pair_mut(from.archetype, archetype);
        let to = Location { archetype, row: target.entities().len() as u32 };
        // SAFETY: there is room, and the caller fills the new columns.
        if let Some(moved) = unsafe { source.move_row(from.row as usize, target) } {
            self.slots.relocate(moved, from);
        }
        self.slots.relocate(living, to);
        self.move_stamps(from, Some(to));
        to
    }

    /// Ends an entity, if it is alive, and then drops its values.
    #[inline(always)]
    pub fn despawn(&mut self, entity: Entity, panic: &mut HeldPanic) {
        self.take_row(
            entity,
            panic,
            #[inline(always)]
            |storage| storage.slots.vacate(entity),
        );
    }

    /// Has the processor fetch the rows of the first few entities, which are about to change. In a
    /// large world that overlaps the cache misses, which would otherwise come one by one.
    #[inline(always)]
    pub fn prefetch_rows(&self, entities: impl Iterator<Item = Entity>) {
        const LARGE: usize = 1 << 15;
        const FEW: usize = 16;
        if self.slots.span() >= LARGE {
            for location in entities.take(FEW).filter_map(|entity| self.slots.locate(entity)) {
                self.archetypes[location.archetype].prefetch_row(location.row as usize);
            }
        }
    }

    /// Drops every value of an entity, which lives on.
    pub fn strip(&mut self, entity: Entity, panic: &mut HeldPanic) {
        self.archetypes.make_room(ArchetypeId::EMPTY, 1, &mut self.stores);
        self.take_row(entity, panic, |storage| {
            // SAFETY: there is room, and this archetype has no columns.
            let row = unsafe { storage.archetypes[ArchetypeId::EMPTY].push(entity) } as u32;
            storage.slots.relocate(entity, Location { archetype: ArchetypeId::EMPTY, row });
        });
    }

    /// Removes an entity's row and drops its values. `settle` makes the entity's slot right, and
    /// touches no table that has columns.
    #[inline(always)]
    fn take_row(&mut self, entity: Entity, panic: &mut HeldPanic, settle: impl FnOnce(&mut Self)) {
        let Some(location) = self.slots.locate(entity) else { return };
        if let Some(moved) = self.archetypes[location.archetype].park_row(location.row as usize) {
            self.slots.relocate(moved, location);
            self.move_stamps(location, None);
        }
        settle(self);
        for id in &self.sparse {
            if let Some(set) = &mut self.stores[id.index()].sparse {
                set.discard(entity, panic);
            }
        }
        // SAFETY: the row was parked above, and no table with values has changed since.
        unsafe { self.archetypes[location.archetype].drop_parked(panic) };
    }
}

impl Store {
    /// Where this component's value goes, for an entity that has come from the archetype `from`.
    /// Notes the addition or the change.
    ///
    /// # Safety
    /// `to` is where `living` is now, and has a column for this component unless that is sparse.
    /// The caller fills a vacant place before anything reads it.
    #[inline(always)]
    pub(crate) unsafe fn place(
        &mut self,
        living: Entity,
        from: Option<ArchetypeId>,
        to: Location,
        size: usize,
        now: ChangeMark,
        slots: &mut Slots,
    ) -> Place {
        let Some((base, row)) = self.cell(living, to) else {
            self.begin_instance(living, to, from.is_some(), now, slots);
            let set = self.sparse.as_mut().expect("only a sparse component can lack a cell");
            // SAFETY: the entity has no row in the set, and the caller fills the new one.
            return Place::Vacant(unsafe { set.push(living) });
        };
        // SAFETY: the row is in use, so it lies within the column.
        let value = unsafe { base.0.add(row * size) };
        if from.is_some_and(|from| self.may_be_in(from)) {
            self.note_changed(living, to, now);
            Place::Occupied(value)
        } else {
            self.begin_instance(living, to, from.is_some(), now, slots);
            Place::Vacant(value)
        }
    }

    #[inline(always)]
    pub(crate) fn begin_instance(
        &mut self,
        living: Entity,
        location: Location,
        is_late: bool,
        now: ChangeMark,
        slots: &mut Slots,
    ) {
        self.note_added(living, location, now);
        if is_late && !self.epochs.advance(living) {
            slots.retire_at_death(living);
        }
    }

    /// Ends an instance whose value has been moved out. Its archetype's row is still to be moved.
    #[inline(always)]
    pub(crate) fn end_instance(&mut self, living: Entity) {
        if let Some(set) = &mut self.sparse {
            set.forget(living);
        }
    }
}
