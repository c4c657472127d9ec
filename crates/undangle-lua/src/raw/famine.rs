//! Taking all memory away at a chosen allocation, for this project's tests.

use std::cell::Cell;
use std::ops::Range;

use crate::Scripts;

#[derive(Default)]
pub(super) struct Famine {
    allocations: Cell<u64>,
    /// The first allocation to fail, and the first to succeed again.
    span: Cell<(u64, u64)>,
}

impl Famine {
    pub(super) fn count(&self, is_allocation: bool) {
        self.allocations.update(|count| count + u64::from(is_allocation));
    }

    pub(super) fn is_on(&self) -> bool {
        let (start, end) = self.span.get();
        (start..end).contains(&self.allocations.get())
    }
}

#[doc(hidden)]
impl Scripts {
    /// Has the memory limit be 0 during these of the coming allocations, which count from 1. Returns how
    /// many there have been since the last call.
    pub fn fail_allocations(&self, failing: Range<u64>) -> u64 {
        self.vm.access(|stack| {
            let famine = &stack.context.memory.famine;
            famine.span.set((failing.start, failing.end));
            famine.allocations.take()
        })
    }
}
