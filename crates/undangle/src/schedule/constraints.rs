//! Telling that one more order closes no cycle, without sorting all the systems again.

use std::slice;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Order;
use super::sorting::{BEGINNING, END, SYSTEM, edges};

/// The graph of [`sorting`](super::sorting), in both directions. Edges are only ever added, so it may
/// see a cycle that a removed system would have closed.
#[derive(Default)]
pub(super) struct Constraints {
    first_nodes: FxHashMap<String, usize>,
    predecessors: Vec<Vec<usize>>,
    successors: Vec<Vec<usize>>,
}

impl Constraints {
    /// The graph of some orders that have no cycle.
    pub(super) fn of(orders: &[(&str, &Order)]) -> Self {
        let mut graph = Self::default();
        for (name, order) in orders {
            edges(name, order, |it| graph.nodes_of(it)).into_iter().for_each(|it| graph.join(it));
        }
        graph
    }

    /// Adds an order. If that would close a cycle it returns false, and has added a part of it.
    pub(super) fn try_add(&mut self, name: &str, order: &Order) -> bool {
        for (earlier, later) in edges(name, order, |it| self.nodes_of(it)) {
            if self.has_path(later, earlier) {
                return false;
            }
            self.join((earlier, later));
        }
        true
    }

    fn nodes_of(&mut self, name: &str) -> usize {
        if let Some(&first) = self.first_nodes.get(name) {
            return first;
        }
        let first = self.predecessors.len();
        self.first_nodes.insert(name.to_owned(), first);
        self.predecessors.extend([vec![], vec![first + BEGINNING], vec![first + SYSTEM]]);
        self.successors.extend([vec![first + SYSTEM], vec![first + END], vec![]]);
        first
    }

    fn join(&mut self, (earlier, later): (usize, usize)) {
        self.predecessors[later].push(earlier);
        self.successors[earlier].push(later);
    }

    /// Searches from both ends in turns, and so costs only as much as the smaller search.
    fn has_path(&self, from: usize, to: usize) -> bool {
        let (forwards, backwards) =
            (search(&self.successors, from), search(&self.predecessors, to));
        forwards.zip(backwards).any(|(ahead, behind)| ahead == to || behind == from)
    }
}

/// Gives `start`, and then the far end of each edge that can be reached from it.
fn search(neighbours: &[Vec<usize>], start: usize) -> impl Iterator<Item = usize> {
    let mut seen = FxHashSet::from_iter([start]);
    let mut unvisited: Vec<slice::Iter<'_, usize>> = vec![neighbours[start].iter()];
    let rest = std::iter::from_fn(move || {
        loop {
            let Some(&node) = unvisited.last_mut()?.next() else {
                unvisited.pop();
                continue;
            };
            if seen.insert(node) {
                unvisited.push(neighbours[node].iter());
            }
            return Some(node);
        }
    });
    [start].into_iter().chain(rest)
}
