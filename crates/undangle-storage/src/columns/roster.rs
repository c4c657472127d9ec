//! Lists of entities as they were at one moment, which cost next to nothing to make.
//!
//! A script's loop must visit what matched when it began, whatever its body does, and may be left or may
//! wait at any step. So a table that such loops go over keeps its entities in a tree too, which they all
//! share. The next loop copies only the leaves that have changed.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::entity::Entity;

/// How many entities a leaf of a table's tree has, and how many children a branch.
const LEAF: usize = 128;
const FAN_OUT: usize = 32;

pub(crate) enum Node {
    Leaf(Leaf),
    Branch(Vec<Arc<Node>>),
}

pub(crate) struct Leaf {
    entities: Vec<Entity>,
    meter: Meter,
}

/// Counts the bytes in the leaves of one world.
#[derive(Clone, Default)]
pub(crate) struct Meter(Arc<AtomicUsize>);

impl Meter {
    pub(crate) fn bytes(&self) -> usize {
        self.0.load(Relaxed)
    }

    /// Makes a leaf that counts until it is dropped.
    pub(crate) fn leaf(&self, entities: Vec<Entity>) -> Arc<Node> {
        self.0.fetch_add(size_of_val(&*entities), Relaxed);
        Arc::new(Node::Leaf(Leaf { entities, meter: self.clone() }))
    }
}

impl Drop for Leaf {
    fn drop(&mut self) {
        self.meter.0.fetch_sub(size_of_val(&*self.entities), Relaxed);
    }
}

/// Entities that are still to be visited, in order. A clone shares them; see `DynamicQuery::roster`.
#[derive(Clone, Default)]
pub struct Roster {
    /// The nodes from the root down, each with how many of its parts have been passed.
    path: Vec<(Arc<Node>, usize)>,
}

impl Roster {
    pub(crate) fn new(root: Arc<Node>) -> Self {
        let mut roster = Self { path: vec![(root, 0)] };
        roster.find_next();
        roster
    }

    /// Some of the next entities. There are none only at the end.
    #[inline]
    pub fn ahead(&self) -> &[Entity] {
        match self.path.last().map(|(node, passed)| (&**node, *passed)) {
            Some((Node::Leaf(leaf), passed)) => &leaf.entities[passed..],
            _ => &[],
        }
    }

    /// Passes over so many of the entities [ahead](Self::ahead), or all of those.
    #[inline]
    pub fn pass(&mut self, count: usize) {
        let ahead = self.ahead().len();
        if let Some((_, passed)) = self.path.last_mut() {
            *passed += count.min(ahead);
        }
        if count >= ahead {
            self.find_next();
        }
    }

    /// Goes on to a leaf that has entities left, if there is one.
    fn find_next(&mut self) {
        while let Some((node, passed)) = self.path.last_mut() {
            match &**node {
                Node::Leaf(leaf) if *passed < leaf.entities.len() => return,
                Node::Branch(children) if *passed < children.len() => {
                    let child = children[*passed].clone();
                    *passed += 1;
                    self.path.push((child, 0));
                }
                _ => {
                    self.path.pop();
                }
            }
        }
    }
}

impl Iterator for Roster {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        let next = *self.ahead().first()?;
        self.pass(1);
        Some(next)
    }
}

impl fmt::Debug for Roster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// A table's entities as the last roster had them, and what has happened to those since.
#[derive(Default)]
pub(crate) struct Tree {
    root: Option<Arc<Node>>,
    len: usize,
    /// The fewest rows that the table has had since.
    shortest: usize,
    /// The numbers of the leaves in which a row has been replaced since.
    stale: BTreeSet<usize>,
}

impl Tree {
    /// Notes that the table's last row, whose number is given, has taken the place of another.
    #[inline(never)]
    pub(crate) fn note_removal(&mut self, row: usize, last: usize) {
        self.shortest = self.shortest.min(last);
        if row < self.shortest {
            self.stale.insert(row / LEAF);
        }
    }

    /// Brings the tree up to date, and returns its root.
    pub(crate) fn update(&mut self, entities: &[Entity], meter: &Meter) -> Arc<Node> {
        let len = entities.len();
        let is_unchanged = (self.len, self.shortest) == (len, len) && self.stale.is_empty();
        let root = match &self.root {
            Some(root) if is_unchanged => return root.clone(),
            _ => self.build(entities, 0, span_of_root(len), meter),
        };
        *self = Self { root: Some(root.clone()), len, shortest: len, stale: BTreeSet::new() };
        root
    }

    /// The node for the `span` rows from `first` on. It is the old one, unless they have changed.
    fn build(&self, entities: &[Entity], first: usize, span: usize, meter: &Meter) -> Arc<Node> {
        let (end, leaves) = (first + span, first / LEAF..(first + span) / LEAF);
        if end <= self.shortest && self.stale.range(leaves).next().is_none() {
            return self.old_node(first, span);
        }
        let rows = first..end.min(entities.len());
        if span == LEAF {
            return meter.leaf(entities[rows].to_vec());
        }
        let child = |first| self.build(entities, first, span / FAN_OUT, meter);
        Arc::new(Node::Branch(rows.step_by(span / FAN_OUT).map(child).collect()))
    }

    /// The old node for some rows, all of which the old tree had.
    fn old_node(&self, first: usize, span: usize) -> Arc<Node> {
        let mut node = self.root.as_ref().expect("it had rows");
        let mut covered = span_of_root(self.len);
        while let Node::Branch(children) = &**node
            && covered > span
        {
            covered /= FAN_OUT;
            node = &children[first / covered % FAN_OUT];
        }
        node.clone()
    }
}

/// How many rows the root of a tree with `len` of them has room for.
fn span_of_root(len: usize) -> usize {
    let mut span = LEAF;
    while span < len {
        span *= FAN_OUT;
    }
    span
}
