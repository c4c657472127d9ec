//! The slots that have changed, in a form that threads can add to and that is quick to list.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::util::set_bits;

const BITS: usize = u64::BITS as usize;

/// A bit for each slot, and above those a bit for each word of them that is not zero.
#[derive(Default)]
pub(crate) struct DirtySlots {
    words: Vec<AtomicU64>,
    summary: Vec<AtomicU64>,
}

impl DirtySlots {
    pub(crate) fn cover(&mut self, slots: usize) {
        if self.words.len() * BITS < slots {
            self.words.resize_with(slots.div_ceil(BITS), AtomicU64::default);
            self.summary.resize_with(self.words.len().div_ceil(BITS), AtomicU64::default);
        }
    }

    /// The slot is covered.
    #[inline]
    pub(crate) fn insert(&self, slot: usize) {
        let word = slot / BITS;
        if self.words[word].fetch_or(1 << (slot % BITS), Relaxed) == 0 {
            self.summary[word / BITS].fetch_or(1 << (word % BITS), Relaxed);
        }
    }

    /// Empties it, in the order of the slots.
    pub(crate) fn drain(&mut self, mut visit: impl FnMut(usize)) {
        for (group, summary) in self.summary.iter_mut().enumerate() {
            for word in take_bits(summary, group) {
                take_bits(&mut self.words[word], word).for_each(&mut visit);
            }
        }
    }
}

/// Clears the word with this number, and gives the numbers of the bits that were set.
fn take_bits(word: &mut AtomicU64, number: usize) -> impl Iterator<Item = usize> + use<> {
    set_bits(std::mem::take(word.get_mut())).map(move |bit| number * BITS + bit)
}
