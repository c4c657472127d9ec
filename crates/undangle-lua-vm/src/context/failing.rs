//! Making chosen allocations fail, for this project's tests.

use std::cell::Cell;
use std::ops::Range;

/// Counts allocations, and knows which of them are to fail.
#[derive(Default)]
pub(crate) struct FailingAllocations {
    count: Cell<u64>,
    /// The first allocation to fail, and the first to succeed again.
    span: Cell<(u64, u64)>,
}

impl FailingAllocations {
    pub(crate) fn count(&self, is_allocation: bool) {
        self.count.update(|count| count + u64::from(is_allocation));
    }

    pub(crate) fn is_failing(&self) -> bool {
        let (start, end) = self.span.get();
        (start..end).contains(&self.count.get())
    }

    /// Starts counting again, and returns the count so far.
    pub(crate) fn restart(&self, failing: Range<u64>) -> u64 {
        self.span.set((failing.start, failing.end));
        self.count.take()
    }
}
