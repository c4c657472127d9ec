//! Spawning bundles whose types are known at compile time, straight into their columns.

use std::ptr::NonNull;

use super::bundle::{MAX_LEN, Sink};
use super::rows::Place;
use super::table::Table;
use super::{ArchetypeId, Bundle, BundleId, Component, Location, Storage};
use crate::error::or_panic;
use crate::unwind::HeldPanic;
use crate::{Entity, Result, Spawned};

/// Where a bundle without sparse components is spawned.
#[derive(Clone, Copy)]
pub(super) struct Cradle {
    archetype: ArchetypeId,
    /// The archetype's column for each position of the bundle.
    columns: [u8; MAX_LEN],
}

impl Storage {
    #[inline(always)]
    pub(crate) fn spawn<B: Bundle>(
        &mut self,
        id: BundleId<B>,
        bundle: B,
        reserved: Option<Entity>,
    ) -> Result<Entity> {
        let Some(archetype) = self.cradle(id).map(|cradle| cradle.archetype) else {
            // SAFETY: the writer is given the bundle at once.
            let (entity, mut writer) = unsafe { self.make_scattered_row(id, reserved)? };
            bundle.give(&mut writer);
            return Ok(entity);
        };
        let entity = self.newborn(reserved)?;
        // SAFETY: the cradle is this bundle's, so the writer fills every column of the new row.
        unsafe {
            let row = self.add_row(entity, archetype).row as usize;
            let cradle = self.bundles[id].cradle.as_ref().expect("found just above");
            bundle.give(&mut RowWriter::new::<B>(&self.archetypes[archetype], cradle, row));
        }
        if self.is_any_tracked() {
            self.note_spawned(id, archetype, 1);
        }
        Ok(entity)
    }

    /// For a bundle with a sparse component. It is not given the values, which would keep them
    /// out of registers at every spawn.
    ///
    /// # Safety
    /// The caller gives the writer one `B` before anything else is done with the storage.
    #[inline(never)]
    unsafe fn make_scattered_row<B: Bundle>(
        &mut self,
        id: BundleId<B>,
        reserved: Option<Entity>,
    ) -> Result<(Entity, RowWriter)> {
        let archetype = self.archetype_after_insert(id, ArchetypeId::EMPTY);
        let entity = self.newborn(reserved)?;
        let mut bases = [NonNull::dangling(); MAX_LEN];
        // SAFETY: the archetype has exactly the bundle's dense components, and the writer fills the
        // place of each component.
        unsafe {
            let at = self.add_row(entity, archetype);
            for (base, component) in bases.iter_mut().zip(&self.bundles[id].components) {
                let store = &mut self.stores[component.index()];
                let size = store.size;
                let (Place::Vacant(place) | Place::Occupied(place)) =
                    store.place(entity, None, at, size, self.now, &mut self.slots);
                *base = place;
            }
        }
        Ok((entity, RowWriter { bases, row: 0 }))
    }

    /// Spawns as many bundles as the iterator promises, values first and then all their handles,
    /// or none if one of the components is sparse. If the world is too full for them, the values are leaked.
    #[inline]
    pub(crate) fn spawn_promised<B: Bundle>(
        &mut self,
        id: BundleId<B>,
        bundles: &mut impl Iterator<Item = B>,
    ) -> Spawned {
        let promised = bundles.size_hint().0;
        let Some(&cradle) = self.cradle(id) else { return Spawned::listing(Vec::new()) };
        self.archetypes.make_room(cradle.archetype, promised, &mut self.stores);
        let table = &mut self.archetypes[cradle.archetype];
        let first = table.entities().len();

        let (mut panic, mut count) = (HeldPanic::default(), 0);
        panic.catch(|| {
            // SAFETY: the cradle is this bundle's, and the rows are vacant and within the room made.
            let mut writer = unsafe { RowWriter::new::<B>(table, &cradle, first) };
            while writer.row < first + promised
                && let Some(bundle) = bundles.next()
            {
                bundle.give(&mut writer);
                writer.row += 1;
                count = writer.row - first;
            }
        });
        let start = Location { archetype: cradle.archetype, row: first as u32 };
        let spawned = or_panic(self.slots.occupy_rows(start, count));
        // SAFETY: that many rows have been written.
        unsafe {
            table.push_all(spawned.in_old_slots());
            table.push_all(spawned.in_new_slots());
        }
        self.ids.note_births(&spawned);
        if self.is_any_tracked() {
            self.note_spawned(id, cradle.archetype, spawned.len());
        }
        panic.resume();
        spawned
    }

    #[inline(always)]
    fn cradle<B>(&mut self, id: BundleId<B>) -> Option<&Cradle> {
        if self.bundles[id].cradle.is_none() {
            self.bundles[id].cradle = self.find_cradle(id);
        }
        self.bundles[id].cradle.as_ref()
    }

    #[cold]
    fn find_cradle<B>(&mut self, id: BundleId<B>) -> Option<Cradle> {
        let archetype = self.archetype_after_insert(id, ArchetypeId::EMPTY);
        let (layout, mut columns) = (&self.bundles[id], [0; MAX_LEN]);
        for (column, component) in columns.iter_mut().zip(&layout.components) {
            *column = self.archetypes.components(archetype).position(|it| it == *component)? as u8;
        }
        Some(Cradle { archetype, columns })
    }

    /// For the last `count` rows of the archetype.
    #[inline(never)]
    fn note_spawned<B>(&mut self, id: BundleId<B>, archetype: ArchetypeId, count: usize) {
        let rows = self.archetypes[archetype].entities();
        let entities = &rows[rows.len() - count..];
        for component in &self.bundles[id].components {
            let changes = &mut self.stores[component.index()].changes;
            entities.iter().for_each(|&entity| changes.note_added(entity, self.now));
        }
    }
}

struct RowWriter {
    bases: [NonNull<u8>; MAX_LEN],
    row: usize,
}

impl RowWriter {
    /// # Safety
    /// `cradle` is that of `B`, and `table` is its archetype. Only `B`s are given to the writer, each
    /// while its `row` is vacant and within the table's capacity.
    #[inline(always)]
    unsafe fn new<B: Bundle>(table: &Table, cradle: &Cradle, row: usize) -> Self {
        let mut bases = [NonNull::dangling(); MAX_LEN];
        for (base, &column) in bases.iter_mut().zip(&cradle.columns).take(B::TYPES.len()) {
            *base = table.columns()[usize::from(column)].base().0;
        }
        Self { bases, row }
    }
}

impl Sink for RowWriter {
    #[inline(always)]
    fn put<T: Component>(&mut self, position: usize, value: T) -> Option<T> {
        // SAFETY: the promise made to `new`; the component at this position of the bundle is `T`.
        unsafe { self.bases[position].cast::<T>().add(self.row).write(value) };
        None
    }
}
