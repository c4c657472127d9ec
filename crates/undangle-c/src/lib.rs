//! The C API of undangle. `include/undangle.h` is generated from this crate, and begins with the rules
//! that its callers keep. The C++ and C# bindings are built on it.
//!
//! Only C can make the structs here that hold pointers, since their fields are private. So those rules
//! are their invariants, and what is done with them needs no further promise.
#![allow(unsafe_code)]

mod api;
mod arguments;
mod callback;
mod handles;
mod host;
mod lent;
mod status;
mod types;
