//! The order in which timers come up.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Token;

/// When a timer comes up. The greatest is the one due first, and among equals the one made first.
pub(crate) struct Due {
    pub(crate) time: f64,
    pub(crate) token: Token,
}

impl Due {
    /// One number, so that a comparison has no branch. Times are never negative or NaN, so their
    /// bits are ordered as they are.
    #[inline]
    fn rank(&self) -> u128 {
        u128::from(self.time.to_bits()) << 64 | u128::from(self.token.serial)
    }
}

impl Ord for Due {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.rank().cmp(&self.rank())
    }
}

impl PartialOrd for Due {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Due {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Due {}

/// The timers by due time.
///
/// Sorting many entries at once costs a fraction of passing each through a heap. So a batch that
/// is large beside `sorted` is merged into it, which is amortised like the doubling of a `Vec`.
#[derive(Default)]
pub(crate) struct DueQueue {
    /// The next one last.
    sorted: Vec<Due>,
    heap: BinaryHeap<Due>,
}

impl DueQueue {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.sorted.len() + self.heap.len()
    }

    pub(crate) fn capacity(&self) -> usize {
        self.sorted.capacity() + self.heap.capacity()
    }

    #[inline]
    pub(crate) fn push(&mut self, due: Due) {
        self.heap.push(due);
    }

    pub(crate) fn append(&mut self, batch: &mut Vec<Due>) {
        if 4 * batch.len() < self.sorted.len() {
            return self.heap.extend(batch.drain(..));
        }
        self.sorted.append(batch);
        self.sorted.sort_unstable_by_key(|due| !due.rank());
    }

    /// The next entry, unless it is due after `time`.
    #[inline]
    pub(crate) fn pop_until(&mut self, time: f64) -> Option<Due> {
        if self.sorted.last() > self.heap.peek() {
            return self.sorted.pop_if(|next| next.time <= time);
        }
        self.heap.peek().filter(|next| next.time <= time)?;
        self.heap.pop()
    }

    /// Entries that are soon to come: every so often a batch, and otherwise none.
    #[inline]
    pub(crate) fn next_batch(&self) -> &[Due] {
        const BATCH: usize = 16;
        let is_time = self.sorted.len().is_multiple_of(BATCH);
        self.sorted.last_chunk::<BATCH>().filter(|_| is_time).map_or(&[], |batch| batch)
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Due) -> bool) {
        self.sorted.retain(&keep);
        self.heap.retain(&keep);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.sorted.shrink_to_fit();
        self.heap.shrink_to_fit();
    }

    pub(crate) fn drain(&mut self) -> impl Iterator<Item = Due> {
        self.sorted.drain(..).chain(self.heap.drain())
    }

    #[cfg(feature = "_testing")]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Due> {
        self.sorted.iter().chain(&self.heap)
    }
}
