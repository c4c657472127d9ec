//! What a VM shares with its watchdog.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

/// Which call from the host is in progress, and whether it is overdue.
pub(crate) struct Alarm {
    /// How many calls have begun and ended: odd during one, which it names.
    boundaries: AtomicU64,
    /// The call that has last been found overdue.
    overdue: AtomicU64,
    /// Whether the script is waiting for its output to be taken.
    pub(crate) is_printing: AtomicBool,
}

impl Alarm {
    pub(super) fn new() -> Self {
        Self { boundaries: 0.into(), overdue: u64::MAX.into(), is_printing: false.into() }
    }

    /// Notes that a call begins or ends. Only the thread that has the VM locked does that.
    #[inline]
    pub(crate) fn pass_call_boundary(&self) {
        self.boundaries.store(self.boundaries.load(Relaxed) + 1, Release);
    }

    pub(super) fn call_in_progress(&self) -> Option<u64> {
        Some(self.boundaries.load(Acquire)).filter(|count| count % 2 == 1)
    }

    pub(super) fn mark_overdue(&self, call: u64) {
        self.overdue.store(call, SeqCst);
    }

    #[inline]
    pub(super) fn is_overdue(&self) -> bool {
        self.overdue.load(SeqCst) == self.boundaries.load(Relaxed)
    }

    pub(super) fn is_printing(&self) -> bool {
        self.is_printing.load(Relaxed)
    }
}
