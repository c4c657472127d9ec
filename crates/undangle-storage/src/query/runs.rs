//! Turning a query into runs of rows. Every kind of loop is built on these.
//!
//! A run is a whole archetype, so a loop is a loop over arrays. Only a query that has a sparse component
//! or a list of entities has runs of one row.

use super::blocks::{self, BLOCK};
use super::candidates::{Span, Walk};
use super::filter::RowTest;
use super::terms::{Fetch, Slices, Stores};
use super::{Filter, Selection, Terms};
use crate::columns::ChangeMark;
use crate::entity::Entity;
use crate::slots::Location;
use crate::util::rarely;

/// The right to borrow some rows as `Q` says. No two runs of one query share a row.
pub struct Run<'w, Q: Terms> {
    entities: &'w [Entity],
    start: <Q::Fetch as Fetch>::Start,
    stampers: <Q::Fetch as Fetch>::Stampers<'w>,
    /// The stamp for the rows that it lends mutably.
    now: ChangeMark,
    at: Location,
    /// How many rows from `start` on have been lent, passed over or split off already.
    offset: usize,
}

// SAFETY: a run stands for borrows of components, which are `Send + Sync`, and of atomic stamps.
unsafe impl<Q: Terms> Send for Run<'_, Q> {}

impl<'w, Q: Terms> Run<'w, Q> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.entities.len() - self.offset
    }

    /// Where the next row is.
    #[inline(always)]
    pub(super) fn location(&self) -> Location {
        self.at.plus(self.offset)
    }

    /// Stamps the next row, and lends it.
    #[inline(always)]
    pub(crate) fn next<'a>(&mut self) -> Option<Q::Item<'a>>
    where
        'w: 'a,
    {
        let (row, entity) = (self.offset, self.entities.get(self.offset)?);
        // SAFETY: the row is within the run, and `offset` passes it, so it is lent only once.
        unsafe {
            Q::Fetch::each_stamper(self.stampers, &mut |it| it.mark(row, entity, self.now));
            self.offset = row + 1;
            Some(Q::Fetch::item(self.start, row))
        }
    }

    /// Lends the next row of a run that has no stamps, or has been stamped whole.
    #[inline(always)]
    fn next_unstamped<'a>(&mut self) -> Option<Q::Item<'a>>
    where
        'w: 'a,
    {
        let row = Some(self.offset).filter(|&row| row < self.entities.len())?;
        self.offset += 1;
        // SAFETY: the row is within the run, and `offset` has passed it, so it is lent only once.
        Some(unsafe { Q::Fetch::item(self.start, row) })
    }

    /// Lends each row in turn.
    #[inline]
    pub fn for_each(self, mut body: impl FnMut(Q::Item<'w>)) {
        self.fold((), &mut |(), item| body(item));
    }

    /// Stamps all the rows, and lends each in turn. `f` reaches the written columns only by its items.
    #[inline(always)]
    pub(crate) fn fold<A>(self, init: A, f: &mut impl FnMut(A, Q::Item<'w>) -> A) -> A {
        let (mut accumulator, mut first) = (init, self.offset);
        self.stamp_all();
        if blocks::are_faster_for::<Q::Fetch>() && first == 0 && self.len() >= BLOCK {
            first = self.len() / BLOCK * BLOCK;
            // SAFETY: none of these rows has been lent, and the loop below begins after them.
            accumulator = unsafe { Q::Fetch::fold_blocks(self.start, first, accumulator, f) };
        }
        for row in first..self.entities.len() {
            // SAFETY: the row is within the run, which this loop consumes, lending each row once.
            accumulator = f(accumulator, unsafe { Q::Fetch::item(self.start, row) });
        }
        accumulator
    }

    /// Stamps all the rows, and lends them at once.
    #[inline(always)]
    pub(crate) fn into_slices(self) -> Slices<'w, Q> {
        assert_eq!(self.offset, 0, "a run that has lent a row cannot lend them all");
        self.stamp_all();
        // SAFETY: none of the run's rows has been lent, and the run is consumed.
        unsafe { Q::Fetch::slice(self.start, self.entities.len()) }
    }

    #[inline(always)]
    fn stamp_all(&self) {
        let rows = self.offset..self.entities.len();
        Q::Fetch::each_stamper(self.stampers, &mut |stamper| {
            stamper.narrow(rows.clone()).mark_all(&self.entities[rows.clone()], self.now);
        });
    }

    /// Takes up to `rows` rows off the front.
    pub(crate) fn split_off_front(&mut self, rows: usize) -> Self {
        let offset = self.offset;
        self.offset += rows.min(self.len());
        Self { entities: &self.entities[..self.offset], offset, ..*self }
    }
}

/// A run whose rows have yet to pass a filter.
pub(crate) struct Unsifted<'w, Q: Terms, F: RowTest> {
    run: Run<'w, Q>,
    rows: F::Rows<'w>,
}

impl<'w, Q: Terms, F: Filter<Q>> Unsifted<'w, Q, F> {
    /// The run of a span, if that may match.
    ///
    /// # Safety
    /// The span is one of the query's storage, and has several rows only if neither the terms nor the
    /// filter go by row. If the terms write, the query has no other item of a row in use while the
    /// run lends that row or shows it to the filter.
    #[inline(always)]
    pub(super) unsafe fn over(span: Span<'w>, of: &Criteria<'w, Q, F>) -> Option<Self> {
        let (stores, Span { entities, at, .. }) = (of.stores?, span);
        let rows = F::rows(&of.filter, span, of.since)?;
        // SAFETY: the caller promises that the span is one of the query's storage.
        let start = unsafe { Q::Fetch::start(stores, span)? };
        let stampers = Q::Fetch::stampers(stores, start, span);
        Some(Self { run: Run { entities, start, stampers, now: of.now, at, offset: 0 }, rows })
    }

    /// Passes over the rows that fail the filter, and gives the run from the first that passes.
    #[inline(always)]
    pub(super) fn seek(&mut self, filter: &F::State<'w>) -> Option<&mut Run<'w, Q>> {
        while self.run.offset < self.run.entities.len() {
            // SAFETY: the loop's condition says that a row is left.
            if unsafe { self.admits_next(filter) } {
                return Some(&mut self.run);
            }
            self.run.offset += 1;
        }
        None
    }

    /// The run of one row, if that passes the filter.
    ///
    /// # Safety
    /// The run has a next row.
    #[inline(always)]
    pub(super) unsafe fn into_passing(self, filter: &F::State<'w>) -> Option<Run<'w, Q>> {
        // SAFETY: the caller's promise.
        unsafe { self.admits_next(filter) }.then_some(self.run)
    }

    /// Whether the next row passes the filter.
    ///
    /// # Safety
    /// The run has a next row.
    #[inline(always)]
    unsafe fn admits_next(&self, filter: &F::State<'w>) -> bool {
        // SAFETY: the row is within the run, by the caller's promise. It has passed the tests that keep
        // it from other queries, and this item ends before the run lends it.
        let item = || unsafe { Q::Fetch::item(self.run.start, self.run.offset) };
        F::admits(filter, self.rows, self.run.offset)
            && (!F::LOOKS_AT_ITEMS || F::admits_item(filter, &item()))
    }

    /// Takes off the next rows that pass the filter and lie side by side.
    #[inline(always)]
    fn next_stretch(&mut self, filter: &F::State<'w>) -> Option<Span<'w>> {
        let first = self.seek(filter)?.offset;
        self.run.offset += 1;
        // SAFETY: the filter is asked only while a row is left.
        while self.run.len() > 0 && unsafe { self.admits_next(filter) } {
            self.run.offset += 1;
        }
        let end = self.run.offset;
        // The row that has failed is not asked about again.
        self.run.offset += self.run.len().min(1);
        Some(Span::new(&self.run.entities[first..end], self.run.at.plus(first)))
    }
}

/// What a query asks of a row.
pub(crate) struct Criteria<'w, Q: Terms, F: RowTest> {
    /// `None` if nothing can match.
    pub(super) stores: Option<Stores<'w, Q>>,
    pub(super) filter: F::State<'w>,
    /// The moment from which changes count.
    pub(super) since: ChangeMark,
    /// The stamp of what it lends mutably.
    pub(super) now: ChangeMark,
}

/// The runs of one loop.
pub(crate) struct Runs<'w, Q: Terms, F: RowTest> {
    walk: Walk<'w>,
    by_row: bool,
    criteria: Criteria<'w, Q, F>,
    current: Option<Unsifted<'w, Q, F>>,
}

impl<'w, Q: Terms, F: Filter<Q>> Runs<'w, Q, F> {
    #[inline(always)]
    pub(crate) fn new(query: Selection<'w, Q, F>) -> Self {
        let Selection { candidates, criteria, .. } = query;
        let by_row = candidates.are_listed()
            || F::goes_by_row(&criteria.filter)
            || criteria.stores.is_some_and(Q::Fetch::goes_by_row);
        Self { walk: candidates.walk(), by_row, criteria, current: None }
    }

    /// Begins the first run, and says whether that is the only one, and has no stamps.
    #[inline(always)]
    pub(crate) fn begin(&mut self) -> bool {
        self.current = self.next_unsifted();
        let (Some(current), Some(stores)) = (&self.current, self.criteria.stores) else {
            return false;
        };
        let (filter, mut has_stamps) = (&self.criteria.filter, false);
        Q::Fetch::each_stamper(current.run.stampers, &mut |_| has_stamps = true);
        let may_match = |id| Q::Fetch::may_match(stores, id) && F::may_admit(filter, id);
        !has_stamps && !self.by_row && !self.walk.seek_archetype(may_match)
    }

    /// Lends the next match of such a run.
    #[inline(always)]
    pub(crate) fn next_of_only_run(&mut self) -> Option<Q::Item<'w>> {
        self.current.as_mut()?.seek(&self.criteria.filter)?.next_unstamped()
    }

    /// Lends the next match.
    #[inline(always)]
    pub(crate) fn next_item(&mut self) -> Option<Q::Item<'w>> {
        loop {
            if let Some(run) = self.current.as_mut().and_then(|it| it.seek(&self.criteria.filter)) {
                return run.next();
            }
            self.current = Some(self.next_unsifted()?);
        }
    }

    /// Lends each match in turn, with its location.
    #[inline(always)]
    pub(crate) fn for_each(mut self, mut body: impl FnMut(Location, Q::Item<'w>)) {
        while let Some(mut unsifted) = self.next_unsifted() {
            if !F::TESTS_ROWS {
                unsifted.run.stamp_all();
            }
            while let Some(run) = unsifted.seek(&self.criteria.filter) {
                let location = run.location();
                let item = if F::TESTS_ROWS { run.next() } else { run.next_unstamped() };
                body(location, item.expect("a row has passed"));
            }
        }
    }

    /// Lends each match in turn. `f` reaches the written columns only by its items.
    #[inline(always)]
    pub(crate) fn fold<A>(mut self, init: A, mut f: impl FnMut(A, Q::Item<'w>) -> A) -> A {
        let mut accumulator = init;
        while let Some(mut unsifted) = self.current.take().or_else(|| self.next_unsifted()) {
            if !F::TESTS_ROWS {
                accumulator = unsifted.run.fold(accumulator, &mut f);
                continue;
            }
            while let Some(item) = unsifted.seek(&self.criteria.filter).and_then(Run::next) {
                accumulator = f(accumulator, item);
            }
        }
        accumulator
    }

    /// Whether nothing matches. No row is stamped.
    pub(crate) fn are_empty(mut self) -> bool {
        while let Some(mut unsifted) = self.next_unsifted() {
            if unsifted.seek(&self.criteria.filter).is_some() {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn next_unsifted(&mut self) -> Option<Unsifted<'w, Q, F>> {
        let (stores, filter) = (self.criteria.stores?, &self.criteria.filter);
        loop {
            let span = if self.by_row {
                rarely();
                self.walk
                    .next_row(|id| Q::Fetch::may_match(stores, id) && F::may_admit(filter, id))?
            } else {
                self.walk.next_archetype()?
            };
            // SAFETY: the walk is over the query's storage and gives each row once, singly if `by_row`.
            if let Some(unsifted) = unsafe { Unsifted::over(span, &self.criteria) } {
                return Some(unsifted);
            }
        }
    }
}

/// Gives runs whose rows all match.
impl<'w, Q: Terms, F: Filter<Q>> Iterator for Runs<'w, Q, F> {
    type Item = Run<'w, Q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Run<'w, Q>> {
        if !F::TESTS_ROWS {
            return self.next_unsifted().map(|unsifted| unsifted.run);
        }
        loop {
            let Criteria { stores, ref filter, since, now } = self.criteria;
            if let Some(span) = self.current.as_mut().and_then(|it| it.next_stretch(filter)) {
                let unfiltered = Criteria::<Q, ()> { stores, filter: (), since, now };
                // SAFETY: the stretch is part of the current run, so it is one row if the terms go by
                // row. That run has passed over it without lending it.
                return unsafe { Unsifted::over(span, &unfiltered) }.map(|unsifted| unsifted.run);
            }
            self.current = Some(self.next_unsifted()?);
        }
    }
}
