//! The part of a system that is saved.

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;
use undangle_reflect::Value;
use undangle_reflect::encoding::as_saved;
use undangle_storage::Result;

/// What a [`System`](crate::System) keeps that is part of the game's state. Every serde type is one.
///
/// ```
/// # use undangle::{prelude::*, Result, SystemState};
/// struct Waves { sent: u32 }
///
/// impl System for Waves {
///     fn run(&mut self, _: &mut World) -> Result<()> {
///         self.sent += 1;
///         Ok(())
///     }
///
///     fn state(&mut self) -> Option<&mut dyn SystemState> {
///         Some(&mut self.sent)
///     }
/// }
///
/// let mut world = World::new();
/// world.add_system("waves", Waves { sent: 0 });
/// world.step(1.0)?;
/// let save = world.save()?;
/// world.step(1.0)?;
/// world.restore(&save)?;
/// assert_eq!(world.system_mut::<Waves>()?.sent, 1);
/// # Ok::<(), undangle::Error>(())
/// ```
pub trait SystemState {
    /// Copies it, for a save or a snapshot.
    fn to_saved(&self) -> Result<Value>;

    /// Reads such a copy, and changes nothing.
    fn read_saved(&self, saved: &Value) -> Result<Box<dyn Any>>;

    /// Becomes what has been read.
    fn replace(&mut self, read: Box<dyn Any>);
}

impl<T: Serialize + DeserializeOwned + 'static> SystemState for T {
    fn to_saved(&self) -> Result<Value> {
        as_saved(self)
    }

    fn read_saved(&self, saved: &Value) -> Result<Box<dyn Any>> {
        Ok(Box::new(undangle_reflect::Reader::default().read::<T>(saved)?))
    }

    fn replace(&mut self, read: Box<dyn Any>) {
        if let Ok(read) = read.downcast() {
            *self = *read;
        }
    }
}
