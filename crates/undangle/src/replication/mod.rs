//! What replication needs of a world: on a server, hearing what has changed; on a client, entities
//! that stand for another world's. `undangle-net` is built on these, and on
//! [`World::export_component`](crate::World::export_component).

mod journal;
mod replicas;

pub(crate) use journal::Log;
pub use journal::{Journal, Touched};
