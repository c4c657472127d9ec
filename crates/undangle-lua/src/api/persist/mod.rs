//! Scripts' share of a save: `storage`, their components, and the data of their callbacks.

mod exporter;
mod import;
mod restore;
mod values;

pub(super) use exporter::Exporter;
pub(super) use import::Import;
pub(super) use restore::prepare;
pub(super) use values::{TableIds, install};
