//! The tick counter and game time.

use crate::{Error, Result, World};

#[derive(Clone, Copy)]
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
            && self.time.is_sign_positive()
            && self.excess.abs() <= self.time * f64::EPSILON * 2.0
    }

    pub(super) fn advance(&mut self, real_seconds: f64) -> Result<()> {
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

pub(crate) fn non_negative(what: &str, number: f64) -> Result<f64> {
    if number >= 0.0 && number.is_finite() {
        return Ok(number);
    }
    Err(Error::invalid(format_args!("{what} must be finite and not negative, but is {number}")))
}

/// # Time
impl World {
    /// The number of ticks begun: 0 at first, and 1 during the first.
    #[inline]
    pub fn tick(&self) -> u64 {
        self.clock.tick
    }

    /// Game time in seconds.
    #[inline]
    pub fn time(&self) -> f64 {
        self.clock.time
    }

    /// The game time that the current or last tick added.
    #[inline]
    pub fn dt(&self) -> f64 {
        self.clock.dt
    }

    /// How fast game time runs; 1 at first.
    pub fn time_scale(&self) -> f64 {
        self.clock.scale
    }

    /// Scales the length of the ticks to come. At 0 time and timers stand still, but systems run.
    pub fn set_time_scale(&mut self, scale: f64) -> Result<()> {
        self.clock.scale = non_negative("time_scale", scale)?;
        Ok(())
    }
}
