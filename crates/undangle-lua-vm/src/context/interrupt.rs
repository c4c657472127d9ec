//! Stopping a script in a way that `pcall` cannot swallow.
//!
//! Once there is a reason to stop, a hook raises it before every instruction. A `pcall` catches it,
//! only to meet it again at the next one, until the outermost call returns to the host. A hook
//! slows Lua severalfold, so it is armed only when needed.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::time::Duration;

use undangle_lua_sys as ffi;
use undangle_storage::{Error, ErrorKind, Result};

/// What the watchdog's thread and the signal handler may touch.
pub(crate) struct Alarm {
    /// How many timed calls have begun and ended: odd during one, which it names.
    boundaries: AtomicU64,
    /// The call that has last been found overdue.
    overdue: AtomicU64,
    /// The Lua thread that is executing, which something on the call stack keeps alive.
    running: AtomicPtr<ffi::lua_State>,
    /// The function that raises the reason to stop.
    hook: ffi::lua_Hook,
    /// Whether the script is waiting for its output to be taken.
    pub(crate) is_printing: AtomicBool,
}

impl Alarm {
    /// Only the thread that has the VM locked calls this.
    #[inline]
    pub(crate) fn pass_call_boundary(&self) {
        self.boundaries.store(self.boundaries.load(Relaxed) + 1, Release);
    }

    pub(crate) fn call_in_progress(&self) -> Option<u64> {
        Some(self.boundaries.load(Acquire)).filter(|count| count % 2 == 1)
    }

    pub(crate) fn mark_overdue(&self, call: u64) {
        self.overdue.store(call, SeqCst);
    }

    #[inline]
    pub(crate) fn is_overdue(&self) -> bool {
        self.overdue.load(SeqCst) == self.boundaries.load(Relaxed)
    }

    /// # Safety
    /// This OS thread has the VM locked. It may be in a signal handler, as `lua_sethook` allows.
    pub(crate) unsafe fn arm(&self) {
        // SAFETY: the running thread is alive.
        unsafe {
            ffi::lua_sethook(self.running.load(SeqCst), Some(self.hook), ffi::LUA_MASKCOUNT, 1)
        }
    }
}

pub(crate) struct Interrupt {
    pub(crate) alarm: Arc<Alarm>,
    budget: Option<Duration>,
    pub(crate) is_quiet: Cell<bool>,
    /// Set while scripts are being stopped.
    pub(crate) reason: RefCell<Option<Error>>,
    panic: Cell<Option<Box<dyn Any + Send>>>,
}

impl Interrupt {
    /// # Safety
    /// `main` is the VM's main thread, and this is used only with the VM locked.
    pub(crate) unsafe fn new(
        main: *mut ffi::lua_State,
        budget: Option<Duration>,
        hook: ffi::lua_Hook,
    ) -> Self {
        let alarm = Arc::new(Alarm {
            boundaries: 0.into(),
            overdue: u64::MAX.into(),
            running: main.into(),
            hook,
            is_printing: false.into(),
        });
        let interrupt = Self {
            alarm,
            budget,
            is_quiet: Cell::new(false),
            reason: RefCell::default(),
            panic: Cell::default(),
        };
        interrupt.disarm();
        interrupt
    }

    #[inline]
    pub(crate) fn running(&self) -> *mut ffi::lua_State {
        self.alarm.running.load(SeqCst)
    }

    /// Hooks are per thread, so a stop must follow each switch.
    ///
    /// # Safety
    /// `thread` stays alive until the next switch.
    pub(crate) unsafe fn switch_to(&self, thread: *mut ffi::lua_State) {
        self.alarm.running.store(thread, SeqCst);
        if self.is_stopping() || self.alarm.is_overdue() {
            self.arm();
        }
    }

    pub(crate) fn arm(&self) {
        // SAFETY: an `Interrupt` is used only with the VM locked.
        unsafe { self.alarm.arm() }
    }

    /// Removes the hook. Without signals nothing can arm it from outside, so there it is set to poll.
    pub(crate) fn disarm(&self) {
        const POLL_INSTRUCTIONS: i32 = 10_000;
        let polls = cfg!(not(unix)) && self.budget.is_some();
        let mask = if polls { ffi::LUA_MASKCOUNT } else { 0 };
        // SAFETY: the running thread is alive. A mask of zero removes the hook.
        unsafe { ffi::lua_sethook(self.running(), Some(self.alarm.hook), mask, POLL_INSTRUCTIONS) }
    }

    /// Stops all scripts. An earlier reason is kept, and returned.
    #[cold]
    pub(crate) fn stop(&self, reason: Error) -> Error {
        self.arm();
        self.reason.borrow_mut().get_or_insert(reason).clone()
    }

    #[cold]
    pub(crate) fn stop_for_panic(&self, payload: Box<dyn Any + Send>) -> Error {
        self.panic.set(Some(payload));
        self.stop(Error::other("a Rust function panicked"))
    }

    /// Lets a panic go on, now that it is out of the script's frames. Rust code further out may
    /// catch it, and then the scripts around that code carry on.
    #[inline]
    pub(crate) fn resume_panic(&self) {
        if self.is_stopping()
            && let Some(payload) = self.panic.take()
        {
            self.clear_stop();
            resume_unwind(payload);
        }
    }

    /// Fails if scripts are being stopped, or the budget has run out.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.alarm.is_overdue() {
            let seconds = self.budget.unwrap_or_default().as_secs_f64();
            let reason = format_args!("the script ran past its time budget of {seconds} s");
            return Err(self.stop(Error::new(ErrorKind::Limit, reason)));
        }
        self.check_stopped()
    }

    #[inline]
    pub(crate) fn check_stopped(&self) -> Result<()> {
        self.reason.borrow().clone().map_or(Ok(()), Err)
    }

    #[inline]
    fn is_stopping(&self) -> bool {
        self.reason.borrow().is_some()
    }

    /// Ends any stop. A hook that is still armed finds no reason, and disarms itself.
    #[inline]
    pub(crate) fn clear_stop(&self) {
        self.is_quiet.set(false);
        self.reason.take();
    }
}
