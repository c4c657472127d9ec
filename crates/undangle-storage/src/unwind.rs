//! Finishing a job although users' code panics in the middle of it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Holds back the first panic of a series of calls until the world is consistent again.
#[derive(Default)]
#[must_use = "a held panic must be resumed"]
pub struct HeldPanic(Option<Box<dyn Any + Send>>);

impl HeldPanic {
    /// Runs `work`, and returns `None` if it panicked.
    #[inline]
    pub fn catch<R>(&mut self, work: impl FnOnce() -> R) -> Option<R> {
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(result) => Some(result),
            Err(payload) => {
                self.0.get_or_insert(payload);
                None
            }
        }
    }

    /// Whether there has been a panic.
    #[inline]
    pub fn is_held(&self) -> bool {
        self.0.is_some()
    }

    /// Lets the first panic go on, if there was one.
    #[inline]
    pub fn resume(self) {
        if let Some(payload) = self.0 {
            resume_unwind(payload);
        }
    }
}

/// Runs `work` and then `clean_up`, also when `work` panics.
#[inline]
pub fn finally<S, R>(
    state: &mut S,
    work: impl FnOnce(&mut S) -> R,
    clean_up: impl FnOnce(&mut S),
) -> R {
    let outcome = catch_unwind(AssertUnwindSafe(|| work(state)));
    clean_up(state);
    outcome.unwrap_or_else(|payload| resume_unwind(payload))
}
