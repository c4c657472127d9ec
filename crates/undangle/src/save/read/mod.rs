//! Reading a save, in steps: its `contents` are parsed, its entities get their `handles`, it is `loaded`
//! for migrations to change, its `instances` get their epochs, and `staging` builds every value.

mod contents;
mod format1;
mod handles;
mod instances;
mod loaded;
#[cfg(feature = "levels")]
mod maps;
mod staging;

pub(super) use contents::{Absent, Contents};
pub(super) use handles::Plan;
pub(super) use loaded::{Column, Loaded};
