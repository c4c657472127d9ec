//! How much memory the scripts use, and may use.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use mlua::ffi;
use undangle_storage::{Error, ErrorKind, Site};

pub(crate) struct Memory {
    pub(crate) used: Cell<usize>,
    limit: usize,
    #[cfg(feature = "_testing")]
    pub(crate) failing: super::failing::FailingAllocations,
    /// Lua's own error calls no handler, so its line is noted when the block is refused.
    pub(crate) refused_at: Cell<Option<Site>>,
    /// mlua's allocator and its state, which do the allocating.
    pub(crate) inner: (ffi::lua_Alloc, *mut c_void),
}

impl Memory {
    /// # Safety
    /// `main` is an open state.
    pub(crate) unsafe fn new(main: *mut ffi::lua_State, limit: Option<usize>) -> Self {
        let mut data = ptr::null_mut();
        // SAFETY: these calls only read the state.
        let (allocate, kibibytes, bytes) = unsafe {
            let allocate = ffi::lua_getallocf(main, &mut data);
            (allocate, ffi::lua_gc(main, ffi::LUA_GCCOUNT), ffi::lua_gc(main, ffi::LUA_GCCOUNTB))
        };
        let used = kibibytes as usize * 1024 + bytes as usize;
        Self {
            used: used.into(),
            limit: limit.unwrap_or(usize::MAX),
            #[cfg(feature = "_testing")]
            failing: Default::default(),
            refused_at: Cell::new(None),
            inner: (allocate, data),
        }
    }

    /// mlua frees its allocator's state only if it finds its own allocator in place.
    ///
    /// # Safety
    /// `main` is the state that this was made for.
    pub(crate) unsafe fn uninstall(&self, main: *mut ffi::lua_State) {
        // SAFETY: the old allocator made every block.
        unsafe { ffi::lua_setallocf(main, self.inner.0, self.inner.1) }
    }

    #[inline(always)]
    pub(crate) fn limit(&self) -> usize {
        #[cfg(feature = "_testing")]
        if self.failing.is_failing() {
            return 0;
        }
        self.limit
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
        let mebibytes = self.limit as f64 / f64::from(1 << 20);
        let reason = format_args!("not enough memory: scripts may use {mebibytes} MiB");
        Error::new(ErrorKind::Limit, reason)
    }
}
