//! Telling numbers by their low bits alone, with nothing lost.
//!
//! A client guesses each number from the value that it has and that value's trend, and takes the number
//! with the bits that it is sent that is nearest to its guess. The server does not know which of the recent
//! values the client has, so it sends enough bits to cover the guess from each. No update thus depends on
//! another's arrival.

use smallvec::{SmallVec, smallvec};
use undangle::Result;

use super::Numbers;
use crate::errors::malformed;

/// A number of which only the lowest `width` bits count.
#[derive(Clone, Copy)]
pub(crate) struct LowBits {
    pub(super) number: u64,
    pub(super) width: u32,
}

impl LowBits {
    /// `distances` has every bit that is in the distance of any guess from the number.
    #[inline]
    fn new(number: u64, distances: u64) -> Self {
        let width = distances.checked_ilog2().map_or(0, |highest| (highest + 2).min(u64::BITS));
        Self { number, width }
    }

    /// Gives the number with these bits that is nearest to a guess.
    fn nearest(self, guess: u64) -> u64 {
        if self.width == 0 {
            return guess;
        }
        let unused = u64::BITS - self.width;
        let distance = (self.number.wrapping_sub(guess) << unused).cast_signed() >> unused;
        guess.wrapping_add_signed(distance)
    }
}

/// The low bits of a value's numbers, and then those of its trends if they have changed.
pub(crate) type Digest = SmallVec<[LowBits; 3]>;

/// Makes the digest that tells `numbers` to a client with any of these others, each from so many stamps ago.
pub(crate) fn digest<'a>(
    numbers: &Numbers,
    known: impl Iterator<Item = (&'a Numbers, u64)>,
) -> Digest {
    let distance = |a: u64, b: u64| a.wrapping_sub(b).cast_signed().unsigned_abs();
    let mut distances: SmallVec<[(u64, u64); 4]> = smallvec![(0, 0); numbers.bits.len()];
    for (former, age) in known {
        for (position, (of_number, of_trend)) in distances.iter_mut().enumerate() {
            *of_number |= distance(numbers.bits[position], former.extrapolate(position, age));
            *of_trend |= distance(numbers.trend(position), former.trend(position));
        }
    }
    let all = distances.iter().enumerate();
    let mut digest =
        Digest::from_iter(all.clone().map(|(n, it)| LowBits::new(numbers.bits[n], it.0)));
    if distances.iter().any(|&(_, of_trend)| of_trend != 0) {
        digest.extend(all.map(|(n, it)| LowBits::new(numbers.trend(n), it.1)));
    }
    digest
}

/// Finds the numbers that a digest stands for, from those of so many stamps ago.
pub(crate) fn restore(digest: &[LowBits], former: &Numbers, age: u64) -> Result<Numbers> {
    let count = former.bits.len();
    let halves =
        digest.split_at_checked(count).filter(|(_, rest)| [0, count].contains(&rest.len()));
    let (bits, trends) =
        halves.ok_or_else(|| malformed("a value has the wrong count of numbers"))?;
    let bits = bits.iter().enumerate().map(|(n, low)| low.nearest(former.extrapolate(n, age)));
    let mut numbers = Numbers { bits: bits.collect(), trends: former.trends.clone() };
    if !trends.is_empty() {
        let trends = trends.iter().enumerate().map(|(n, low)| low.nearest(former.trend(n)));
        numbers.set_trends(&Vec::from_iter(trends));
    }
    Ok(numbers)
}
