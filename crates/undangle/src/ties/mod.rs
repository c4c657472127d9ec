//! The ties between entities: parents and children, links, and holds. They cost nothing until used.

mod graph;
mod hierarchy;
mod holds;
mod link_data;
mod links;

pub(crate) use graph::Graph;
pub(crate) use hierarchy::Hierarchy;
pub(crate) use holds::Holds;
pub use holds::Strong;
pub(crate) use links::{LinkFilter, Links};
pub use links::{OnTargetDeath, Relation};
