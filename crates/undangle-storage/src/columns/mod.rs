//! The memory of components: a table for each archetype, sparse sets, and what each component knows.

mod archetypes;
mod changes;
mod column;
mod dirty;
mod epochs;
mod roster;
mod sparse;
mod store;
mod table;

pub(crate) use archetypes::Archetypes;
pub use changes::ChangeMark;
pub(crate) use changes::{Recent, Stamp, Stamper};
pub use roster::Roster;
pub(crate) use roster::{Meter, Node};
pub(crate) use sparse::SparseSet;
pub(crate) use store::Columns;
pub use store::Store;
pub(crate) use table::Table;
