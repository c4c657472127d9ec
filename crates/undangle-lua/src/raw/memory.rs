//! The limit on the scripts' memory.
//!
//! A script that allocates past the limit gets Lua's own error. Rust code is never refused, since
//! that error would jump over its frames; when it passes the limit, the hook raises the error at
//! the script's next instruction instead. Any one native function allocates in proportion to its
//! arguments, so the overshoot is bounded.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use mlua::ffi;
use undangle::{Error, ErrorKind, Result, World};

use super::Stack;
use super::context::Context;

/// `LUA_TPROTO`, a kind of object that the C API has no name for.
const COMPILED_FUNCTION: usize = 10;

pub(super) struct Memory {
    used: Cell<usize>,
    limit: usize,
    /// mlua's allocator and its state, which do the allocating.
    inner: (ffi::lua_Alloc, *mut c_void),
}

impl Memory {
    /// # Safety
    /// `main` is an open state.
    pub(super) unsafe fn new(main: *mut ffi::lua_State, limit: Option<usize>) -> Self {
        let mut data = ptr::null_mut();
        // SAFETY: these calls only read the state.
        let (allocate, kibibytes, bytes) = unsafe {
            let allocate = ffi::lua_getallocf(main, &mut data);
            (allocate, ffi::lua_gc(main, ffi::LUA_GCCOUNT), ffi::lua_gc(main, ffi::LUA_GCCOUNTB))
        };
        let used = kibibytes as usize * 1024 + bytes as usize;
        Self { used: used.into(), limit: limit.unwrap_or(usize::MAX), inner: (allocate, data) }
    }

    /// # Safety
    /// `main` is the state that the context was made for, and the context stays where it is until
    /// [`uninstall`](Self::uninstall).
    pub(super) unsafe fn install(context: &Context, main: *mut ffi::lua_State) {
        // SAFETY: the new allocator passes every block on to the old one.
        unsafe { ffi::lua_setallocf(main, allocate, ptr::from_ref(context).cast_mut().cast()) }
    }

    /// mlua frees its allocator's state only if it finds its own allocator in place.
    ///
    /// # Safety
    /// `main` is the state given to [`install`](Self::install).
    pub(super) unsafe fn uninstall(&self, main: *mut ffi::lua_State) {
        // SAFETY: the old allocator made every block.
        unsafe { ffi::lua_setallocf(main, self.inner.0, self.inner.1) }
    }

    #[cold]
    pub(super) fn exhausted(&self) -> Error {
        let mebibytes = self.limit as f64 / f64::from(1 << 20);
        let reason = format_args!("not enough memory: scripts may use {mebibytes} MiB");
        Error::new(ErrorKind::Limit, reason)
    }
}

impl Stack<'_> {
    /// The bytes on the Lua heap, garbage included.
    pub(crate) fn memory_used(&self) -> usize {
        self.context.memory.used.get()
    }

    /// For a native function that adds to the world, which is not on the Lua heap.
    #[inline]
    pub(crate) fn ensure_room_in(&self, world: &World) -> Result<()> {
        let memory = &self.context.memory;
        if world.nominal_size() < memory.limit {
            return Ok(());
        }
        Err(memory.exhausted().context("the world has too many entities, timers and listeners"))
    }

    /// For a native function that makes more than its arguments have paid for.
    pub(crate) fn enforce_memory_limit(&mut self) -> Result<()> {
        let memory = &self.context.memory;
        if memory.used.get() > memory.limit {
            // SAFETY: a collection runs no script code, and does not raise.
            unsafe { ffi::lua_gc(self.state, ffi::LUA_GCCOLLECT) };
        }
        if memory.used.get() > memory.limit { Err(memory.exhausted()) } else { Ok(()) }
    }
}

/// # Safety
/// Lua calls it as its allocator, with the context that `install` gave.
unsafe extern "C" fn allocate(
    context: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: the caller's promise.
    let context = unsafe { &*context.cast::<Context>() };
    let memory = &context.memory;
    // For a new block, `old_size` says what kind of object it is.
    let freed = if block.is_null() { 0 } else { old_size };
    if block.is_null() && old_size == COMPILED_FUNCTION {
        context.sites.forget_addresses();
    }
    let used = memory.used.get().saturating_sub(freed).saturating_add(new_size);
    if used > memory.limit && new_size > freed {
        if context.world.get().is_some() {
            return ptr::null_mut();
        }
        context.interrupt.arm();
    }
    // SAFETY: the arguments are Lua's own.
    let result = unsafe { (memory.inner.0)(memory.inner.1, block, old_size, new_size) };
    if !result.is_null() || new_size == 0 {
        memory.used.set(used);
    }
    result
}
