//! Stopping a script in a way that `pcall` cannot swallow.
//!
//! Once there is a reason to stop, a hook raises it before every instruction. A `pcall` catches it,
//! only to meet it again at the next one, until the outermost call returns to the host. A hook
//! slows Lua severalfold, so it is armed only when needed.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Duration;

use undangle_lua_sys as ffi;
use undangle_storage::{Error, ErrorKind, Result};

use super::alarm::Alarm;
use super::watchdog::Watchdog;

pub(crate) struct Interrupt {
    pub(crate) alarm: Arc<Alarm>,
    watchdog: RefCell<Option<Watchdog>>,
    /// The Lua thread that is executing, which something on the call stack keeps alive.
    running: Cell<*mut ffi::lua_State>,
    /// The function that raises the reason to stop.
    hook: ffi::lua_Hook,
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
        Self {
            alarm: Arc::new(Alarm::new()),
            watchdog: RefCell::default(),
            running: Cell::new(main),
            hook,
            budget,
            is_quiet: Cell::new(false),
            reason: RefCell::default(),
            panic: Cell::default(),
        }
    }

    /// Starts to time calls, if there is a budget.
    ///
    /// # Safety
    /// [`end_watch`](Self::end_watch) is called before the VM is closed.
    pub(crate) unsafe fn begin_watch(&self) -> Result<()> {
        // SAFETY: the running thread is alive, and the caller's promise.
        let start = |budget| unsafe {
            Watchdog::start(budget, self.alarm.clone(), ffi::bell(self.running()))
        };
        self.watchdog.replace(self.budget.map(start).transpose()?);
        Ok(())
    }

    pub(crate) fn end_watch(&self) {
        self.watchdog.take();
    }

    #[inline]
    pub(crate) fn running(&self) -> *mut ffi::lua_State {
        self.running.get()
    }

    /// Hooks are per thread, so a stop must follow each switch.
    ///
    /// # Safety
    /// `thread` stays alive until the next switch.
    pub(crate) unsafe fn switch_to(&self, thread: *mut ffi::lua_State) {
        self.running.set(thread);
        if self.is_stopping() || self.alarm.is_overdue() {
            self.arm();
        }
    }

    /// Whether the budget of the call in progress has run out.
    #[inline]
    pub(crate) fn is_overdue(&self) -> bool {
        if let Some(watchdog) = &*self.watchdog.borrow() {
            watchdog.look();
        }
        self.alarm.is_overdue()
    }

    /// Has the hook run before the next instruction.
    pub(crate) fn arm(&self) {
        // SAFETY: the running thread is alive, and an `Interrupt` is used only with the VM locked.
        unsafe { ffi::lua_sethook(self.running(), Some(self.hook), ffi::LUA_MASKCOUNT, 1) }
    }

    pub(crate) fn disarm(&self) {
        // SAFETY: as in `arm`.
        unsafe { ffi::lua_sethook(self.running(), None, 0, 0) }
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
        if self.is_overdue() {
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
