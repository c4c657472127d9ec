//! Finding the scopes or the loops that an instruction lies in, without looking at all the others.

use std::iter::successors;
use std::ops::Range;

/// Ranges of instructions, which lie inside one another or apart.
pub(crate) struct Spans {
    ranges: Vec<Range<usize>>,
    /// For each, the last earlier one that had not ended where it begins.
    outer: Vec<Option<usize>>,
}

impl Spans {
    /// Indexes ranges that are in the order of their starts.
    pub(crate) fn new(ranges: impl Iterator<Item = Range<usize>>) -> Self {
        let ranges: Vec<_> = ranges.collect();
        let (mut open, mut outer) = (Vec::<usize>::new(), Vec::new());
        for (position, range) in ranges.iter().enumerate() {
            while open.pop_if(|it| ranges[*it].end <= range.start).is_some() {}
            outer.push(open.last().copied());
            open.push(position);
        }
        Self { ranges, outer }
    }

    /// The positions of those that have an instruction, the outermost first, each with its start.
    pub(crate) fn around(&self, instruction: usize) -> impl Iterator<Item = (usize, usize)> {
        let latest = self.ranges.partition_point(|it| it.start <= instruction).checked_sub(1);
        let open: Vec<usize> = successors(latest, |&position| self.outer[position]).collect();
        let around = open.into_iter().rev().filter(move |&it| instruction < self.ranges[it].end);
        around.map(|position| (position, self.ranges[position].start))
    }
}
