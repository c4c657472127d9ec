//! Picking one page of a value's leaves in sorted order, without keeping them all.

use undangle::inspect::{Leaf, Path};

/// Collects one page of the leaves that it is offered, as if all of them had been sorted.
pub(super) struct SortedPage {
    skip: usize,
    size: usize,
    /// The leaves that may be on this page or an earlier one.
    kept: Vec<(Path, Leaf)>,
    /// A leaf that does not sort before this one is on a later page.
    bound: Option<Path>,
    pub(super) total: usize,
}

impl SortedPage {
    pub(super) fn new(skip: usize, size: usize) -> Self {
        Self { skip, size: size.max(1), kept: Vec::new(), bound: None, total: 0 }
    }

    pub(super) fn offer(&mut self, path: &Path, leaf: Leaf) {
        self.total += 1;
        if self.bound.as_ref().is_some_and(|bound| path.display_order(bound).is_ge()) {
            return;
        }
        self.kept.push((path.clone(), leaf));
        if self.kept.len() / 2 >= self.end() {
            self.drop_later_pages();
            self.bound = self.kept.last().map(|(path, _)| path.clone());
        }
    }

    /// Returns how many leaves come before the page, and the page. The last page stands in for one
    /// past the end.
    pub(super) fn finish(mut self) -> (usize, Vec<(Path, Leaf)>) {
        self.drop_later_pages();
        let last_page = self.total.saturating_sub(1) / self.size * self.size;
        let skip = if self.skip < self.total { self.skip } else { last_page };
        (skip, self.kept.split_off(skip))
    }

    fn end(&self) -> usize {
        self.skip.saturating_add(self.size)
    }

    fn drop_later_pages(&mut self) {
        self.kept.sort_by(|(a, _), (b, _)| a.display_order(b));
        self.kept.truncate(self.end());
    }
}
