//! Sound. What is playing is part of the game's state, and a [`Mixer`] only follows that.

mod clip;
mod mixer;
mod sound;

pub use mixer::Mixer;
pub use sound::Sound;
pub(crate) use sound::advance;
