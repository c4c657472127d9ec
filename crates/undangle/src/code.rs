//! Telling a game's code from its state.
//!
//! Rust's systems, handlers, hooks and migrations are code. So are the closures that the world is
//! given as timers, listeners and tasks while code is being loaded. Code is not saved, and stays
//! through a restore.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

/// Names one version of a body of code, such as a game's scripts; see
/// [`World::with_code`](crate::World::with_code).
/// [`World::reload_code`](crate::World::reload_code) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code(NonZeroU32);

impl Code {
    /// What the program defines by itself, which no reload replaces.
    pub(crate) const HOST: Self = Self(NonZeroU32::MIN);
    /// What stands in as the code of transient callbacks, which no restore or reload ends.
    pub(crate) const TRANSIENT: Self = Self(NonZeroU32::MAX);

    /// A name that no other code has. It is even, as none of the host's is.
    pub fn unique() -> Self {
        static MADE: AtomicU32 = AtomicU32::new(1);
        Self(NonZeroU32::MIN.saturating_add(MADE.fetch_add(2, Ordering::Relaxed)))
    }

    /// The same for a part of the host's code that can be taken back alone, as a system's `init` can.
    pub(crate) fn unique_of_host() -> Self {
        Self(Self::unique().0.saturating_add(1))
    }

    /// Whether it is the host's, or a part of that.
    pub(crate) fn is_hosts(self) -> bool {
        self.0.get() % 2 == 1
    }
}
