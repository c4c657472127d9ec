//! Keeping a value that is only `Send` in a world that is `Sync`.

use std::sync::{Mutex, PoisonError};

/// A place for a system or a closure, which is taken out while it runs. It is run only
/// through `&mut`, so its mutex is locked only to look at it.
pub(crate) struct Exclusive<T>(Mutex<Option<T>>);

impl<T> Exclusive<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(Some(value)))
    }

    /// Looks at the value, unless it has been taken out.
    pub(crate) fn look<R>(&self, look: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(look)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut Option<T> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Default for Exclusive<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}
