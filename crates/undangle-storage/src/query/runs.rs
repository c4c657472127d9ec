//! Turning a query into runs of matching rows. Every kind of loop is built on these.
//!
//! A plain query's runs are whole archetypes, so its loop is a loop over arrays. One that must
//! look at each entity has runs of one row.

use super::blocks::{self, BLOCK};
use super::candidates::{Span, Walk};
use super::filter::{Row, RowTest};
use super::terms::{Fetch, Slices, Stores};
use super::{Filter, Selection, Terms};
use crate::columns::ChangeMark;
use crate::entity::Entity;
use crate::slots::Location;
use crate::util::{rarely, set_bits};

/// The right to borrow some rows as `Q` says. No two runs of one query share a row.
pub struct Run<'w, Q: Terms> {
    entities: &'w [Entity],
    start: <Q::Fetch as Fetch>::Start,
    at: Location,
    /// How many rows from `start` on have been lent or split off already.
    offset: usize,
}

// SAFETY: a run stands for borrows of components, which are `Send + Sync`.
unsafe impl<Q: Terms> Send for Run<'_, Q> {}

impl<'w, Q: Terms> Run<'w, Q> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.entities.len() - self.offset
    }

    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<Q::Item<'w>> {
        let row = self.offset;
        if row == self.entities.len() {
            return None;
        }
        self.offset += 1;
        // SAFETY: the row is within the run, and `offset` has passed it, so it is lent only once.
        Some(unsafe { Q::Fetch::item(self.start, row) })
    }

    /// Lends each row in turn.
    #[inline]
    pub fn for_each(self, mut body: impl FnMut(Q::Item<'w>)) {
        self.fold((), |(), _, item| body(item));
    }

    #[inline(always)]
    pub(crate) fn fold<A>(self, init: A, mut f: impl FnMut(A, Location, Q::Item<'w>) -> A) -> A {
        let mut accumulator = init;
        for row in self.offset..self.entities.len() {
            // SAFETY: the row is within the run, which this loop consumes, lending each row once.
            let item = unsafe { Q::Fetch::item(self.start, row) };
            accumulator =
                f(accumulator, Location { row: self.at.row + row as u32, ..self.at }, item);
        }
        accumulator
    }

    /// As [`fold`](Self::fold), and faster, where `f` reaches the written columns only by its items.
    #[inline(always)]
    pub(crate) fn fold_alone<A>(mut self, init: A, f: &mut impl FnMut(A, Q::Item<'w>) -> A) -> A {
        let mut accumulator = init;
        if blocks::are_faster_for::<Q::Fetch>() && self.offset == 0 && self.len() >= BLOCK {
            self.offset = self.len() / BLOCK * BLOCK;
            // SAFETY: none of these rows has been lent, and `offset` has passed them.
            accumulator = unsafe { Q::Fetch::fold_blocks(self.start, self.offset, accumulator, f) };
        }
        self.fold(accumulator, |accumulator, _, item| f(accumulator, item))
    }

    /// Lends every row with the answer of `test`. Within each group of 64, the rows that pass come first.
    #[inline(always)]
    pub(crate) fn partition(
        self,
        test: impl Fn(&Q::Item<'_>) -> bool,
        mut visit: impl FnMut(Location, Q::Item<'w>, bool),
    ) {
        const GROUP: usize = u64::BITS as usize;
        for first in (self.offset..self.entities.len()).step_by(GROUP) {
            let len = GROUP.min(self.entities.len() - first);
            let mut passed = 0;
            for place in 0..len {
                // SAFETY: the row is within the run, and this item ends before the row is lent.
                passed |=
                    u64::from(test(&unsafe { Q::Fetch::item(self.start, first + place) })) << place;
            }
            let failed = !passed & (u64::MAX >> (GROUP - len));
            for (places, answer) in [(passed, true), (failed, false)] {
                for row in set_bits(places).map(|place| first + place) {
                    // SAFETY: the row is within the run, which this loop consumes. It has either
                    // passed or failed, so it is lent once.
                    let item = unsafe { Q::Fetch::item(self.start, row) };
                    visit(Location { row: self.at.row + row as u32, ..self.at }, item, answer);
                }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn into_slices(self) -> Slices<'w, Q> {
        assert_eq!(self.offset, 0, "a run that has lent a row cannot lend them all");
        // SAFETY: none of the run's rows has been lent, and the run is consumed.
        unsafe { Q::Fetch::slice(self.start, self.entities.len()) }
    }

    /// Takes up to `rows` rows off the front.
    pub(crate) fn split_off_front(&mut self, rows: usize) -> Self {
        let offset = self.offset;
        self.offset += rows.min(self.len());
        Self { entities: &self.entities[..self.offset], start: self.start, at: self.at, offset }
    }
}

pub(crate) struct Runs<'w, Q: Terms, F: RowTest> {
    walk: Walk<'w>,
    stores: Option<Stores<'w, Q>>,
    filter: F::State<'w>,
    by_row: bool,
    since: ChangeMark,
    /// The stamp for rows lent mutably, or `None` if the rows are only being counted.
    now: Option<ChangeMark>,
}

impl<'w, Q: Terms, F: Filter<Q>> Runs<'w, Q, F> {
    #[inline(always)]
    pub(crate) fn new(query: Selection<'w, Q, F>) -> Self {
        let Selection { stores, candidates, filter, since, now, .. } = query;
        let by_row = candidates.are_listed()
            || F::goes_by_row(&filter)
            || stores.is_some_and(Q::Fetch::goes_by_row);
        Self { walk: candidates.walk(), stores, filter, by_row, since, now: Some(now) }
    }

    pub(crate) fn count_rows(mut self) -> usize {
        self.now = None;
        self.map(|run| run.len()).sum()
    }

    /// Whether nothing matches. No row is stamped.
    pub(crate) fn are_empty(mut self) -> bool {
        self.now = None;
        self.next().is_none()
    }

    #[inline(always)]
    fn next_row(&mut self, stores: Stores<'w, Q>) -> Option<Run<'w, Q>> {
        let may_match = |id| Q::Fetch::may_match(stores, id) && F::may_admit(&self.filter, id);
        loop {
            let span = self.walk.next_row(may_match)?;
            if let Some(run) = Run::of_row::<F>(stores, &self.filter, span, self.since) {
                if let Some(now) = self.now {
                    run.note_lent(stores, now);
                }
                return Some(run);
            }
        }
    }
}

impl<'w, Q: Terms, F: Filter<Q>> Iterator for Runs<'w, Q, F> {
    type Item = Run<'w, Q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Run<'w, Q>> {
        let stores = self.stores?;
        if self.by_row {
            rarely();
            return self.next_row(stores);
        }
        loop {
            let span = self.walk.next_archetype(|id| F::may_admit(&self.filter, id))?;
            if let Some(run) = Run::over(stores, span) {
                return Some(run);
            }
        }
    }
}

impl<'w, Q: Terms> Run<'w, Q> {
    /// The run of a span, if that matches. A span of several rows is given only when `Q` does not
    /// go by row.
    #[inline(always)]
    fn over(stores: Stores<'w, Q>, span: Span<'w>) -> Option<Self> {
        // SAFETY: a span is a part of an archetype's entities, not empty, with its location.
        let start = unsafe { Q::Fetch::start(stores, span.entities, span.at)? };
        Some(Self { entities: span.entities, start, at: span.at, offset: 0 })
    }

    /// The run of one row, if that matches and passes the filter. The query has not lent the row, or
    /// has it back.
    #[inline(always)]
    pub(super) fn of_row<F: Filter<Q>>(
        stores: Stores<'w, Q>,
        filter: &F::State<'w>,
        span: Span<'w>,
        since: ChangeMark,
    ) -> Option<Self> {
        if !F::admits(filter, Row { entity: span.entities[0], location: span.at, since }) {
            return None;
        }
        let run = Self::over(stores, span)?;
        if !F::LOOKS_AT_ITEMS {
            return Some(run);
        }
        // SAFETY: the row has passed the tests that keep it from other queries, and this item ends
        // before the run lends it.
        F::admits_item(filter, &unsafe { Q::Fetch::item(run.start, 0) }).then_some(run)
    }

    /// Stamps what a run of one row lends mutably.
    #[inline(always)]
    pub(super) fn note_lent(&self, stores: Stores<'_, Q>, now: ChangeMark) {
        Q::Fetch::note_lent(stores, self.start, self.entities[0], now);
    }
}
