//! Putting systems in order.

use rustc_hash::FxHashMap;
use undangle_storage::{Error, ErrorKind, Result};

/// Where a system runs among the others, by their names. They may be added later.
///
/// ```
/// # use undangle::prelude::*;
/// # let mut world = World::new();
/// let order = Order::new().after("input").before("draw");
/// world.add_system_ordered("move", order, |_: &mut World| {})?;
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Order {
    before: Vec<String>,
    after: Vec<String>,
}

impl Order {
    /// No constraint: the system runs after those added earlier.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs before the system called `name`.
    #[must_use]
    pub fn before(mut self, name: impl Into<String>) -> Self {
        self.before.push(name.into());
        self
    }

    /// Runs after the system called `name`.
    #[must_use]
    pub fn after(mut self, name: impl Into<String>) -> Self {
        self.after.push(name.into());
        self
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.before.iter().chain(&self.after).map(String::as_str)
    }
}

/// The positions of `systems` in running order: as added, except that a system pulls ahead of
/// itself those that must run first.
///
/// A name that is only mentioned counts as a system too. So a cycle is found when its last
/// constraint is added, and adding a system without constraints can never close one.
pub(crate) fn sort(systems: &[(&str, &Order)]) -> Result<Vec<usize>> {
    let mut graph = Graph::default();
    for (name, _) in systems {
        graph.node(name);
    }
    for (system, (_, order)) in systems.iter().enumerate() {
        for name in &order.after {
            let earlier = graph.node(name);
            graph.predecessors[system].push(earlier);
        }
        for name in &order.before {
            let later = graph.node(name);
            graph.predecessors[later].push(system);
        }
    }
    let mut sorted = graph.sort()?;
    sorted.retain(|&node| node < systems.len());
    Ok(sorted)
}

#[derive(Default)]
struct Graph<'a> {
    names: Vec<&'a str>,
    nodes: FxHashMap<&'a str, usize>,
    predecessors: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    OnPath,
    Done,
}

impl<'a> Graph<'a> {
    fn node(&mut self, name: &'a str) -> usize {
        *self.nodes.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.predecessors.push(Vec::new());
            self.names.len() - 1
        })
    }

    /// Sorts the nodes, depth first, with a stack of its own, since a script chooses how long a chain is.
    fn sort(mut self) -> Result<Vec<usize>> {
        // Descending, so that popping takes the one added first.
        self.predecessors.iter_mut().for_each(|nodes| nodes.sort_unstable_by(|a, b| b.cmp(a)));
        let mut visits = vec![Visit::NotYet; self.names.len()];
        let mut sorted = Vec::new();
        let mut path = Vec::new();
        for root in 0..self.names.len() {
            if visits[root] == Visit::NotYet {
                path.push(root);
            }
            while let Some(&node) = path.last() {
                visits[node] = Visit::OnPath;
                match self.predecessors[node].pop().map(|earlier| (earlier, visits[earlier])) {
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
        let circle = path.iter().skip_while(|&&node| node != repeated).chain([&repeated]);
        let names: Vec<String> = circle.map(|&node| format!("{:?}", self.names[node])).collect();
        let reason = format!("the order of systems is a cycle: {}", names.join(" after "));
        Error::new(ErrorKind::Cycle, reason)
    }
}
