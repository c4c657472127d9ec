//! A system's own state as a parameter.

use std::ops::{Deref, DerefMut};

use undangle_storage::Result;

use super::Fetch;
use crate::access::Declaration;
use crate::lender::Lender;
#[cfg(feature = "reflect")]
use crate::world::SystemState;

/// A system's [parameter](super::Param) that keeps a value from one run to the next. It begins as its
/// `Default`, and saves and snapshots hold it, so it needs serde's traits.
///
/// ```
/// # use undangle::prelude::*;
/// fn waves(mut sent: Local<u32>, commands: &mut Commands) {
///     *sent += 1;
///     for _ in 0..*sent {
///         commands.spawn(());
///     }
/// }
///
/// let mut world = World::new();
/// world.add_system("waves", waves);
/// world.step(1.0)?;
/// let save = world.save()?;
/// world.step(1.0)?;
/// world.restore(&save)?;
/// world.step(1.0)?;
/// assert_eq!(world.len(), 1 + 2);
/// # Ok::<(), undangle::Error>(())
/// ```
///
/// Keep what is no part of the game, such as a buffer that is used again, in a closure's capture.
#[derive(Debug)]
pub struct Local<'s, T>(&'s mut T);

impl<T> Deref for Local<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

/// Nothing is saved without the feature `reflect`.
#[cfg(not(feature = "reflect"))]
pub trait SystemState {}
#[cfg(not(feature = "reflect"))]
impl<T> SystemState for T {}

impl<T: Default + SystemState + Send + 'static> Fetch for Local<'_, T> {
    type State = T;
    type Item<'a> = Local<'a, T>;

    fn declare(_: &mut Declaration) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn fetch<'a>(value: &'a mut T, _: &mut Lender<'a>) -> Result<Local<'a, T>> {
        Ok(Local(value))
    }

    #[cfg(feature = "reflect")]
    fn list_locals<'a>(value: &'a mut T, locals: &mut Vec<&'a mut dyn SystemState>) {
        locals.push(value);
    }
}
