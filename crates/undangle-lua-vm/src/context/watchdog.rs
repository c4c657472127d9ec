//! Noticing that a call from the host has outlasted its budget.
//!
//! A thread looks a few times per budget at which call is in progress, so a call itself never reads
//! the clock, and takes no lock. For one that is overdue it rings the VM's bell, a flag that Lua
//! tests at each jump and call. A browser has no threads, so there Lua stops now and then to look.

use std::time::Duration;

pub(crate) use watcher::Watchdog;

use super::alarm::Alarm;
use super::stopwatch::Stopwatch;

/// Times whichever call is in progress, from the first look at it.
struct Timer {
    budget: Duration,
    call: u64,
    stopwatch: Stopwatch,
}

impl Timer {
    fn new(budget: Duration) -> Self {
        Self { budget, call: 0, stopwatch: Stopwatch::start(Duration::ZERO) }
    }

    /// Marks the call in progress if it is overdue, and says so. The looks come about once in each
    /// `interval`.
    fn look(&mut self, alarm: &Alarm, interval: Duration) -> bool {
        let Some(call) = alarm.call_in_progress() else { return false };
        if call != self.call {
            (self.call, self.stopwatch) = (call, Stopwatch::start(interval));
            return false;
        }
        let is_overdue = self.stopwatch.read(alarm.is_printing()) >= self.budget;
        if is_overdue {
            // If the call has just ended, this has no effect.
            alarm.mark_overdue(call);
        }
        is_overdue
    }
}

#[cfg(not(target_os = "emscripten"))]
mod watcher {
    use std::sync::Arc;
    use std::sync::atomic::AtomicI32;
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
    use std::thread::{self, JoinHandle};
    use std::time::Duration;

    use undangle_storage::{Error, ErrorKind, Result};

    use super::{Alarm, Timer};

    pub(crate) struct Watchdog {
        /// Tells the thread to end.
        end: Sender<()>,
        thread: Option<JoinHandle<()>>,
    }

    impl Watchdog {
        /// # Safety
        /// `bell` is that of the alarm's VM, which is closed only after this has been dropped.
        pub(crate) unsafe fn start(
            budget: Duration,
            alarm: Arc<Alarm>,
            bell: *mut i32,
        ) -> Result<Self> {
            // SAFETY: the caller's promise. Lua too reads and writes it atomically.
            let bell = unsafe { AtomicI32::from_ptr(bell) };
            let interval =
                (budget / 10).clamp(Duration::from_millis(1), Duration::from_millis(250));
            let (end, ended) = channel();
            let watch = move || {
                let mut timer = Timer::new(budget);
                while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                    if timer.look(&alarm, interval) {
                        bell.store(1, SeqCst);
                    }
                }
            };
            let thread = thread::Builder::new().name("undangle-budget".to_owned()).spawn(watch);
            let cannot =
                |error| Error::new(ErrorKind::Io, error).context("cannot start the watchdog");
            Ok(Self { end, thread: Some(thread.map_err(cannot)?) })
        }

        /// Does nothing, since the thread does the looking.
        #[inline]
        pub(crate) fn look(&self) {}
    }

    impl Drop for Watchdog {
        fn drop(&mut self) {
            _ = self.end.send(());
            _ = self.thread.take().map(JoinHandle::join);
        }
    }
}

#[cfg(target_os = "emscripten")]
mod watcher {
    use std::cell::RefCell;
    use std::sync::Arc;
    use std::time::Duration;

    use undangle_storage::Result;

    use super::{Alarm, Timer};

    pub(crate) struct Watchdog(RefCell<Timer>, Arc<Alarm>);

    impl Watchdog {
        /// # Safety
        /// Nothing is needed here.
        pub(crate) unsafe fn start(
            budget: Duration,
            alarm: Arc<Alarm>,
            _: *mut i32,
        ) -> Result<Self> {
            Ok(Self(Timer::new(budget).into(), alarm))
        }

        /// Marks the call in progress if it is overdue.
        pub(crate) fn look(&self) {
            const LONGEST_INTERVAL: Duration = Duration::from_secs(1);
            self.0.borrow_mut().look(&self.1, LONGEST_INTERVAL);
        }
    }
}
