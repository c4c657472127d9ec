//! The bytes that saves have values in; the manual describes them under "The save format".
//!
//! serde types are written and read directly, for speed. Whatever is not exactly as its type expects is
//! read as a [`Value`] instead, and goes over the bridge.

mod decoder;
mod deserializer;
mod encoder;
mod serializer;
mod shapes;
mod wire;

pub use decoder::{Decoder, Legend};
pub use encoder::{Encoder, Numbering};
use serde::Serialize;
pub use shapes::{Shape, ensure_field_name_fits};
use undangle_storage::Result;
pub use wire::{Input, Output, damaged, unzigzag, zigzag};

use crate::value::Value;

/// Converts a serde type to the value that a save would have of it.
pub fn as_saved(value: &(impl Serialize + ?Sized)) -> Result<Value> {
    let mut encoder = Encoder::default();
    encoder.serialize(value).and_then(|()| encoder.into_value())
}
