//! Taking an event to scripts and into saves, if it has serde's traits.

use serde::Serialize;
use serde::de::DeserializeOwned;
use undangle_reflect::Value;
use undangle_reflect::derive_support::Probe;
use undangle_storage::{Descriptor, Error, Result};

use super::{Event, Payload};
use crate::world::World;

/// The way from an event to a plain value, and back.
pub struct Conversion<E> {
    pub(super) to_value: fn(&E) -> Result<Value>,
    pub(super) read: fn(&dyn Payload, &World) -> Result<E>,
}

impl<E: Serialize + DeserializeOwned> Conversion<E> {
    /// The conversion through serde.
    pub const BY_SERDE: Self =
        Self { to_value: |event| Value::from_serde(event), read: |data, world| data.read(world) };
}

/// `(&Probe::<E>::NEW).conversion()` is `E`'s conversion if it has serde's traits. Method lookup tries
/// this first, and reaches [`EventLacksSerde`] only by adding a reference.
pub trait EventHasSerde<E> {
    /// The conversion through serde.
    fn conversion(&self) -> Option<Conversion<E>>;
}

impl<E: Serialize + DeserializeOwned> EventHasSerde<E> for Probe<E> {
    fn conversion(&self) -> Option<Conversion<E>> {
        Some(Conversion::BY_SERDE)
    }
}

/// The other half of [`EventHasSerde`].
pub trait EventLacksSerde<E> {
    /// No conversion.
    fn conversion(&self) -> Option<Conversion<E>> {
        None
    }
}

impl<E> EventLacksSerde<E> for &Probe<E> {}

/// An event's conversion, or the error for its lack.
pub(super) fn conversion<E: Event>() -> Result<Conversion<E>> {
    E::conversion().ok_or_else(|| {
        Error::invalid(format_args!(
            "{} stays in Rust, since it lacks serde's traits: derive `Event`, `Serialize` and \
            `Deserialize` for it or, to leave it out of saves, call `mark_transient`",
            Descriptor::of::<E>()
        ))
    })
}
