//! The game without its window, through the same systems and scripts.

mod autopilot;
mod command;
mod editing;
mod input;
mod lifetimes;
mod session;
