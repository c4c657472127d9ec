//! Turning a query into runs of matching rows. Every kind of loop is built on these.
//!
//! A plain query's runs are whole archetypes, so its loop is a loop over arrays. One that must
//! look at each entity has runs of one row.

use super::blocks::{self, BLOCK};
use super::candidates::{Span, Walk};
use super::filter::{Condition, Row};
use super::terms::Fetch;
use super::{Selection, Terms};
use crate::columns::ChangeMark;
use crate::entity::Entity;
use crate::slots::{ArchetypeId, Location};
use crate::storage::Storage;
use crate::util::{rarely, set_bits};

/// The right to borrow some rows as `Q` says. No two runs of one query share a row.
pub struct Run<'w, Q: Fetch> {
    entities: &'w [Entity],
    start: Q::Start,
    at: Location,
    /// How many rows from `start` on have been lent or split off already.
    offset: usize,
}

// SAFETY: a run stands for borrows of components, which are `Send + Sync`.
unsafe impl<Q: Fetch> Send for Run<'_, Q> {}

impl<'w, Q: Fetch> Run<'w, Q> {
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
        Some(unsafe { Q::item(self.start, row) })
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
            let item = unsafe { Q::item(self.start, row) };
            accumulator =
                f(accumulator, Location { row: self.at.row + row as u32, ..self.at }, item);
        }
        accumulator
    }

    /// As [`fold`](Self::fold), and faster, where `f` reaches the written columns only by its items.
    #[inline(always)]
    pub(crate) fn fold_alone<A>(mut self, init: A, f: &mut impl FnMut(A, Q::Item<'w>) -> A) -> A {
        let mut accumulator = init;
        if blocks::are_faster_for::<Q>() && self.offset == 0 && self.len() >= BLOCK {
            self.offset = self.len() / BLOCK * BLOCK;
            // SAFETY: none of these rows has been lent, and `offset` has passed them.
            accumulator = unsafe { Q::fold_blocks(self.start, self.offset, accumulator, f) };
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
                passed |= u64::from(test(&unsafe { Q::item(self.start, first + place) })) << place;
            }
            let failed = !passed & (u64::MAX >> (GROUP - len));
            for (places, answer) in [(passed, true), (failed, false)] {
                for row in set_bits(places).map(|place| first + place) {
                    // SAFETY: the row is within the run, which this loop consumes. It has either
                    // passed or failed, so it is lent once.
                    let item = unsafe { Q::item(self.start, row) };
                    visit(Location { row: self.at.row + row as u32, ..self.at }, item, answer);
                }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn into_slices(self) -> Q::Slice<'w> {
        assert_eq!(self.offset, 0, "a run that has lent a row cannot lend them all");
        // SAFETY: none of the run's rows has been lent, and the run is consumed.
        unsafe { Q::slice(self.start, self.entities.len()) }
    }

    /// Takes up to `rows` rows off the front.
    pub(crate) fn split_off_front(&mut self, rows: usize) -> Self {
        let offset = self.offset;
        self.offset += rows.min(self.len());
        Self { entities: &self.entities[..self.offset], start: self.start, at: self.at, offset }
    }
}

pub(crate) struct Runs<'w, Q: Fetch, F> {
    walk: Walk<'w>,
    stores: Option<Q::Stores<'w>>,
    filter: F,
    by_row: bool,
    since: ChangeMark,
    /// The stamp for rows lent mutably, or `None` if the rows are only being counted.
    now: Option<ChangeMark>,
}

impl<'w, Q: Terms, F: Condition<Q>> Runs<'w, Q, F> {
    #[inline(always)]
    pub(crate) fn new(query: Selection<'w, Q, F>) -> Self {
        let Selection { storage, stores, candidates, filter, since } = query;
        let by_row =
            candidates.are_listed() || filter.goes_by_row() || stores.is_some_and(Q::goes_by_row);
        let now = Some(storage.now());
        Self { walk: candidates.walk(), stores, filter, by_row, since, now }
    }

    pub(crate) fn count_rows(mut self) -> usize {
        self.now = None;
        self.map(|run| run.len()).sum()
    }

    #[inline(always)]
    fn next_row(&mut self, stores: Q::Stores<'w>) -> Option<Run<'w, Q>> {
        loop {
            let span = self.walk.next_row(|id| may_match::<Q>(stores, &self.filter, id))?;
            let Some(run) = Run::<Q>::over(stores, span) else { continue };
            let (entity, location) = (span.entities[0], span.at);
            // SAFETY: the walk reaches each row once, and this item ends before the run lends it.
            let item = &unsafe { Q::item(run.start, 0) };
            if self.filter.admits(&Row { entity, location, item, since: self.since }) {
                if let Some(now) = self.now {
                    Q::note_lent(stores, entity, location, now);
                }
                return Some(run);
            }
        }
    }
}

impl<'w, Q: Terms, F: Condition<Q>> Iterator for Runs<'w, Q, F> {
    type Item = Run<'w, Q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Run<'w, Q>> {
        let stores = self.stores?;
        if self.by_row {
            rarely();
            return self.next_row(stores);
        }
        loop {
            let span = self.walk.next_archetype(|id| self.filter.may_admit(id))?;
            if let Some(run) = Run::over(stores, span) {
                return Some(run);
            }
        }
    }
}

impl<'w, Q: Fetch> Run<'w, Q> {
    /// The run of a span, if that matches. A span of several rows is given only when `Q` does not
    /// go by row.
    #[inline(always)]
    fn over(stores: Q::Stores<'w>, span: Span<'w>) -> Option<Self> {
        // SAFETY: a span is a part of an archetype's entities, not empty, with its location.
        let start = unsafe { Q::start(stores, span.entities, span.at)? };
        Some(Self { entities: span.entities, start, at: span.at, offset: 0 })
    }
}

/// One entity's item. The storage is borrowed as `Q` needs, and `Q` does not alias.
#[inline(always)]
pub(crate) fn fetch_one<'w, Q: Terms>(storage: &'w Storage, entity: Entity) -> Option<Q::Item<'w>> {
    let stores = Q::stores(storage)?;
    let span = Span::of(storage, entity)?;
    let mut run = Run::<Q>::over(stores, span)?;
    Q::note_lent(stores, entity, span.at, storage.now());
    run.next()
}

#[inline]
fn may_match<Q: Fetch>(stores: Q::Stores<'_>, filter: &impl Condition<Q>, id: ArchetypeId) -> bool {
    Q::may_match(stores, id) && filter.may_admit(id)
}
