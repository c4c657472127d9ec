//! One part of one entity, as it is and as it has lately been.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use crate::wire::{Digest, Numbers, Packed, PartNumber, Stamp, digest};

/// A record's place in the cache. Unlike its id, this is used again.
pub(super) type Slot = usize;

/// The records that a value or an event refers to.
pub(super) type Mentions = SmallVec<[Slot; 2]>;

/// For how many stamps former numbers are kept. A client that is further behind gets the value whole.
const MEMORY: Stamp = 32;

/// A value with more numbers than this always crosses whole, since its past would take too much memory.
const MAX_NUMBERS: usize = 64;

/// The gains from stamp to stamp that are worth a trend. A smaller one takes few bits anyway.
const TRENDS: Range<u64> = 1 << 12..1 << 56;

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
        let has_layout = |new: &&mut Encoded| new.packed.layout == old.packed.layout;
        if let Some(new) = self.value.as_mut().filter(has_layout)
            && (1..=MAX_NUMBERS).contains(&old.packed.numbers.bits.len())
        {
            if let Some((_, oldest)) = self.former.back().filter(|&&(before, _)| before + 2 == now)
            {
                find_trends(oldest, &old.packed.numbers, &mut new.packed.numbers);
            }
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

    /// Tells its value at `now` to a client that has it as it was at `known`, or at any later stamp. It gives
    /// `None` if that takes more than its numbers.
    pub(super) fn digest(&self, known: Stamp, now: Stamp) -> Option<Digest> {
        let packed = &self.value.as_ref()?.packed;
        let first = self.former.iter().rposition(|&(since, _)| since <= known)?;
        let former = self.former.range(first..).map(|(since, numbers)| (*since, numbers));
        let states = former.chain([(self.changed, &packed.numbers)]);
        if now - known > 2 * MEMORY && states.clone().any(|(_, numbers)| numbers.trends.is_some()) {
            // Over so long, a guess could wrap around.
            return None;
        }

        // The guesses from one state lie between those from its first stamp and from its last.
        let ends = states.clone().skip(1).map(|(since, _)| since).chain([now]);
        let known_states = states.zip(ends).flat_map(|((since, numbers), end)| {
            let mut stamps = since.max(known)..end;
            [stamps.next(), stamps.next_back()]
                .into_iter()
                .flatten()
                .map(move |it| (numbers, now - it))
        });
        Some(digest(&packed.numbers, known_states))
    }
}

/// Gives numbers their trends, from what they were at the two stamps before. A float in even motion gains
/// the same in its bits each time, give or take its rounding.
fn find_trends(oldest: &Numbers, old: &Numbers, new: &mut Numbers) {
    let is_near = |a: u64, b: u64| a.wrapping_sub(b).cast_signed().unsigned_abs() <= 1;
    let trend = |position: usize| {
        let gain = new.bits[position].wrapping_sub(old.bits[position]);
        let is_steady = is_near(gain, old.bits[position].wrapping_sub(oldest.bits[position]));
        match old.trend(position) {
            trend if is_near(gain, trend) => trend,
            _ if is_steady && TRENDS.contains(&gain.cast_signed().unsigned_abs()) => gain,
            _ => 0,
        }
    };
    let trends = SmallVec::<[u64; 4]>::from_iter((0..new.bits.len()).map(trend));
    if old.trends.as_deref() == Some(&trends) {
        new.trends.clone_from(&old.trends);
    } else {
        new.set_trends(&trends);
    }
}
