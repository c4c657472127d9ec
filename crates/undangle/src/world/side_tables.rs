//! The list of side tables, and telling them what becomes of entities.

use std::any::{Any, type_name};

use undangle_storage::{Entity, Error, ErrorKind, HeldPanic, Result};

use super::World;
use crate::scope::Scope;
use crate::side_table::{Despawning, Marks, SideTable, TableBit};

/// # Side tables
impl World {
    /// Returns a side table that [`add_state`](Self::add_state) has added.
    /// [`add_state`](Self::add_state) has an example.
    pub fn side_table<T: SideTable>(&self) -> Result<&T> {
        let mut tables = self.side_tables.iter().map(|table| &**table as &dyn Any);
        tables.find_map(|table| table.downcast_ref()).ok_or_else(missing::<T>)
    }

    /// Returns a side table, to write about `entity` in. It fails for one that is dead, or has not
    /// been spawned yet.
    ///
    /// A table is told only of the deaths of the entities that have been named here. So call this for
    /// each entity that the table is to know, such as both ends of an edge.
    /// [`add_state`](Self::add_state) has an example.
    pub fn side_table_mut<T: SideTable>(&mut self, entity: Entity) -> Result<&mut T> {
        let position = self.side_table_position::<T>().ok_or_else(missing::<T>)?;
        if !self.storage.exists(entity) {
            return Err(self.lookup().explain_absence(entity));
        }
        self.marks.set(entity, TableBit::of_added(position));
        Ok(self.side_table_at(position))
    }

    fn side_table_position<T: SideTable>(&self) -> Option<usize> {
        self.side_tables.iter().position(|table| (&**table as &dyn Any).is::<T>())
    }

    /// A side table with its mark. An empty one is added if there is none of that type.
    pub(crate) fn side_table_entry<T: SideTable + Default>(&mut self) -> (&mut T, TableBit) {
        let position = self.side_table_position::<T>().unwrap_or_else(|| {
            self.side_tables.push(Box::<T>::default());
            self.side_tables.len() - 1
        });
        (self.side_table_at(position), TableBit::of_added(position))
    }

    /// The side table at a position that has been found for its type.
    fn side_table_at<T: SideTable>(&mut self, position: usize) -> &mut T {
        let table = (&mut *self.side_tables[position] as &mut dyn Any).downcast_mut();
        table.expect("it was found by its type")
    }

    /// Every side table with its mark, in the order that a death visits them.
    #[inline]
    fn all_side_tables(&mut self) -> impl Iterator<Item = (TableBit, &mut dyn SideTable)> {
        let built_in: [(_, &mut dyn SideTable); _] = [
            (TableBit::LEVELS, &mut self.meta.levels),
            (TableBit::HOLDS, &mut self.holds),
            (TableBit::LINKS, &mut self.meta.links),
            (TableBit::CALLBACKS, &mut self.callbacks),
        ];
        let added = self.side_tables.iter_mut().enumerate();
        built_in
            .into_iter()
            .chain(added.map(|(position, table)| (TableBit::of_added(position), &mut **table)))
    }

    /// Checks that `scope` may be changed, and has its death visit the table with this mark.
    #[inline]
    pub(crate) fn mark(&mut self, scope: impl Into<Scope>, mark: TableBit) -> Result<()> {
        if let Scope::Entity(entity) = scope.into() {
            self.ensure_may_change(entity)?;
            self.marks.set(entity, mark);
        }
        Ok(())
    }

    /// Takes an entity out of each table that it is marked for, but for the one with the mark `except`.
    /// It returns the entities that are to follow it. The callbacks that end are left to be dropped.
    pub(crate) fn leave_side_tables(
        &mut self,
        entity: Entity,
        except: Option<TableBit>,
        panic: &mut HeldPanic,
    ) -> Despawning {
        let (mask, mut despawn) = (self.marks.of(entity), Despawning::default());
        for (mark, table) in self.all_side_tables() {
            if mask.has(mark) && Some(mark) != except {
                panic.catch(|| table.on_despawn(entity, &mut despawn));
            }
        }
        despawn.touched.drain(..).for_each(|other| self.change_log.touch(other));
        despawn
    }

    /// Tells the tables that an entity starts afresh, and drops the callbacks that it has owned.
    pub(crate) fn recreate_in_side_tables(&mut self, entity: Entity, panic: &mut HeldPanic) {
        let mask = self.marks.of(entity);
        for (_, table) in self.all_side_tables().filter(|(mark, _)| mask.has(*mark)) {
            panic.catch(|| table.on_recreate(entity));
        }
        self.drop_ended_callbacks(panic);
    }

    /// Empties the hierarchy and every table.
    pub(crate) fn clear_side_tables(&mut self, panic: &mut HeldPanic) {
        (self.marks, self.meta.hierarchy) = (Marks::default(), Default::default());
        self.all_side_tables().for_each(|(_, table)| _ = panic.catch(|| table.clear()));
        // A task that is discarded runs no clean-up.
        std::mem::take(&mut self.callbacks.ended)
            .into_iter()
            .for_each(|it| _ = panic.catch(|| drop(it)));
    }
}

fn missing<T>() -> Error {
    Error::new(
        ErrorKind::Missing,
        format_args!("{} has not been added to the world", type_name::<T>()),
    )
}
