//! Noticing that a call from the host has outlasted its budget.
//!
//! A thread looks a few times per budget at which call is in progress, so a call itself never reads
//! the clock, and takes no lock. `lua_sethook` is safe from a signal handler, but not from another
//! thread, since it walks the frames of a running script. So an overdue call's own thread is sent
//! `SIGURG`, and arms the hook itself. No handler is installed until a budget is first exceeded.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use undangle_storage::{Error, ErrorKind, Result};

use crate::context::Alarm;
use crate::stopwatch::Stopwatch;

pub(crate) struct Watchdog {
    alarm: Arc<Alarm>,
    /// The thread that has made the latest call.
    caller: Arc<Mutex<Option<Arc<Caller>>>>,
    /// Its address, so that further calls from that thread need no lock.
    known_caller: Cell<usize>,
    /// Tells the thread to end.
    end: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

/// The OS thread to signal. Invariant: it holds a thread only until that ends.
struct Caller(Mutex<Option<signal::Thread>>);

struct ThisThread(Arc<Caller>);

thread_local! {
    static THIS_THREAD: ThisThread = ThisThread(Arc::new(Caller(Some(signal::this_thread()).into())));
}

impl Drop for ThisThread {
    fn drop(&mut self) {
        *self.0.0.lock() = None;
    }
}

impl Watchdog {
    pub(crate) fn start(budget: Duration, alarm: Arc<Alarm>) -> Result<Self> {
        let caller = Arc::<Mutex<_>>::default();
        let (end, ended) = channel();
        let (watched_caller, watched_alarm) = (caller.clone(), alarm.clone());
        let thread = thread::Builder::new()
            .name("undangle-budget".to_owned())
            .spawn(move || watch(budget, &watched_caller, &watched_alarm, &ended))
            .map_err(|error| {
                Error::new(ErrorKind::Io, error).context("cannot start the watchdog")
            })?;
        Ok(Self { alarm, caller, known_caller: Cell::new(0), end, thread: Some(thread) })
    }

    /// Times a call until the guard drops. The caller has the VM locked for that long.
    #[inline]
    pub(crate) fn begin_call(&self) -> TimedCall<'_> {
        // It fails only on a thread that is ending, whose calls then go untimed.
        _ = THIS_THREAD.try_with(|ThisThread(this)| {
            if self.known_caller.get() != Arc::as_ptr(this).addr() {
                self.change_caller(this);
            }
        });
        self.alarm.pass_call_boundary();
        TimedCall { alarm: &self.alarm, outer: signal::listen_for(Arc::as_ptr(&self.alarm)) }
    }

    #[cold]
    fn change_caller(&self, caller: &Arc<Caller>) {
        *self.caller.lock() = Some(caller.clone());
        self.known_caller.set(Arc::as_ptr(caller).addr());
    }
}

impl Drop for Watchdog {
    /// Waits for the thread, so that a host may unload this code once its scripts are gone.
    fn drop(&mut self) {
        _ = self.end.send(());
        _ = self.thread.take().map(JoinHandle::join);
    }
}

pub(crate) struct TimedCall<'a> {
    alarm: &'a Alarm,
    /// The alarm of another VM, whose script has called into this one.
    outer: *const Alarm,
}

impl Drop for TimedCall<'_> {
    #[inline]
    fn drop(&mut self) {
        self.alarm.pass_call_boundary();
        signal::listen_for(self.outer);
    }
}

fn watch(
    budget: Duration,
    caller: &Mutex<Option<Arc<Caller>>>,
    alarm: &Alarm,
    ended: &Receiver<()>,
) {
    let interval = (budget / 10).clamp(Duration::from_millis(1), Duration::from_millis(250));
    let (mut watched, mut stopwatch) = (0, Stopwatch::start(interval));
    while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
        let Some(call) = alarm.call_in_progress() else { continue };
        if call != watched {
            (watched, stopwatch) = (call, Stopwatch::start(interval));
        } else if stopwatch.read(alarm.is_printing.load(Relaxed)) >= budget {
            // If the call has just ended, neither this nor the signal has any effect.
            alarm.mark_overdue(call);
            if let Some(caller) = &*caller.lock()
                && let Some(thread) = &*caller.0.lock()
            {
                // SAFETY: the thread cannot end while its entry is locked.
                unsafe { signal::send(*thread) };
            }
        }
    }
}

#[cfg(unix)]
mod signal {
    use std::cell::Cell;
    use std::sync::OnceLock;

    use super::Alarm;

    /// A `pthread_t`, which is a pointer on some systems, as a number that can be sent.
    pub(crate) type Thread = usize;

    thread_local! {
        /// The alarm of the VM that this thread has locked for a timed call, or null.
        static ALARM: Cell<*const Alarm> = const { Cell::new(std::ptr::null()) };
    }

    #[inline]
    pub(crate) fn listen_for(alarm: *const Alarm) -> *const Alarm {
        ALARM.replace(alarm)
    }

    pub(crate) fn this_thread() -> Thread {
        // SAFETY: `pthread_self` always succeeds.
        unsafe { libc::pthread_self() as Thread }
    }

    /// # Safety
    /// `thread` has not ended.
    pub(crate) unsafe fn send(thread: Thread) {
        static HANDLED: OnceLock<bool> = OnceLock::new();
        // SAFETY: the handler reads a constant-initialised thread-local and three atomics, and calls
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
            if let Some(alarm) = ALARM.get().as_ref().filter(|alarm| alarm.is_overdue()) {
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
    pub(crate) struct Thread;

    pub(crate) fn listen_for(alarm: *const Alarm) -> *const Alarm {
        alarm
    }

    pub(crate) fn this_thread() -> Thread {
        Thread
    }

    /// # Safety
    /// None needed; it matches the other platforms.
    pub(crate) unsafe fn send(_: Thread) {}
}
