//! The birth number of each entity.

use std::ops::Range;

use undangle_storage::grow_to;

/// A list of 64-bit numbers that are nearly always small, in little more than half the room.
#[derive(Clone, Default)]
pub(crate) struct Births {
    low_halves: Vec<u32>,
    /// As far as any is not 0.
    high_halves: Vec<u32>,
}

impl Births {
    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<u64> {
        let high = self.high_halves.get(index).copied().unwrap_or(0);
        Some(u64::from(high) << 32 | u64::from(*self.low_halves.get(index)?))
    }

    /// The number at an index that has been set.
    #[inline]
    pub(crate) fn at(&self, index: usize) -> u64 {
        self.get(index).expect("it has been born")
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, index: usize, birth: u64) {
        *grow_to(&mut self.low_halves, index, || 0) = birth as u32;
        let high = (birth >> 32) as u32;
        if high != 0 || index < self.high_halves.len() {
            *grow_to(&mut self.high_halves, index, || 0) = high;
        }
    }

    /// Sets the numbers from an index on, after which there are to be no others.
    pub(crate) fn set_last(&mut self, first: usize, births: Range<u64>) {
        self.high_halves.truncate(first);
        match (u32::try_from(births.start), u32::try_from(births.end)) {
            (Ok(start), Ok(end)) => {
                self.low_halves.resize(first, 0);
                self.low_halves.extend(start..end);
            }
            _ => (first..).zip(births).for_each(|(index, birth)| self.set(index, birth)),
        }
    }
}
