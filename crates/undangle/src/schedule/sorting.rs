//! Putting systems in order.
//!
//! Each name has three nodes in a graph: its beginning, its system and its end. A set's members lie
//! between the set's beginning and its end, so sets and systems take the same constraints.

use rustc_hash::FxHashMap;
use undangle_storage::{Error, ErrorKind, Result};

use super::Order;

/// A system's place in the running order.
pub(super) struct Place {
    /// The system's position among the systems that were sorted.
    pub(super) position: usize,
    /// All the systems that it is told to follow are among so many first ones.
    pub(super) follows: usize,
}

/// The running order of `systems`: as added, except that a system pulls ahead of itself those that must
/// run first.
///
/// A name that is only mentioned counts as a system too. So a cycle is found when its last
/// constraint is added, and adding a system without constraints can never close one.
pub(super) fn sort(systems: &[(&str, &Order)], sets: &[(&str, &Order)]) -> Result<Vec<Place>> {
    let mut graph = Graph::default();
    for (name, _) in systems {
        graph.nodes_of(name);
    }
    for (name, order) in systems.iter().chain(sets) {
        graph.constrain(name, order);
    }

    let (mut places, mut follows) = (Vec::new(), vec![0; graph.predecessors.len()]);
    for node in graph.sort()? {
        follows[node] = graph.predecessors[node].iter().map(|&it| follows[it]).max().unwrap_or(0);
        if node % NODES == SYSTEM && node / NODES < systems.len() {
            places.push(Place { position: node / NODES, follows: follows[node] });
            follows[node] = places.len();
        }
    }
    Ok(places)
}

/// The nodes of one name, counted from its first.
pub(super) const BEGINNING: usize = 0;
pub(super) const SYSTEM: usize = 1;
pub(super) const END: usize = 2;
const NODES: usize = 3;

/// The edges that an order adds, each from the earlier node to the later. `nodes_of` gives a name's
/// first node.
pub(super) fn edges<'a>(
    name: &'a str,
    order: &'a Order,
    mut nodes_of: impl FnMut(&'a str) -> usize,
) -> Vec<(usize, usize)> {
    let (own, mut edges) = (nodes_of(name), Vec::new());
    edges.extend(order.after.iter().map(|earlier| (nodes_of(earlier) + END, own + BEGINNING)));
    edges.extend(order.before.iter().map(|later| (own + END, nodes_of(later) + BEGINNING)));
    for set in order.sets.iter().map(|set| nodes_of(set)) {
        edges.extend([(set + BEGINNING, own + BEGINNING), (own + END, set + END)]);
    }
    edges
}

#[derive(Default)]
struct Graph<'a> {
    names: Vec<&'a str>,
    first_nodes: FxHashMap<&'a str, usize>,
    predecessors: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    OnPath,
    Done,
}

impl<'a> Graph<'a> {
    /// The first node of a name, whose nodes are made when it is first mentioned.
    fn nodes_of(&mut self, name: &'a str) -> usize {
        *self.first_nodes.entry(name).or_insert_with(|| {
            let first = self.predecessors.len();
            self.names.push(name);
            self.predecessors.extend([vec![], vec![first + BEGINNING], vec![first + SYSTEM]]);
            first
        })
    }

    fn constrain(&mut self, name: &'a str, order: &'a Order) {
        for (earlier, later) in edges(name, order, |name| self.nodes_of(name)) {
            self.predecessors[later].push(earlier);
        }
    }

    /// Sorts the nodes, depth first, with a stack of its own, since a script chooses how long a chain is.
    fn sort(&mut self) -> Result<Vec<usize>> {
        self.predecessors.iter_mut().for_each(|nodes| nodes.sort_unstable());
        let mut unvisited: Vec<_> = self.predecessors.iter().map(|nodes| nodes.iter()).collect();
        let mut visits = vec![Visit::NotYet; self.predecessors.len()];
        let (mut sorted, mut path) = (Vec::new(), Vec::new());
        // A set's end pulls its members, which it must not do before anything has asked for it.
        let systems = (0..self.names.len()).map(|name| name * NODES + SYSTEM);
        for root in systems.chain(0..self.predecessors.len()) {
            if visits[root] == Visit::NotYet {
                path.push(root);
            }
            while let Some(&node) = path.last() {
                visits[node] = Visit::OnPath;
                match unvisited[node].next().map(|&earlier| (earlier, visits[earlier])) {
                    Some((earlier, Visit::NotYet)) => path.push(earlier),
                    Some((earlier, Visit::OnPath)) => return Err(self.cycle(&path, earlier)),
                    Some((_, Visit::Done)) => {}
                    None => {
                        visits[node] = Visit::Done;
                        sorted.extend(path.pop());
                    }
                }
            }
        }
        Ok(sorted)
    }

    fn cycle(&self, path: &[usize], repeated: usize) -> Error {
        let circle = path.iter().skip_while(|&&node| node != repeated);
        let mut names: Vec<String> =
            circle.map(|node| format!("{:?}", self.names[node / NODES])).collect();
        names.dedup();
        if names.len() == 1 || names.first() != names.last() {
            names.push(names[0].clone());
        }
        let reason = format!("the order of systems is a cycle: {}", names.join(" after "));
        Error::new(ErrorKind::Cycle, reason)
    }
}
