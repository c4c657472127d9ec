//! Levels: named groups of entities that are unloaded and loaded together.
//!
//! An unloaded entity is *shelved*: its values leave the archetypes, so that no query pays for them, and
//! its slot is kept. Its ties and its callbacks are in tables by slot, and so stay as they are.

mod blueprint;
mod editing;
mod events;
mod following;
mod loading;
mod membership;
mod origin;
mod plans;
mod reset;

pub use editing::ObjectEdits;
pub use events::{LevelLoaded, LevelUnloading};
pub use origin::Origin;
pub use plans::{Blueprint, SavedValues};
#[cfg(feature = "save")]
pub(crate) use {origin::Origins, plans::Plans};
