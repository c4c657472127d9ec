//! The Hollow Keep: a turn-based strategy game on undangle.
//!
//! This library is the whole game but for its window, so tests and `--headless` play the real
//! thing. [`rules`] are Rust systems, [`control`] turns a player's input into orders, and the
//! scripts in `game/` say who fights, with what, and why.

pub mod control;
mod game;
pub mod rules;
mod scripting;

pub use game::{FOLDER, Game, Player, TICK};
