//! The whole-state checker for storage.

use super::Storage;
use crate::slots::Location;

impl Storage {
    /// Panics if any invariant of slots, tables or stores is broken.
    pub fn check(&self) {
        self.slots.check();
        let mut rows = 0;
        for &archetype in self.archetype_ids() {
            let table = &self.archetypes[archetype];
            for (row, &entity) in table.entities().iter().enumerate() {
                let location = Location { archetype, row: row as u32 };
                assert_eq!(self.slots.locate(entity), Some(location), "{entity} is misplaced");
            }
            rows += table.entities().len();

            assert!(table.columns().is_sorted_by(|a, b| a.component < b.component));
            for store in &self.stores {
                let column = table.columns().iter().find(|column| column.component == store.id);
                let base = column.map(|column| column.base());
                assert_eq!(store.base_in(archetype), base, "{} has a stale base", store.info);
                assert_eq!(store.archetypes().contains(&archetype), base.is_some());
            }
        }
        assert_eq!(rows, self.slots.living(), "rows and living entities differ in number");

        assert!(self.shelved().all(|it| self.slots.is_vacant(it) && !self.slots.is_unused(it)));

        for store in &self.stores {
            assert_eq!(store.is_sparse(), self.sparse.contains(&store.id));
            let Some(set) = &store.sparse else { continue };
            set.check();
            assert!(store.archetypes().is_empty(), "{} is both sparse and dense", store.info);
            for &entity in set.entities() {
                assert!(self.slots.locate(entity).is_some(), "dead {entity} has a {}", store.info);
            }
        }
    }
}
