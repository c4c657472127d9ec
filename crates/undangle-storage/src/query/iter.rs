//! A query as an iterator.

use std::fmt;

use super::filter::RowTest;
use super::runs::{Run, Runs};
use super::{Filter, Selection, Terms};

/// The iterator over a `Query`. `for_each` and `fold` run as plain loops over arrays.
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct QueryIter<'w, Q: Terms, F: RowTest = ()> {
    current: Option<Run<'w, Q>>,
    runs: Runs<'w, Q, F>,
}

impl<'w, Q: Terms, F: Filter<Q>> IntoIterator for Selection<'w, Q, F> {
    type Item = Q::Item<'w>;
    type IntoIter = QueryIter<'w, Q, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        QueryIter { current: None, runs: Runs::new(self) }
    }
}

impl<'w, Q: Terms, F: Filter<Q>> Iterator for QueryIter<'w, Q, F> {
    type Item = Q::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = self.current.as_mut().and_then(Run::next) {
                return Some(item);
            }
            self.current = Some(self.runs.next()?);
        }
    }

    #[inline(always)]
    fn fold<A, G: FnMut(A, Self::Item) -> A>(mut self, init: A, mut f: G) -> A {
        let mut accumulator = init;
        while let Some(run) = self.current.take().or_else(|| self.runs.next()) {
            accumulator = run.fold_alone(accumulator, &mut f);
        }
        accumulator
    }
}

impl<Q: Terms, F: RowTest> fmt::Debug for QueryIter<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}
