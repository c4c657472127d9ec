//! A thin, safe layer on Lua's C API, with guards on time and memory. All the `unsafe` of
//! `undangle-lua` is here, and nothing here knows what a world is. It is not a stable API.
//!
//! Lua raises errors with `longjmp`, which must never pass over a Rust frame. Three rules see to
//! that, and everything outside this crate relies on them:
//!
//! 1. Script code runs only inside [`Stack::call`] and its kin, which catch what it raises. They
//!    take the world mutably, so no borrow of the world is alive while a script can change it.
//! 2. No other operation can raise. Table access is raw; scripts cannot have finalizers; and the
//!    allocator refuses nothing while Rust code runs (see `memory`).
//! 3. A native function returns a `Result`. Its error is raised only after its frames, and
//!    everything they own, are gone (see `native`).
#![allow(unsafe_code)]

mod anchor;
mod call;
mod context;
mod coroutine;
mod formula;
mod function;
mod host;
mod image;
mod instruction;
mod layout;
mod listing;
mod memory;
mod native;
mod object;
mod observer;
mod sandbox;
mod shortcut;
mod sites;
mod spans;
mod stack;
mod steps;
mod stop_hook;
mod table;
mod vm;

pub use context::Anchor;
pub use coroutine::{Coroutine, Frame, LuaFrame, NewFrame, Status};
pub use formula::{BLOCK, Column, Formula};
pub use function::{Closure, Gmatch, Prototype, Variable};
pub use host::Host;
pub use image::Image;
pub use listing::{Capture, Listing, WaitPoint};
pub use native::Returns;
pub use shortcut::{Key, Ready};
pub use stack::{Stack, Type, Val};
pub use steps::Steps;
pub use table::Table;
pub use undangle_reflect::Number;
pub use vm::{Limits, Vm};

/// The chunk name of the runtime's own Lua code, whose lines are never blamed for an error.
pub const OWN_CHUNK: &str = "=[undangle]";

/// That name as messages have it.
const OWN_FILE: &str = "[undangle]";
