//! A query as an iterator.

use std::fmt;

use super::filter::RowTest;
use super::runs::Runs;
use super::{Filter, Selection, Terms};

/// The iterator over a `Query`. `for_each` and `fold` run as plain loops over arrays.
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct QueryIter<'w, Q: Terms, F: RowTest = ()> {
    runs: Runs<'w, Q, F>,
    /// Whether the matches lie in one archetype, and need no stamps. It never changes, so the compiler makes
    /// a `for` loop of its own for that case, which it can vectorise. It cannot do so across archetypes.
    is_one_array: bool,
}

impl<'w, Q: Terms, F: Filter<Q>> IntoIterator for Selection<'w, Q, F> {
    type Item = Q::Item<'w>;
    type IntoIter = QueryIter<'w, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        let mut runs = Runs::new(self);
        QueryIter { is_one_array: runs.begin(), runs }
    }
}

impl<'w, Q: Terms, F: Filter<Q>> Iterator for QueryIter<'w, Q, F> {
    type Item = Q::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.is_one_array { self.runs.next_of_only_run() } else { self.runs.next_item() }
    }

    #[inline(always)]
    fn fold<A, G: FnMut(A, Self::Item) -> A>(self, init: A, f: G) -> A {
        self.runs.fold(init, f)
    }
}

impl<Q: Terms, F: RowTest> fmt::Debug for QueryIter<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}
