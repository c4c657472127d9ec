//! Where undangle's components live: slots, columns, archetypes, sparse sets, and the loops over them.
//!
//! All of the core's `unsafe` is here, and no safe call can misuse it: a call that would break an
//! invariant fails or panics first. It runs no code of a user's but `Drop`, `Clone` and the bodies of
//! loops. The handles and the error type are here too, since every other crate needs them.
//!
//! Use it through the `undangle` crate. Whatever that does not export is not a stable API.
#![allow(unsafe_code)]

mod columns;
mod descriptor;
mod entity;
mod erased;
mod error;
mod query;
mod reference;
mod site;
mod slots;
mod storage;
#[cfg(feature = "serde")]
pub mod tickets;
mod type_map;
mod uid;
mod unwind;
mod util;

pub use columns::{ChangeMark, Roster, Store};
pub use descriptor::{Component, ComponentId, Descriptor, Destructor, Key, short_type_name};
pub use entity::{Entity, EntityMap, EntitySet, are_apart, borrowed_entries, borrowed_members};
pub use erased::{CloneForeign, Cloner, Owned, ValueMut, ValueRef, Values};
pub use error::{Error, ErrorKind, Result, nearest_name, or_panic};
pub use query::{
    Added, Changed, ClaimGroup, Claims, EntityOrRef, Filter, Has, Lease, Mut, Named, Or, Overlap,
    QueryIter, RawRun, ReadOnly, Refusal, Run, Selection, Slices, TermField, TermStruct, Terms,
    TypeFilter, Unlent, With, Without, among, first_repeat, needed_types,
};
pub use reference::{AnyRef, GONE, Ref};
pub use site::Site;
pub use slots::{Abandoned, Absence, ArchetypeId, Reserver, Slots, Spawned};
pub use storage::{
    Bundle, Directory, Image, Joined, Loose, NewColumn, Part, Parts, Row, Storage, WorldId,
    into_values,
};
pub use type_map::TypeMap;
pub use uid::{Lineage, Uid};
pub use unwind::{HeldPanic, finally};
pub use util::{SmallClosure, grow_to, rarely, small_closure};
