//! Lua 5.4 as undangle builds it, and the part of its C API that undangle uses. It is not a stable API.
//!
//! The sources are those of `lua-src`. The files in `patches` hook the ones in `c` into them, which gives
//! tables one order, makes `table.sort` stable, and lets closures and coroutines be taken apart and built.
//! Every symbol has a prefix, so a host may link any other Lua beside this one.
//!
//! Lua's manual documents the names that begin with `lua`, and the files in `c` the others.

#![allow(unsafe_code, missing_docs, non_camel_case_types, non_snake_case)]

mod additions;
mod api;
mod math;

pub use additions::*;
pub use api::*;
