//! The data that comes with an event or a timer.

use std::any::Any;

use super::Script;

#[cfg(feature = "reflect")]
use {
    crate::world::World,
    serde::de::DeserializeOwned,
    std::any::TypeId,
    undangle_reflect::{Components, Reader, Reflect, TypeChanges, Value},
    undangle_storage::{AnyRef, Error, Result},
};

/// Data in whichever form its sender had it. A receiver that knows that form takes it as it is;
/// any other converts it, so Rust to Rust and script to script cost no copy.
#[diagnostic::on_unimplemented(
    note = "give a timer's data as `Value::from_serde(&data)?`, or `()` for none"
)]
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

/// The host's data as a save has had it. The type that it is read as may have changed since.
#[cfg(feature = "reflect")]
pub(crate) struct RestoredData(pub(crate) Value);

#[cfg(feature = "reflect")]
impl Payload for RestoredData {
    fn to_value(&self, _: &World) -> Result<Value> {
        Ok(self.0.clone())
    }
}

#[cfg(feature = "reflect")]
impl RestoredData {
    /// Reads it as a saved component is read, whose type may have gained or lost fields.
    fn read_changed<T: DeserializeOwned>(&self) -> Result<T> {
        let changes = TypeChanges::filling_from(&|_| None, ["", ""]);
        Reader::of_save(&[], &changes).read(&self.0)
    }
}

impl dyn Payload {
    /// The data as its sender had it, if that is a `P`.
    pub fn downcast_ref<P: Payload>(&self) -> Option<&P> {
        let data: &dyn Any = self;
        #[cfg(feature = "reflect")]
        if TypeId::of::<P>() == TypeId::of::<Value>()
            && let Some(RestoredData(value)) = data.downcast_ref()
        {
            return (value as &dyn Any).downcast_ref();
        }
        data.downcast_ref()
    }

    /// A copy as a serde type. No data counts as an empty table, for a type that takes one.
    #[cfg(feature = "reflect")]
    pub fn read<T: DeserializeOwned>(&self, world: &World) -> Result<T> {
        match self.to_value(world)? {
            Value::Nil => Value::Nil
                .into_serde()
                .or_else(|error| Value::List(Vec::new()).into_serde().or(Err(error))),
            value => value.read(world).or_else(|error| match self.downcast_ref() {
                Some(restored) => RestoredData::read_changed(restored),
                None => Err(error),
            }),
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
