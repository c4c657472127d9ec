//! Stopping scripts: what native functions ask, and the hook that raises the reason.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use undangle_lua_sys as ffi;
use undangle_storage::{Error, ErrorKind, Result};

use crate::host::Host;
use crate::native::native;
use crate::{Returns, Stack, layout};

impl<H: Host> Stack<'_, H> {
    /// Fails if the script is being stopped. A native function that loops must ask now and then.
    #[inline]
    pub fn check_interrupt(&self) -> Result<()> {
        self.context.interrupt.check()
    }

    /// Stops every script on the call stack, for a cause that has been reported already.
    pub fn stop_quietly(&self, reason: Error) {
        self.context.interrupt.is_quiet.set(true);
        self.context.interrupt.stop(reason);
    }

    /// Whether the stop in progress is one of [`stop_quietly`](Self::stop_quietly).
    pub fn is_stopped_quietly(&self) -> bool {
        self.context.interrupt.is_quiet.get()
    }

    /// Runs `print`, which hands over a script's output. The time that it waits is not the script's.
    pub fn printing<R>(&self, print: impl FnOnce() -> R) -> R {
        struct Printing<'a>(&'a AtomicBool, bool);

        impl Drop for Printing<'_> {
            fn drop(&mut self) {
                self.0.store(self.1, Relaxed);
            }
        }

        let flag = &self.context.interrupt.alarm.is_printing;
        let _printing = Printing(flag, flag.swap(true, Relaxed));
        print()
    }

    /// Whether a script further out has led to this entry.
    pub fn is_nested(&self) -> bool {
        self.context.depth.get() > 1
    }
}

/// Raises the reason to stop, if there is one.
///
/// # Safety
/// Lua calls it as a count hook.
pub(crate) unsafe extern "C-unwind" fn hook<H: Host>(
    state: *mut ffi::lua_State,
    _: *mut ffi::lua_Debug,
) {
    // SAFETY: a count hook may raise, and this frame owns nothing.
    unsafe {
        layout::allow_hooks(state);
        native::<H>(state, |stack, _| {
            stack.context.interrupt.disarm();
            if let Err(reason) = stack.check_interrupt() {
                // The line that the script had reached stays in the reason, wherever it is raised next.
                let placed = Error::new(ErrorKind::Script, stack.message_for(&reason));
                stack.context.interrupt.reason.take();
                return Err(stack.context.interrupt.stop(placed));
            }
            stack.enforce_memory_ceiling()?;
            Ok(Returns::NOTHING)
        });
    }
}
