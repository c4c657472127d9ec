//! Measuring a call's time, without that for which the process was stopped or its output blocked.

use std::time::{Duration, Instant};

/// Adds up the time of one call, from readings that come at a steady interval.
pub(crate) struct Stopwatch {
    /// The most that counts between two readings. After a longer gap the reader has been stopped,
    /// as by a debugger or a closed lid, and so has the script.
    longest_gap: Duration,
    last_reading: Instant,
    last_processor_time: Duration,
    total: Duration,
}

impl Stopwatch {
    /// Starts from zero, to be read once each `interval`.
    pub(crate) fn start(interval: Duration) -> Self {
        Self {
            longest_gap: 2 * interval,
            last_reading: Instant::now(),
            last_processor_time: system::processor_time(),
            total: Duration::ZERO,
        }
    }

    /// The time so far. While output is being written only the processor's time counts, so an
    /// endless loop that prints is stopped, and a slow reader stops nothing.
    pub(crate) fn read(&mut self, is_printing: bool) -> Duration {
        let (now, processor_time) = (Instant::now(), system::processor_time());
        let mut passed = (now - self.last_reading).min(self.longest_gap);
        if is_printing || system::is_output_full() {
            passed = passed.min(processor_time.saturating_sub(self.last_processor_time));
        }
        (self.last_reading, self.last_processor_time) = (now, processor_time);
        self.total += passed;
        self.total
    }
}

#[cfg(all(unix, not(target_os = "emscripten")))]
mod system {
    use std::time::Duration;

    /// The processor time that this process has used.
    pub(super) fn processor_time() -> Duration {
        // SAFETY: all zeros is a valid `timespec`, and the call only writes to it.
        let time = unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time);
            time
        };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    /// Whether a write to stdout or stderr would wait, as those of `io.write` and of reports can.
    pub(super) fn is_output_full() -> bool {
        let mut streams = [libc::STDOUT_FILENO, libc::STDERR_FILENO].map(|fd| libc::pollfd {
            fd,
            events: libc::POLLOUT,
            revents: 0,
        });
        // SAFETY: the array has as many entries as the call is told, and a timeout of 0 never waits.
        let ready = unsafe { libc::poll(streams.as_mut_ptr(), 2, 0) };
        matches!(ready, 0 | 1)
    }
}

#[cfg(windows)]
mod system {
    pub(super) fn processor_time() -> std::time::Duration {
        cpu_time::ProcessTime::try_now().map(|time| time.as_duration()).unwrap_or_default()
    }

    /// Windows has no way to ask, so only the waits of `print` are left out.
    pub(super) fn is_output_full() -> bool {
        false
    }
}

/// A browser's output never waits, and the watch is never read while a script prints.
#[cfg(target_os = "emscripten")]
mod system {
    pub(super) fn processor_time() -> std::time::Duration {
        std::time::Duration::ZERO
    }

    pub(super) fn is_output_full() -> bool {
        false
    }
}
