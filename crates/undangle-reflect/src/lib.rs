//! Reading and writing Rust values without knowing their types: the [`Reflect`] trait, the one dynamic
//! [`Value`], the bridge between that and serde, and the bytes that saves have values in.
//!
//! Nothing here knows what a world is. Use it through `undangle::reflect`; whatever that does not
//! export is not a stable API.
#![forbid(unsafe_code)]

mod access;
mod bridge;
mod codec;
#[doc(hidden)]
pub mod derive_support;
pub mod encoding;
mod given;
mod impls;
mod reflect;
mod shape;
mod types;
mod value;

pub use access::{Access, ForeignType};
pub use bridge::{Components, Reader, TypeChanges, field_changes};
pub use codec::{Codec, RowError, Rows, codec_of};
#[doc(hidden)]
pub use reflect::content_of as __content_of;
pub use reflect::{Described, Kind, Reflect, Schema, View};
pub use shape::{Enum, Fields};
pub use types::{ReflectedType, derived_types};
#[doc(hidden)]
pub use undangle_storage::Result as __Result;
pub use value::{MAX_DEPTH, Number, Value, deeper};
