//! One part of one entity, as it is and as it has lately been.

use std::borrow::Cow;
use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::wire::{Change, LowBits, Numbers, Packed, PartNumber, Stamp};

/// A record's place in the cache. Unlike its id, this is used again.
pub(super) type Slot = usize;

/// The records that a value or an event refers to.
pub(super) type Mentions = SmallVec<[Slot; 2]>;

/// For how many stamps former numbers are kept. A client that is further behind gets the value whole.
const MEMORY: Stamp = 32;

/// A value with more numbers than this always crosses whole, since its past would take too much memory.
const MAX_NUMBERS: usize = 64;

#[derive(PartialEq)]
pub(super) struct Encoded {
    /// The number of a component's instance.
    pub(super) instance: u32,
    pub(super) packed: Packed,
    pub(super) mentions: Mentions,
}

/// A part that an entity has or, for the sake of clients that lag, once had.
pub(super) struct Cell {
    pub(super) part: PartNumber,
    pub(super) changed: Stamp,
    pub(super) value: Option<Encoded>,
    /// The numbers that it has had under its present layout, each from its stamp on. The oldest is first.
    former: VecDeque<(Stamp, Numbers)>,
}

impl Cell {
    pub(super) fn new(part: PartNumber) -> Self {
        Self { part, changed: 0, value: None, former: VecDeque::new() }
    }

    /// Takes a new value, and gives what the old one mentioned.
    pub(super) fn replace(&mut self, value: Option<Encoded>, now: Stamp) -> Mentions {
        let since = std::mem::replace(&mut self.changed, now);
        let Some(old) = std::mem::replace(&mut self.value, value) else { return Mentions::new() };
        let has_layout = |new: &Encoded| new.packed.layout == old.packed.layout;
        if self.value.as_ref().is_some_and(has_layout)
            && (1..=MAX_NUMBERS).contains(&old.packed.numbers.len())
        {
            // Each has lasted until the stamp of the next.
            while self.former.get(1).is_some_and(|&(next, _)| next + MEMORY <= now) {
                self.former.pop_front();
            }
            self.former.push_back((since, old.packed.numbers));
        } else {
            self.former = VecDeque::new();
        }
        old.mentions
    }

    /// Describes its value to a client that has it as it was at `known`, or at any later stamp.
    pub(super) fn change_since(&self, known: Stamp) -> Option<Change<'_>> {
        let packed = &self.value.as_ref()?.packed;
        let Some(first) = self.former.iter().rposition(|&(since, _)| since <= known) else {
            return Some(Change::Whole(Cow::Borrowed(packed)));
        };
        let low_bits = |(position, &number): (usize, &u64)| {
            LowBits::of(number, self.former.range(first..).map(|(_, former)| former[position]))
        };
        Some(Change::Numbers(packed.numbers.iter().enumerate().map(low_bits).collect()))
    }
}
