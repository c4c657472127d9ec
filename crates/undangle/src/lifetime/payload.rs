//! The data that comes with an event or a timer.

use std::any::Any;

use serde::de::DeserializeOwned;

use crate::reflect::Value;
use crate::{Result, World};

/// Data in whichever form its sender had it. A receiver that knows that form takes it as it is;
/// any other converts it, so Rust to Rust and script to script cost no copy.
pub trait Payload: Any + Send + Sync {
    /// A copy that any receiver can read.
    fn to_value(&self, world: &World) -> Result<Value>;
}

impl Payload for Value {
    fn to_value(&self, _: &World) -> Result<Value> {
        Ok(self.clone())
    }
}

impl dyn Payload {
    /// The data as its sender had it, if that is a `P`.
    pub fn downcast_ref<P: Payload>(&self) -> Option<&P> {
        (self as &dyn Any).downcast_ref()
    }

    /// A copy as a serde type. No data counts as an empty table, for a type that takes one.
    pub fn read<T: DeserializeOwned>(&self, world: &World) -> Result<T> {
        match self.to_value(world)? {
            Value::Nil => Value::Nil
                .into_serde()
                .or_else(|error| Value::List(Vec::new()).into_serde().or(Err(error))),
            value => value.read(world),
        }
    }
}
