//! Time and chance.

use undangle_storage::Result;

use super::World;
use crate::clock::non_negative;
use crate::rng::{Rng, entropy};

/// # Time and chance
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

    /// The world's random generator, which scripts draw from too.
    #[inline]
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    /// Seeds the generator by chance, so that each run is another game. It does nothing in a world
    /// that is [repeatable](Self::make_repeatable).
    pub fn randomize(&mut self) {
        if !self.meta.ids.is_repeatable() {
            self.rng = Rng::new(entropy());
        }
    }

    /// Has this world go on as one [with a seed](Self::with_seed) does: two timelines that do the same
    /// give the same generated ids from now on, and [`randomize`](Self::randomize) does nothing.
    pub fn make_repeatable(&mut self) {
        self.meta.ids.make_repeatable(0);
    }
}
