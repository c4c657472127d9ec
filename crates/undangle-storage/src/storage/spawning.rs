//! Spawning bundles whose types are known at compile time, straight into their columns.

use std::ptr::NonNull;

use super::Storage;
use super::bundle::{BundleId, MAX_LEN, Sink, Tuple};
use super::rows::Place;
use crate::columns::Table;
use crate::descriptor::Component;
use crate::entity::Entity;
use crate::error::{Result, or_panic};
use crate::slots::{ArchetypeId, Location, Spawned};
use crate::unwind::HeldPanic;

/// Where a bundle without sparse components is spawned.
#[derive(Clone, Copy)]
pub(crate) struct SpawnTarget {
    archetype: ArchetypeId,
    /// The archetype's column for each position of the bundle.
    columns: [u8; MAX_LEN],
}

impl Storage {
    /// Makes an entity from a bundle, under the reserved handle if one is given.
    #[inline(always)]
    pub fn spawn<B: Tuple>(&mut self, bundle: B, reserved: Option<Entity>) -> Result<Entity> {
        let id = self.bundle_id::<B>()?;
        let Some(archetype) = self.spawn_target(id).map(|target| target.archetype) else {
            // SAFETY: the writer is given the bundle at once.
            let (entity, mut writer) = unsafe { self.make_scattered_row(id, reserved)? };
            bundle.give(&mut writer);
            return Ok(entity);
        };
        let entity = self.handle_for_spawn(reserved)?;
        // SAFETY: the target is this bundle's, so the writer fills every column of the new row.
        unsafe {
            let row = self.add_row(entity, archetype).row as usize;
            let target = self.bundles[id].spawn_target.as_ref().expect("found just above");
            bundle.give(&mut RowWriter::new::<B>(&self.archetypes[archetype], target, row));
        }
        if self.is_any_tracked() {
            self.note_rows_added(archetype, 1);
        }
        Ok(entity)
    }

    /// Adds a row for a bundle with a sparse component. It is not given the values, which would keep them
    /// out of registers at every spawn.
    ///
    /// # Safety
    /// The caller gives the writer one `B` before anything else is done with the storage.
    #[inline(never)]
    unsafe fn make_scattered_row<B: Tuple>(
        &mut self,
        id: BundleId<B>,
        reserved: Option<Entity>,
    ) -> Result<(Entity, RowWriter)> {
        let archetype = self.archetype_after_insert(id, ArchetypeId::EMPTY);
        let entity = self.handle_for_spawn(reserved)?;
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

    /// Spawns as many bundles as the iterator promises, values first and then all their handles, or
    /// none if one of the components is sparse. If the world is too full for them, the values are
    /// leaked.
    #[inline]
    pub fn spawn_promised<B: Tuple>(
        &mut self,
        bundles: &mut impl Iterator<Item = B>,
        panic: &mut HeldPanic,
    ) -> Spawned {
        let id = or_panic(self.bundle_id::<B>());
        let promised = bundles.size_hint().0;
        let Some(&target) = self.spawn_target(id) else { return Spawned::listing(Vec::new()) };
        self.archetypes.make_room(target.archetype, promised, &mut self.stores);
        let table = &mut self.archetypes[target.archetype];
        let first = table.entities().len();

        let mut count = 0;
        panic.catch(|| {
            // SAFETY: the target is this bundle's, and the rows are vacant and within the room made.
            let mut writer = unsafe { RowWriter::new::<B>(table, &target, first) };
            while writer.row < first + promised
                && let Some(bundle) = bundles.next()
            {
                bundle.give(&mut writer);
                writer.row += 1;
                count = writer.row - first;
            }
        });
        let start = Location { archetype: target.archetype, row: first as u32 };
        let spawned = or_panic(self.slots.occupy_rows(start, count));
        // SAFETY: that many rows have been written.
        unsafe {
            table.push_all(spawned.in_old_slots());
            table.push_all(spawned.in_new_slots());
        }
        if self.is_any_tracked() {
            self.note_rows_added(target.archetype, spawned.len());
        }
        spawned
    }

    /// Makes room for `count` more entities with exactly the components of a bundle.
    pub fn reserve_rows<B: Tuple>(&mut self, count: usize) -> Result<()> {
        self.slots.ensure_room_for(count)?;
        let id = self.bundle_id::<B>()?;
        let archetype = self.archetype_after_insert(id, ArchetypeId::EMPTY);
        self.archetypes.make_room(archetype, count, &mut self.stores);
        Ok(())
    }

    #[inline(always)]
    fn spawn_target<B>(&mut self, id: BundleId<B>) -> Option<&SpawnTarget> {
        if self.bundles[id].spawn_target.is_none() {
            self.bundles[id].spawn_target = self.find_spawn_target(id);
        }
        self.bundles[id].spawn_target.as_ref()
    }

    #[cold]
    fn find_spawn_target<B>(&mut self, id: BundleId<B>) -> Option<SpawnTarget> {
        let archetype = self.archetype_after_insert(id, ArchetypeId::EMPTY);
        let (layout, mut columns) = (&self.bundles[id], [0; MAX_LEN]);
        for (column, component) in columns.iter_mut().zip(&layout.components) {
            *column = self.archetypes.components(archetype).position(|it| it == *component)? as u8;
        }
        Some(SpawnTarget { archetype, columns })
    }
}

struct RowWriter {
    bases: [NonNull<u8>; MAX_LEN],
    row: usize,
}

impl RowWriter {
    /// # Safety
    /// `target` is that of `B`, and `table` is its archetype. Only `B`s are given to the writer, each
    /// while its `row` is vacant and within the table's capacity.
    #[inline(always)]
    unsafe fn new<B: Tuple>(table: &Table, target: &SpawnTarget, row: usize) -> Self {
        let mut bases = [NonNull::dangling(); MAX_LEN];
        for (base, &column) in bases.iter_mut().zip(&target.columns).take(B::COMPONENTS.len()) {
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
