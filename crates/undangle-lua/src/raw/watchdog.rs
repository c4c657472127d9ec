//! Noticing that a call from the host has outlasted its budget.
//!
//! A thread looks a few times per budget at which call is in progress, so a call itself never reads
//! the clock. `lua_sethook` is safe from a signal handler, but not from another thread, since it
//! walks the frames of a running script. So an overdue call's own thread is sent `SIGURG`, and
//! arms the hook itself. No handler is installed until a budget is first exceeded.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use undangle::{Error, ErrorKind, Result};

use super::interrupt::Alarm;

pub(super) struct Watchdog {
    calls: Arc<Mutex<Calls>>,
    alarm: Arc<Alarm>,
    /// Dropping it ends the thread.
    _alive: Sender<()>,
}

#[derive(Default)]
struct Calls {
    begun: u64,
    /// The thread of the call in progress. It cannot leave that call while this is locked.
    caller: Option<signal::Thread>,
}

impl Watchdog {
    pub(super) fn start(budget: Duration, alarm: Arc<Alarm>) -> Result<Self> {
        let calls = Arc::<Mutex<Calls>>::default();
        let (alive, ended) = channel();
        let (watched_calls, watched_alarm) = (calls.clone(), alarm.clone());
        thread::Builder::new()
            .name("undangle-budget".to_owned())
            .spawn(move || watch(budget, &watched_calls, &watched_alarm, &ended))
            .map_err(|error| {
                Error::new(ErrorKind::Io, error).context("cannot start the watchdog")
            })?;
        Ok(Self { calls, alarm, _alive: alive })
    }

    /// Times a call until the guard drops. The caller has the VM locked for that long.
    #[inline]
    pub(super) fn begin_call(&self) -> TimedCall<'_> {
        let outer = signal::listen_for(Arc::as_ptr(&self.alarm));
        let mut calls = self.calls.lock();
        calls.begun += 1;
        calls.caller = Some(signal::this_thread());
        TimedCall { watchdog: self, outer }
    }
}

pub(super) struct TimedCall<'a> {
    watchdog: &'a Watchdog,
    /// The alarm of another VM, whose script has called into this one.
    outer: *const Alarm,
}

impl Drop for TimedCall<'_> {
    #[inline]
    fn drop(&mut self) {
        self.watchdog.calls.lock().caller = None;
        let overdue = &self.watchdog.alarm.overdue;
        if overdue.load(SeqCst) {
            overdue.store(false, SeqCst);
        }
        signal::listen_for(self.outer);
    }
}

fn watch(budget: Duration, calls: &Mutex<Calls>, alarm: &Alarm, ended: &Receiver<()>) {
    let interval = (budget / 10).clamp(Duration::from_millis(1), Duration::from_millis(250));
    let (mut watched, mut first_seen) = (0, Instant::now());
    while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
        let calls = calls.lock();
        let Some(caller) = calls.caller else { continue };
        if calls.begun != watched {
            (watched, first_seen) = (calls.begun, Instant::now());
        } else if first_seen.elapsed() >= budget {
            alarm.overdue.store(true, SeqCst);
            // SAFETY: the caller is inside its call for as long as `calls` is locked.
            unsafe { signal::send(caller) };
        }
    }
}

#[cfg(unix)]
mod signal {
    use std::cell::Cell;
    use std::sync::OnceLock;
    use std::sync::atomic::Ordering::SeqCst;

    use super::Alarm;

    /// A `pthread_t`, which is a pointer on some systems, as a number that can be sent.
    pub(super) type Thread = usize;

    thread_local! {
        /// The alarm of the VM that this thread has locked for a timed call, or null.
        static ALARM: Cell<*const Alarm> = const { Cell::new(std::ptr::null()) };
    }

    #[inline]
    pub(super) fn listen_for(alarm: *const Alarm) -> *const Alarm {
        ALARM.replace(alarm)
    }

    #[inline]
    pub(super) fn this_thread() -> Thread {
        // SAFETY: `pthread_self` always succeeds.
        unsafe { libc::pthread_self() as Thread }
    }

    /// # Safety
    /// `thread` has not ended.
    pub(super) unsafe fn send(thread: Thread) {
        static HANDLED: OnceLock<bool> = OnceLock::new();
        // SAFETY: the handler reads a constant-initialised thread-local and two atomics, and calls
        // `lua_sethook`, all of which a signal handler may do. Earlier handlers are kept.
        let install = || unsafe { signal_hook_registry::register(libc::SIGURG, on_signal) }.is_ok();
        if *HANDLED.get_or_init(install) {
            // SAFETY: the caller's promise.
            unsafe { libc::pthread_kill(thread as libc::pthread_t, libc::SIGURG) };
        }
    }

    fn on_signal() {
        // SAFETY: `ALARM` is set only while this thread is in a call that keeps it alive and has
        // the VM locked.
        unsafe {
            if let Some(alarm) = ALARM.get().as_ref().filter(|alarm| alarm.overdue.load(SeqCst)) {
                alarm.arm();
            }
        }
    }
}

/// Here the hook polls for the alarm; see `Interrupt::disarm`.
#[cfg(not(unix))]
mod signal {
    use super::Alarm;

    #[derive(Clone, Copy)]
    pub(super) struct Thread;

    pub(super) fn listen_for(alarm: *const Alarm) -> *const Alarm {
        alarm
    }

    pub(super) fn this_thread() -> Thread {
        Thread
    }

    /// # Safety
    /// None needed; it matches the other platforms.
    pub(super) unsafe fn send(_: Thread) {}
}
