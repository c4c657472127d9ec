//! The limit on the scripts' memory.
//!
//! A script that allocates past the limit gets Lua's own error, and may not add to the world. It
//! must still be able to free memory, so calls, loops and handles may draw on a reserve beyond the
//! limit.
//!
//! Rust code is never refused, since that error would jump over its frames; when it passes the
//! reserve, the hook raises the error at the script's next instruction instead. Any one native
//! function allocates in proportion to its arguments, so the overshoot is bounded.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ptr;

use undangle_lua_sys as ffi;
use undangle_storage::Result;

use crate::context::Context;
use crate::host::Host;
use crate::{Stack, layout};

/// The largest block that a script is given from the reserve: enough for a few calls' stack.
const SMALL_BLOCK: usize = 8 << 10;

/// What Lua needs of every block.
const ALIGNMENT: usize = 2 * size_of::<usize>();

impl<H: Host> Stack<'_, H> {
    /// The bytes on the Lua heap, garbage included.
    pub fn memory_used(&self) -> usize {
        self.context.memory.used.get()
    }

    /// Has the memory limit be 0 during these of the coming allocations, which count from 1. Returns
    /// how many there have been since the last call.
    #[cfg(feature = "_testing")]
    pub fn fail_allocations(&self, failing: std::ops::Range<u64>) -> u64 {
        self.context.memory.failing.restart(failing)
    }

    /// Fails if the world or the heap is at the limit.
    /// For a native function that adds to the world, which is not on the Lua heap.
    #[inline]
    pub fn ensure_room_in(&self, world: &H::World) -> Result<()> {
        let memory = &self.context.memory;
        if H::nominal_size(world) < memory.limit() {
            return self.enforce_memory_limit();
        }
        Err(memory.exhausted().context("the world has too many entities, names, links or timers"))
    }

    /// Fails if the heap is past the limit.
    /// For a native function that makes more than its arguments have paid for.
    #[inline]
    pub fn enforce_memory_limit(&self) -> Result<()> {
        let memory = &self.context.memory;
        if memory.used.get() > memory.limit() {
            self.collect_down_to(memory.limit())
        } else {
            Ok(())
        }
    }

    /// Fails if something that Lua objects keep alive outside the heap is past the limit, even once the
    /// garbage has been collected. `bytes` measures that.
    #[inline]
    pub fn enforce_limit_on(&self, bytes: impl Fn() -> usize) -> Result<()> {
        let memory = &self.context.memory;
        let is_past = || bytes() > memory.stated_limit;
        if is_past() {
            self.collect_down_to(usize::MAX)?;
        }
        if is_past() { Err(memory.exhausted()) } else { Ok(()) }
    }

    pub(crate) fn enforce_memory_ceiling(&self) -> Result<()> {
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

/// Has Lua allocate through [`allocate`].
///
/// # Safety
/// `main` is the state that the context was made for, and the context stays where it is until
/// that is closed.
pub(crate) unsafe fn install<H: Host>(context: &Context<H>, main: *mut ffi::lua_State) {
    // SAFETY: the new allocator passes every block on to `reallocate`, which has made the earlier ones.
    unsafe { ffi::lua_setallocf(main, allocate::<H>, ptr::from_ref(context).cast_mut().cast()) }
}

/// # Safety
/// Lua calls it as its allocator, with the context that `install` gave.
unsafe extern "C" fn allocate<H: Host>(
    context: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: the caller's promise.
    let context = unsafe { &*context.cast::<Context<H>>() };
    let memory = &context.memory;
    // For a new block, `old_size` says what kind of object it is.
    let freed = if block.is_null() { 0 } else { old_size };
    if block.is_null() && old_size == ffi::LUA_TPROTO as usize {
        context.sites.forget_addresses();
        context.are_listings_stale.set(true);
    }
    #[cfg(feature = "_testing")]
    memory.failing.count(new_size > freed);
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
    let result = unsafe { reallocate(ptr::null_mut(), block, old_size, new_size) };
    memory.used.set(used);
    result
}

/// An allocator for Lua on top of Rust's. It never fails: as in any Rust code, the process ends if
/// the system refuses.
///
/// # Safety
/// `block` is null, or has come from here with `old_size` bytes.
#[inline(always)]
pub(crate) unsafe extern "C" fn reallocate(
    _: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    let Ok(new) = Layout::from_size_align(new_size, ALIGNMENT) else {
        alloc::handle_alloc_error(Layout::new::<u8>())
    };
    // SAFETY: the caller's promise. The old size has been that of a layout, and no size of 0 is allocated.
    let result = unsafe {
        let old = || Layout::from_size_align_unchecked(old_size, ALIGNMENT);
        match (block.is_null(), new_size) {
            (true, 0) => return ptr::null_mut(),
            (false, 0) => {
                alloc::dealloc(block.cast(), old());
                return ptr::null_mut();
            }
            (true, _) => alloc::alloc(new),
            (false, _) => alloc::realloc(block.cast(), old(), new_size),
        }
    };
    if result.is_null() { alloc::handle_alloc_error(new) } else { result.cast() }
}

/// # Safety
/// Lua has called its allocator for `block`.
#[cold]
unsafe fn note_refusal<H: Host>(context: &Context<H>, block: *mut c_void) {
    let thread = context.interrupt.running();
    // SAFETY: the running thread is alive, and its frames are only read. They are whole at every
    // allocation but that of its own stack, during which they hold offsets for pointers.
    let site = unsafe {
        let is_whole = layout::stack_block(thread) != block;
        is_whole.then(|| Stack::<H>::new(thread, 0, 0).script_site())
    };
    context.memory.refused_at.set(site.flatten());
}
