//! A thin, safe layer on Lua's C API. All of this crate's `unsafe` is here.
//!
//! Lua raises errors with `longjmp`, which must never pass over a Rust frame. Three rules see to
//! that, and everything outside this module relies on them:
//!
//! 1. Script code runs only inside [`Stack::call`] and its kin, which catch what it raises. They
//!    take `&mut World`, so no borrow of the world is alive while a script can change it.
//! 2. No other operation can raise. Table access is raw; scripts cannot have finalizers; and the
//!    allocator refuses nothing while Rust code runs (see `memory`).
//! 3. A native function returns a `Result`. Its error is raised only after its frames, and
//!    everything they own, are gone (see `native`).
#![allow(unsafe_code)]

mod anchor;
mod call;
mod context;
#[cfg(feature = "_testing")]
mod famine;
mod interrupt;
mod layout;
mod memory;
mod native;
mod object;
mod sites;
mod stack;
mod table;
mod vm;
mod watchdog;

pub(crate) use anchor::Anchor;
pub(crate) use native::Returns;
pub(crate) use stack::{Stack, Type, Val};
pub(crate) use table::Table;
pub(crate) use undangle::reflect::Number;
pub(crate) use vm::Vm;

/// The chunk name of the runtime's own Lua code, whose lines are never blamed for an error.
pub(crate) const OWN_CHUNK: &str = "[undangle]";
