//! Recording a game, and playing it again: a save, and the input of each tick after it.

mod file;
mod tape;

pub use file::Recording;
pub(crate) use tape::{Place, Tape};
