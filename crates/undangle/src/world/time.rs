//! Time and chance.

use undangle_storage::Result;

use super::World;
use crate::clock::non_negative;
use crate::rng::{Rng, entropy};

/// # Time and chance
impl World {
    /// Returns the number of ticks begun: 0 at first, and 1 during the first.
    /// [`step`](Self::step) has an example.
    #[inline]
    pub fn tick(&self) -> u64 {
        self.clock.tick
    }

    /// Returns the game time, in seconds. [`step`](Self::step) has an example.
    #[inline]
    pub fn time(&self) -> f64 {
        self.clock.time
    }

    /// Returns the game time that the current or last tick added.
    /// [`step`](Self::step) has an example.
    #[inline]
    pub fn dt(&self) -> f64 {
        self.clock.dt
    }

    /// Returns how fast game time runs; 1 at first.
    /// [`set_time_scale`](Self::set_time_scale) has an example.
    pub fn time_scale(&self) -> f64 {
        self.clock.scale
    }

    /// Scales the length of the ticks to come. At 0 time and timers stand still, but systems run.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// world.set_time_scale(0.25)?; // Slow motion.
    /// world.step(1.0)?;
    /// assert_eq!((world.time(), world.time_scale()), (0.25, 0.25));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn set_time_scale(&mut self, scale: f64) -> Result<()> {
        self.clock.scale = non_negative("time_scale", scale)?;
        Ok(())
    }

    /// Returns the world's random generator, which scripts draw from too. [`Rng`] has an example.
    #[inline]
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    /// Seeds the generator by chance, so that each run is another game. It does nothing in a world
    /// that is [repeatable](Self::make_repeatable).
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let (mut today, mut tomorrow) = (World::new(), World::new());
    /// assert_eq!(today.rng().bits(), tomorrow.rng().bits());
    /// today.randomize();
    /// assert_ne!(today.rng().bits(), tomorrow.rng().bits());
    /// ```
    pub fn randomize(&mut self) {
        if !self.meta.ids.is_repeatable() {
            self.rng = Rng::new(entropy());
        }
    }

    /// Has this world go on as one [with a seed](Self::with_seed) does: two timelines that do the same
    /// give the same generated ids from now on, and [`randomize`](Self::randomize) does nothing.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// world.make_repeatable();
    /// let save = world.save()?;
    /// let orc = world.spawn(());
    /// let uid = world.uid(orc)?;
    ///
    /// world.restore(&save)?;
    /// let in_the_replay = world.spawn(());
    /// assert_eq!(world.uid(in_the_replay)?, uid);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn make_repeatable(&mut self) {
        self.meta.ids.make_repeatable(0);
    }
}
