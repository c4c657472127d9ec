//! Spawning bundles whose types are known at compile time, straight into their columns.

use std::ptr::NonNull;

use super::bundle::{MAX_LEN, Sink};
use super::table::Table;
use super::{ArchetypeId, Bundle, BundleId, Component, Location, Storage};
use crate::error::or_panic;
use crate::unwind::HeldPanic;
use crate::{Entity, Result};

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
            return self.spawn_with_sparse(id, bundle, reserved);
        };
        let entity = self.newborn(reserved)?;
        // SAFETY: the cradle is this bundle's, so the writer fills every column of the new row.
        unsafe {
            let row = self.add_row(entity, archetype).row as usize;
            let cradle = self.bundles[id].cradle.as_ref().expect("found just above");
            bundle.give(&mut RowWriter::new::<B>(&self.archetypes[archetype], cradle, row));
        }
        if self.is_any_tracked() {
            self.note_spawned(id, &[entity]);
        }
        Ok(entity)
    }

    #[inline(never)]
    fn spawn_with_sparse<B: Bundle>(
        &mut self,
        id: BundleId<B>,
        bundle: B,
        reserved: Option<Entity>,
    ) -> Result<Entity> {
        let archetype = self.archetype_after_insert(id, ArchetypeId::EMPTY);
        let entity = self.newborn(reserved)?;
        // SAFETY: the archetype has exactly the bundle's dense components, which `write` fills.
        unsafe {
            let location = self.add_row(entity, archetype);
            self.write(id, bundle, entity, None, location);
        }
        Ok(entity)
    }

    /// Spawns as many bundles as the iterator promises, values first and then all their handles,
    /// or none if one of the components is sparse. Values for which no slot is left are leaked.
    #[inline]
    pub(crate) fn spawn_promised<B: Bundle>(
        &mut self,
        id: BundleId<B>,
        bundles: &mut impl Iterator<Item = B>,
    ) -> Vec<Entity> {
        let promised = bundles.size_hint().0;
        let Some(&cradle) = self.cradle(id) else { return Vec::with_capacity(promised) };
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
        let (mut entities, start) = (
            Vec::with_capacity(count),
            Location { archetype: cradle.archetype, row: first as u32 },
        );
        let reused = self.slots.occupy_rows(start, count, &mut entities);
        // SAFETY: that many rows have been written.
        unsafe { table.push_all(&entities) };
        entities[..reused].iter().for_each(|&newborn| self.ids.note_birth(newborn));
        self.ids.note_births(&entities[reused..]);
        if self.is_any_tracked() {
            self.note_spawned(id, &entities);
        }
        panic.resume();
        if entities.len() < count {
            or_panic(self.slots.allocate());
        }
        entities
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

    #[inline(never)]
    fn note_spawned<B>(&mut self, id: BundleId<B>, entities: &[Entity]) {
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
