//! The tick counter and game time.

use undangle_storage::{Error, Result};

/// How far a game has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Clock {
    pub(crate) tick: u64,
    pub(crate) time: f64,
    /// What rounding has added to `time`, taken off again at the next tick (Kahan summation), so
    /// that a million ticks of 1/60 do not drift.
    pub(crate) excess: f64,
    pub(crate) dt: f64,
    pub(crate) scale: f64,
}

impl Default for Clock {
    fn default() -> Self {
        Self { tick: 0, time: 0.0, excess: 0.0, dt: 0.0, scale: 1.0 }
    }
}

impl Clock {
    /// Whether ticks could have led to it.
    pub(crate) fn is_sound(&self) -> bool {
        let spans = [self.time, self.dt, self.scale];
        spans.iter().all(|span| span.is_finite() && *span >= 0.0)
            && self.tick <= u64::MAX / 8
            && self.time.is_sign_positive()
            && self.excess.abs() <= self.time * f64::EPSILON * 2.0
    }

    /// Begins the next tick.
    pub(crate) fn advance(&mut self, real_seconds: f64) -> Result<()> {
        let dt = real_seconds * self.scale;
        let step = dt - self.excess;
        let time = self.time + step;
        if !time.is_finite() {
            return Err(Error::invalid(format_args!(
                "a tick of {dt:e} seconds overflows the time"
            )));
        }
        if dt > 0.0 {
            self.excess = (time - self.time) - step;
            self.time = time;
        }
        self.dt = dt;
        self.tick += 1;
        Ok(())
    }
}

/// Passes on a span of time, or says that `what` must be one.
pub(crate) fn non_negative(what: &str, number: f64) -> Result<f64> {
    if number >= 0.0 && number.is_finite() {
        return Ok(number);
    }
    Err(Error::invalid(format_args!("{what} must be finite and not negative, but is {number}")))
}
