//! The bridge between a [`Value`](crate::Value) and any serde type.

mod changes;
mod deserializer;
mod filler;
mod fitting;
pub(crate) mod ordering;
mod serializer;
mod value;

pub use changes::{TypeChanges, field_changes};
pub use deserializer::{Components, Reader};
pub(crate) use deserializer::{Deserializer, visit_integer};
