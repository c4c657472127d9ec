//! The limit on the scripts' memory.
//!
//! A script that allocates past the limit gets Lua's own error, and may not add to the world. It
//! must still be able to free memory, so calls, loops and handles may draw on a reserve beyond the
//! limit.
//!
//! Rust code is never refused, since that error would jump over its frames; when it passes the
//! reserve, the hook raises the error at the script's next instruction instead. Any one native
//! function allocates in proportion to its arguments, so the overshoot is bounded.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use mlua::ffi;
use undangle::dynamic::Site;
use undangle::{Error, ErrorKind, Result, World};

use super::context::Context;
use super::{Stack, layout};

/// The largest block that a script is given from the reserve: enough for a few calls' stack.
const SMALL_BLOCK: usize = 8 << 10;

/// `LUA_TPROTO`, a kind of object that the C API has no name for.
const COMPILED_FUNCTION: usize = 10;

pub(super) struct Memory {
    used: Cell<usize>,
    limit: usize,
    #[cfg(feature = "_testing")]
    pub(super) famine: super::famine::Famine,
    /// Lua's own error calls no handler, so its line is noted when the block is refused.
    refused_at: Cell<Option<Site>>,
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
        Self {
            used: used.into(),
            limit: limit.unwrap_or(usize::MAX),
            #[cfg(feature = "_testing")]
            famine: Default::default(),
            refused_at: Cell::new(None),
            inner: (allocate, data),
        }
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

    #[inline(always)]
    fn limit(&self) -> usize {
        #[cfg(feature = "_testing")]
        if self.famine.is_on() {
            return 0;
        }
        self.limit
    }

    /// The limit and the reserve.
    fn ceiling(&self) -> usize {
        self.limit().saturating_add(self.limit() / 4)
    }

    /// For Lua's own error.
    #[cold]
    pub(super) fn refusal(&self) -> Error {
        self.refused_at.take().into_iter().fold(self.exhausted(), Error::context)
    }

    #[cold]
    fn exhausted(&self) -> Error {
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
        if world.nominal_size() < memory.limit() {
            return self.enforce_memory_limit();
        }
        Err(memory.exhausted().context("the world has too many entities, names, links or timers"))
    }

    /// For a native function that makes more than its arguments have paid for.
    #[inline]
    pub(crate) fn enforce_memory_limit(&self) -> Result<()> {
        let memory = &self.context.memory;
        if memory.used.get() > memory.limit() {
            self.collect_down_to(memory.limit())
        } else {
            Ok(())
        }
    }

    pub(super) fn enforce_memory_ceiling(&self) -> Result<()> {
        let memory = &self.context.memory;
        if memory.used.get() > memory.ceiling() {
            self.collect_down_to(memory.ceiling())
        } else {
            Ok(())
        }
    }

    #[cold]
    fn collect_down_to(&self, most: usize) -> Result<()> {
        // SAFETY: a collection runs no script code, and does not raise.
        unsafe { ffi::lua_gc(self.state, ffi::LUA_GCCOLLECT) };
        let memory = &self.context.memory;
        if memory.used.get() > most { Err(memory.exhausted()) } else { Ok(()) }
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
    #[cfg(feature = "_testing")]
    memory.famine.count(new_size > freed);
    let used = memory.used.get().saturating_sub(freed).saturating_add(new_size);
    if used > memory.limit() && new_size > freed {
        let is_object = block.is_null() && old_size != 0;
        let fits_reserve = !is_object && new_size <= SMALL_BLOCK && used <= memory.ceiling();
        if context.world.get().is_some() && !fits_reserve {
            // SAFETY: the VM is locked, and this is its allocator.
            unsafe { note_refusal(context, block) };
            return ptr::null_mut();
        }
        if used > memory.ceiling() {
            context.interrupt.arm();
        }
    }
    // SAFETY: the arguments are Lua's own.
    let result = unsafe { (memory.inner.0)(memory.inner.1, block, old_size, new_size) };
    if !result.is_null() || new_size == 0 {
        memory.used.set(used);
    }
    result
}

/// # Safety
/// Lua has called its allocator for `block`.
#[cold]
unsafe fn note_refusal(context: &Context, block: *mut c_void) {
    let thread = context.interrupt.running();
    // SAFETY: the running thread is alive, and its frames are only read. They are whole at every
    // allocation but that of its own stack, during which they hold offsets for pointers.
    let site = unsafe {
        let is_whole = layout::stack_block(thread) != block;
        is_whole.then(|| Stack::new(thread, 0, 0).script_site())
    };
    context.memory.refused_at.set(site.flatten());
}
