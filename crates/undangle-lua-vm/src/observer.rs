//! What Lua tells the VM as it happens: that another coroutine runs, that one has ended, that a
//! table is written, or that the watchdog has rung.

use std::ffi::c_void;

use undangle_lua_sys as ffi;
use undangle_storage::Result;

use crate::context::Context;
use crate::host::Host;
use crate::native::plain;
use crate::{Returns, Stack, Table};

impl<H: Host> Stack<'_, H> {
    /// Has `function` called with each waiting coroutine that a script runs to its end, or closes.
    pub fn on_coroutine_end<F>(&mut self, _function: F)
    where
        F: Fn(&mut Stack<'_, H>, &mut H::World) -> Result<Returns> + Copy + 'static,
    {
        // SAFETY: the thread is alive, and an `F` has been seen to exist.
        unsafe { install::<H>(self.state, Some(plain::<H, F>)) }
    }

    /// Has the next write to a table listed by [`take_written`](Self::take_written).
    #[inline]
    pub fn watch(&mut self, table: Table<'_>) {
        // SAFETY: the table is on the stack.
        unsafe { ffi::watch(self.raw(table.into()).object()) }
    }

    /// The addresses of the watched tables that have been written since the last call.
    #[inline]
    pub fn take_written(&mut self) -> Vec<usize> {
        self.context.written.take()
    }
}

/// # Safety
/// `state` is a thread of a VM whose host is an `H`, and Lua may call `on_end` like any function.
pub(crate) unsafe fn install<H: Host>(
    state: *mut ffi::lua_State,
    on_end: Option<ffi::lua_CFunction>,
) {
    let observer = ffi::Observer {
        on_write: Some(on_write::<H>),
        on_switch: Some(on_switch::<H>),
        on_end,
        on_bell: Some(on_bell::<H>),
    };
    // SAFETY: the caller's promise.
    unsafe { ffi::set_observer(state, &observer) }
}

/// # Safety
/// Lua calls it, with a thread of a VM whose host is an `H`.
unsafe extern "C" fn on_write<H: Host>(state: *mut ffi::lua_State, table: *const c_void) {
    // SAFETY: the caller's promise.
    unsafe { Context::<H>::of(state) }.written.borrow_mut().push(table.addr());
}

/// # Safety
/// Lua calls it with such a thread just before that runs, and with its resumer afterwards.
unsafe extern "C" fn on_switch<H: Host>(thread: *mut ffi::lua_State) {
    // SAFETY: the caller's promise.
    let context = unsafe { Context::<H>::of(thread) };
    let mut running = context.running_threads.borrow_mut();
    match running[..] {
        [.., resumer, _] if resumer == thread => {
            running.pop();
        }
        _ => running.push(thread),
    }
    // SAFETY: a coroutine is on its resumer's stack, or in a closure that is.
    unsafe { context.interrupt.switch_to(thread) }
}

/// # Safety
/// Lua calls it between two instructions, with a thread of a VM whose host is an `H`.
unsafe extern "C" fn on_bell<H: Host>(state: *mut ffi::lua_State) {
    // SAFETY: the caller's promise.
    let interrupt = &unsafe { Context::<H>::of(state) }.interrupt;
    if interrupt.is_overdue() {
        interrupt.arm();
    }
}
