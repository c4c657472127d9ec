//! The seeded random generator.

use std::hash::{BuildHasher, RandomState};
use std::ops::RangeInclusive;
use std::time::SystemTime;

/// A small, fast generator (SplitMix64) for games, not for secrets.
///
/// It is written out here because its numbers are part of a game's state: a seed gives the same
/// ones on every machine and in every release.
///
/// ```
/// let mut world = undangle::World::with_seed(7);
/// let roll = world.rng().range(1..=6);
/// assert_eq!(undangle::Rng::new(7).range(1..=6), roll);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rng {
    pub(crate) state: u64,
}

impl Rng {
    /// Makes a generator that starts from `seed`. [`Rng`] has an example.
    pub fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    /// Draws 64 random bits. [`float`](Self::float) has an example.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mut bits = self.state;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    }

    /// Draws a number from 0 up to, but not including, 1.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut rng = Rng::new(7);
    /// let critical_hits = (0..1000).filter(|_| rng.float() < 0.25).count();
    /// assert!((200..300).contains(&critical_hits));
    ///
    /// let mut for_the_dungeon = Rng::new(rng.bits());
    /// assert_ne!(for_the_dungeon.bits(), rng.bits());
    /// ```
    #[inline]
    pub fn float(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Draws a whole number in `range`, each as likely as the others. [`Rng`] has an example.
    ///
    /// # Panics
    /// If the range is empty.
    #[track_caller]
    pub fn range(&mut self, range: RangeInclusive<i64>) -> i64 {
        assert!(!range.is_empty(), "cannot draw from the empty range {range:?}");
        let width = range.end().abs_diff(*range.start());
        let mask = u64::MAX.checked_shr(width.leading_zeros()).unwrap_or(0);
        loop {
            let offset = self.bits() & mask;
            if offset <= width {
                return range.start().wrapping_add_unsigned(offset);
            }
        }
    }
}

/// 64 bits that differ in each call and in each process.
pub(crate) fn entropy() -> u64 {
    // There, the keys of a `RandomState` can be the same in every run.
    #[cfg(target_os = "emscripten")]
    if let Ok(bits) = getrandom::u64() {
        return bits;
    }
    RandomState::new().hash_one(SystemTime::now())
}
