//! The steps of a loop that have been worked out ahead.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::rc::Rc;

use undangle_lua_sys as ffi;

use crate::layout::Raw;

/// What Lua's record of those steps points to.
///
/// Invariant: while that record names a closure, the values and the count are as it says, and each
/// object among the values is anchored.
pub(crate) struct Steps {
    pub(crate) record: *mut ffi::Steps,
    pub(crate) values: RefCell<Vec<Raw>>,
    pub(crate) taken: RefCell<Rc<Cell<usize>>>,
}

impl Steps {
    /// # Safety
    /// `main` is an open state, which is not used again once this has been dropped.
    pub(crate) unsafe fn new(main: *mut ffi::lua_State) -> Self {
        // SAFETY: the caller's promise.
        let record = unsafe { ffi::steps(main) };
        Self { record, values: RefCell::default(), taken: RefCell::default() }
    }

    /// Drops the steps that have not been taken, since they may no longer be right.
    #[inline(always)]
    pub(crate) fn cancel(&self) {
        // SAFETY: the record lies in the state, and the VM is locked.
        unsafe { (*self.record).closure = ptr::null() }
    }
}
