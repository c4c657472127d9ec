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
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::time::Duration;

use mlua::ffi;
use undangle::{Error, ErrorKind, Result};

use super::native::native;
use super::{Returns, Stack, layout};

/// What the watchdog's thread and the signal handler may touch.
pub(super) struct Alarm {
    /// How many timed calls have begun and ended: odd during one, which it names.
    boundaries: AtomicU64,
    /// The call that has last been found overdue.
    overdue: AtomicU64,
    /// The Lua thread that is executing, which something on the call stack keeps alive.
    running: AtomicPtr<ffi::lua_State>,
}

impl Alarm {
    /// Only the thread that has the VM locked calls this.
    #[inline]
    pub(super) fn pass_call_boundary(&self) {
        self.boundaries.store(self.boundaries.load(Relaxed) + 1, Release);
    }

    pub(super) fn call_in_progress(&self) -> Option<u64> {
        Some(self.boundaries.load(Acquire)).filter(|count| count % 2 == 1)
    }

    pub(super) fn condemn(&self, call: u64) {
        self.overdue.store(call, SeqCst);
    }

    #[inline]
    pub(super) fn is_overdue(&self) -> bool {
        self.overdue.load(SeqCst) == self.boundaries.load(Relaxed)
    }

    /// # Safety
    /// This OS thread has the VM locked. It may be in a signal handler, as `lua_sethook` allows.
    pub(super) unsafe fn arm(&self) {
        // SAFETY: the running thread is alive.
        unsafe { ffi::lua_sethook(self.running.load(SeqCst), Some(hook), ffi::LUA_MASKCOUNT, 1) }
    }
}

pub(super) struct Interrupt {
    pub(super) alarm: Arc<Alarm>,
    budget: Option<Duration>,
    is_quiet: Cell<bool>,
    /// Set while scripts are being stopped.
    reason: RefCell<Option<Error>>,
    panic: Cell<Option<Box<dyn Any + Send>>>,
}

impl Interrupt {
    /// # Safety
    /// `main` is the VM's main thread, and this is used only with the VM locked.
    pub(super) unsafe fn new(main: *mut ffi::lua_State, budget: Option<Duration>) -> Self {
        let alarm = Arc::new(Alarm {
            boundaries: 0.into(),
            overdue: u64::MAX.into(),
            running: main.into(),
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
    pub(super) fn running(&self) -> *mut ffi::lua_State {
        self.alarm.running.load(SeqCst)
    }

    /// # Safety
    /// `thread` stays alive meanwhile, and `run` does not unwind.
    pub(super) unsafe fn while_running<R>(
        &self,
        thread: *mut ffi::lua_State,
        run: impl FnOnce() -> R,
    ) -> R {
        let outer = self.running();
        self.switch_to(thread);
        let result = run();
        self.switch_to(outer);
        result
    }

    /// Hooks are per thread, so a stop must follow each switch.
    fn switch_to(&self, thread: *mut ffi::lua_State) {
        self.alarm.running.store(thread, SeqCst);
        if self.is_stopping() || self.alarm.is_overdue() {
            self.arm();
        }
    }

    pub(super) fn arm(&self) {
        // SAFETY: an `Interrupt` is used only with the VM locked.
        unsafe { self.alarm.arm() }
    }

    /// Without signals nothing can arm the hook from outside, so there it keeps polling.
    fn disarm(&self) {
        const POLL_INSTRUCTIONS: i32 = 10_000;
        let polls = cfg!(not(unix)) && self.budget.is_some();
        let mask = if polls { ffi::LUA_MASKCOUNT } else { 0 };
        // SAFETY: the running thread is alive. A mask of zero removes the hook.
        unsafe { ffi::lua_sethook(self.running(), Some(hook), mask, POLL_INSTRUCTIONS) }
    }

    /// The first reason stands.
    #[cold]
    fn stop(&self, reason: Error) -> Error {
        self.arm();
        self.reason.borrow_mut().get_or_insert(reason).clone()
    }

    #[cold]
    pub(super) fn stop_for_panic(&self, payload: Box<dyn Any + Send>) -> Error {
        self.panic.set(Some(payload));
        self.stop(Error::other("a Rust function panicked"))
    }

    /// Lets a panic go on, now that it is out of the script's frames. Rust code further out may
    /// catch it, and then the scripts around that code carry on.
    #[inline]
    pub(super) fn resume_panic(&self) {
        if self.is_stopping()
            && let Some(payload) = self.panic.take()
        {
            self.clear_stop();
            resume_unwind(payload);
        }
    }

    /// Fails if scripts are being stopped, or the budget has run out.
    #[inline]
    pub(super) fn check(&self) -> Result<()> {
        if self.alarm.is_overdue() {
            let seconds = self.budget.unwrap_or_default().as_secs_f64();
            let reason = format_args!("the script ran past its time budget of {seconds} s");
            return Err(self.stop(Error::new(ErrorKind::Limit, reason)));
        }
        self.check_stopped()
    }

    #[inline]
    pub(super) fn check_stopped(&self) -> Result<()> {
        self.reason.borrow().clone().map_or(Ok(()), Err)
    }

    #[inline]
    fn is_stopping(&self) -> bool {
        self.reason.borrow().is_some()
    }

    /// Ends any stop. A hook that is still armed finds no reason, and disarms itself.
    #[inline]
    pub(super) fn clear_stop(&self) {
        self.is_quiet.set(false);
        self.reason.take();
    }
}

impl Stack<'_> {
    /// Fails if the script is being stopped. A native function that loops must ask now and then.
    #[inline]
    pub(crate) fn check_interrupt(&self) -> Result<()> {
        self.context.interrupt.check()
    }

    /// False in a message handler for an error that the hook has raised: nothing could stop a
    /// script there.
    pub(crate) fn is_guarded(&self) -> bool {
        // SAFETY: the thread is alive.
        unsafe { layout::allows_hooks(self.state) }
    }

    /// Stops every script on the call stack, for a cause that has been reported already.
    pub(crate) fn stop_quietly(&self, reason: Error) {
        self.context.interrupt.is_quiet.set(true);
        self.context.interrupt.stop(reason);
    }

    pub(crate) fn is_stopped_quietly(&self) -> bool {
        self.context.interrupt.is_quiet.get()
    }

    /// Whether a script further out has led to this entry.
    pub(crate) fn is_nested(&self) -> bool {
        self.context.depth.get() > 1
    }
}

/// # Safety
/// Lua calls it as a count hook.
unsafe extern "C-unwind" fn hook(state: *mut ffi::lua_State, _: *mut ffi::lua_Debug) {
    // SAFETY: a count hook may raise, and this frame owns nothing.
    unsafe {
        native(state, |stack, _| {
            // Disarming comes first, so that an alarm that strikes during these checks is not lost.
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
