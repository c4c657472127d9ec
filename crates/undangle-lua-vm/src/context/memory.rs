//! How much memory the scripts use, and may use.

use std::cell::Cell;

use undangle_lua_sys as ffi;
use undangle_storage::{Error, ErrorKind, Site};

pub(crate) struct Memory {
    pub(crate) used: Cell<usize>,
    pub(crate) stated_limit: usize,
    #[cfg(feature = "_testing")]
    pub(crate) failing: super::failing::FailingAllocations,
    /// Lua's own error calls no handler, so its line is noted when the block is refused.
    pub(crate) refused_at: Cell<Option<Site>>,
}

impl Memory {
    /// # Safety
    /// `main` is an open state.
    pub(crate) unsafe fn new(main: *mut ffi::lua_State, limit: Option<usize>) -> Self {
        // SAFETY: these calls only read the state.
        let (kibibytes, bytes) =
            unsafe { (ffi::lua_gc(main, ffi::LUA_GCCOUNT), ffi::lua_gc(main, ffi::LUA_GCCOUNTB)) };
        Self {
            used: Cell::new(kibibytes as usize * 1024 + bytes as usize),
            stated_limit: limit.unwrap_or(usize::MAX),
            #[cfg(feature = "_testing")]
            failing: Default::default(),
            refused_at: Cell::new(None),
        }
    }

    #[inline(always)]
    pub(crate) fn limit(&self) -> usize {
        #[cfg(feature = "_testing")]
        if self.failing.is_failing() {
            return 0;
        }
        self.stated_limit
    }

    /// The limit and the reserve.
    pub(crate) fn ceiling(&self) -> usize {
        self.limit().saturating_add(self.limit() / 4)
    }

    /// For Lua's own error.
    #[cold]
    pub(crate) fn refusal(&self) -> Error {
        self.refused_at.take().into_iter().fold(self.exhausted(), Error::context)
    }

    #[cold]
    pub(crate) fn exhausted(&self) -> Error {
        let mebibytes = self.stated_limit as f64 / f64::from(1 << 20);
        let reason = format_args!("not enough memory: scripts may use {mebibytes} MiB");
        Error::new(ErrorKind::Limit, reason)
    }
}
