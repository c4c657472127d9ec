//! Scripts' share of a save, a snapshot and a reload: everything that their code can reach.
//!
//! [`export`] turns objects into numbered records, and notes how they stand to the baseline.
//! [`import`] matches those with a baseline and builds the rest aside, and [`staged`] then puts it
//! all in place. A reload is the same two steps, with the new text's baseline in between. A
//! snapshot needs no records, since its objects stay the ones that they are.

mod export;
mod import;
mod notes;
mod numbers;
pub(crate) mod reload;
mod restore;
mod serials;
mod snapshot;
mod staged;
mod unresolved;
mod viewer;

pub(super) use export::{Exporter, Goal};
pub(super) use numbers::Numbers;
pub(crate) use restore::expect;
pub(super) use restore::{get_ready, prepare};
pub(super) use snapshot::Snapshot;
pub(super) use unresolved::{Unresolved, install};
pub(super) use viewer::ScriptViewer;
