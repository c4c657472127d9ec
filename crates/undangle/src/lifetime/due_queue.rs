//! The order in which timers come up.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Token;

/// The greatest is the one due first, and among equals the one made first.
pub(super) struct Due {
    pub(super) time: f64,
    pub(super) token: Token,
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

/// Sorting many entries at once costs a fraction of passing each through a heap. So a batch that
/// is large beside `sorted` is merged into it, which is amortised like the doubling of a `Vec`.
#[derive(Default)]
pub(super) struct DueQueue {
    /// The next one last.
    sorted: Vec<Due>,
    heap: BinaryHeap<Due>,
}

impl DueQueue {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.sorted.len() + self.heap.len()
    }

    pub(super) fn capacity(&self) -> usize {
        self.sorted.capacity() + self.heap.capacity()
    }

    #[inline]
    pub(super) fn push(&mut self, due: Due) {
        self.heap.push(due);
    }

    pub(super) fn append(&mut self, batch: &mut Vec<Due>) {
        if 4 * batch.len() < self.sorted.len() {
            return self.heap.extend(batch.drain(..));
        }
        self.sorted.append(batch);
        self.sorted.sort_unstable_by_key(|due| !due.rank());
    }

    /// The next entry, unless it is due after `time`.
    #[inline]
    pub(super) fn pop_until(&mut self, time: f64) -> Option<Due> {
        if self.sorted.last() > self.heap.peek() {
            return self.sorted.pop_if(|next| next.time <= time);
        }
        self.heap.peek().filter(|next| next.time <= time)?;
        self.heap.pop()
    }

    /// Entries that are soon to come: every so often a batch, and otherwise none.
    #[inline]
    pub(super) fn next_batch(&self) -> &[Due] {
        const BATCH: usize = 16;
        let is_time = self.sorted.len().is_multiple_of(BATCH);
        self.sorted.last_chunk::<BATCH>().filter(|_| is_time).map_or(&[], |batch| batch)
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&Due) -> bool) {
        self.sorted.retain(&keep);
        self.heap.retain(&keep);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.sorted.shrink_to_fit();
        self.heap.shrink_to_fit();
    }

    pub(super) fn drain(&mut self) -> impl Iterator<Item = Due> {
        self.sorted.drain(..).chain(self.heap.drain())
    }

    #[cfg(feature = "_testing")]
    pub(super) fn iter(&self) -> impl Iterator<Item = &Due> {
        self.sorted.iter().chain(&self.heap)
    }
}
