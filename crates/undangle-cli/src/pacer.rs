//! Keeping to real time.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// The longest sleep. Between sleeps Ctrl-C is noticed, and the inspector has the time that a tick
/// has left over.
const LONGEST_SLEEP: Duration = Duration::from_millis(3);
/// A game that has fallen further behind than this does not race to catch up.
const MAX_LAG: Duration = Duration::from_millis(250);

pub(crate) struct Pacer {
    tick: Duration,
    /// When the last tick was due.
    paced_to: Instant,
}

impl Pacer {
    pub(crate) fn new(dt: f64) -> Self {
        let tick = Duration::try_from_secs_f64(dt).unwrap_or(Duration::MAX);
        Self { tick, paced_to: Instant::now() }
    }

    /// Says whether a tick is due, as one is once in each tick's length. If not, it sleeps a bit.
    pub(crate) fn is_tick_due(&mut self) -> bool {
        let waited = self.paced_to.elapsed();
        let Some(lag) = waited.checked_sub(self.tick) else {
            sleep((self.tick - waited).min(LONGEST_SLEEP));
            return false;
        };
        self.paced_to += if lag > MAX_LAG { waited } else { self.tick };
        true
    }

    pub(crate) fn sleep() {
        sleep(LONGEST_SLEEP);
    }
}
