//! Telling a game's code from its state.
//!
//! Systems, handlers, hooks and migrations are code. So are the timers, listeners and tasks that
//! the world is given while code is being loaded. Code is not saved, and stays through a restore.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

/// Names one version of a body of code, such as a game's scripts; see [`World::with_code`](crate::World::with_code).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code(NonZeroU32);

impl Code {
    /// What the program defines by itself, which no reload replaces.
    pub(crate) const HOST: Self = Self(NonZeroU32::MIN);
    /// What stands in as the code of transient callbacks, which no restore or reload ends.
    pub(crate) const TRANSIENT: Self = Self(NonZeroU32::MAX);

    /// A name that no other code has.
    pub fn unique() -> Self {
        static MADE: AtomicU32 = AtomicU32::new(1);
        Self(NonZeroU32::MIN.saturating_add(MADE.fetch_add(1, Ordering::Relaxed)))
    }
}
