//! Levels: named groups of entities that are unloaded and loaded together.
//!
//! An unloaded entity is *shelved*: its values leave the archetypes, so that no query pays for them, and
//! its slot is kept. Its ties and its callbacks are in tables by slot, and so stay as they are.

mod blueprint;
mod events;
mod loading;
mod membership;
mod reset;

pub use blueprint::Blueprint;
pub use events::{LevelLoaded, LevelUnloading};
