//! The data that comes with an event or a timer.

use std::any::Any;

use super::Script;

#[cfg(feature = "reflect")]
use {
    crate::world::World,
    serde::de::DeserializeOwned,
    undangle_reflect::{Components, Reflect, Value},
    undangle_storage::{AnyRef, Error, Result},
};

/// Data in whichever form its sender had it. A receiver that knows that form takes it as it is;
/// any other converts it, so Rust to Rust and script to script cost no copy.
pub trait Payload: Any + Send + Sync {
    /// A copy that any receiver can read.
    #[cfg(feature = "reflect")]
    fn to_value(&self, _world: &World) -> Result<Value> {
        Err(Error::invalid("this data cannot be converted"))
    }

    /// Itself, if it is something to run.
    fn as_script(&self) -> Option<&dyn Script> {
        None
    }
}

/// What a callback without data is given.
#[cfg(feature = "reflect")]
pub(crate) const NO_DATA: &dyn Payload = &Value::Nil;
#[cfg(not(feature = "reflect"))]
pub(crate) const NO_DATA: &dyn Payload = &();

/// No data.
impl Payload for () {
    #[cfg(feature = "reflect")]
    fn to_value(&self, _: &World) -> Result<Value> {
        Ok(Value::Nil)
    }
}

#[cfg(feature = "reflect")]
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
    #[cfg(feature = "reflect")]
    pub fn read<T: DeserializeOwned>(&self, world: &World) -> Result<T> {
        match self.to_value(world)? {
            Value::Nil => Value::Nil
                .into_serde()
                .or_else(|error| Value::List(Vec::new()).into_serde().or(Err(error))),
            value => value.read(world),
        }
    }

    /// Whether it is no data at all, which need not be kept.
    #[inline]
    pub(super) fn is_nil(&self) -> bool {
        #[cfg(feature = "reflect")]
        if matches!(self.downcast_ref(), Some(Value::Nil)) {
            return true;
        }
        self.downcast_ref::<()>().is_some()
    }
}

#[cfg(feature = "reflect")]
impl Components for World {
    #[inline]
    fn component(&self, reference: AnyRef) -> Result<&dyn Reflect> {
        let found = self.storage.resolve_any(reference);
        let (id, value) = found.ok_or_else(|| self.lookup().explain_stale(reference))?;
        let reflected = self.meta.registry.reflected(id).and_then(|ty| ty.access.reflect(value));
        reflected.ok_or_else(|| self.lookup().not_reflected(id))
    }
}
