//! Walking an extension's values, which may be shared, circular and of any depth.

use std::ops::ControlFlow;
use std::vec;

use rustc_hash::FxHashSet;
use undangle_reflect::Value;
use undangle_storage::{ComponentId, Result};

use super::path::Step;
use super::{Leaf, Path};
use crate::world::{Payload, World};

/// An extension whose values tools can look into; see [`World::view_extension`].
pub trait Viewable: Send + Sync + 'static {
    /// Begins one [visit](World::visit).
    fn viewer(&self) -> Box<dyn Viewer + '_>;
}

/// Shows an [`Extension`](crate::dynamic::Extension)'s values to one visit. Unlike a
/// [`Saver`](crate::save::Saver) it refuses none: what it cannot show is [`Leaf::Opaque`].
pub trait Viewer {
    /// What belongs to no entity, with the name that its users know it by.
    fn state(&mut self) -> Option<(&'static str, Node)>;

    /// What the key of an instance stands for.
    fn component(&mut self, component: ComponentId, key: u32) -> Node;

    /// The data of a timer or a task; `None` if it is not this extension's.
    fn payload(&mut self, payload: &dyn Payload) -> Option<Node>;

    /// Some entries of a table, from a position that is 0 or that an earlier page has given.
    fn entries(&mut self, table: u64, from: usize) -> Page;

    /// Replaces what a table has under one of the keys that it has shown.
    fn set(&mut self, world: &World, table: u64, key: &Value, value: &Value) -> Result<()>;
}

/// One of an extension's values.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Node {
    /// One with no others inside.
    Leaf(Leaf),
    /// A table, by a number of the viewer's choosing.
    Table(u64),
}

/// Keys and their values, and the position to go on from if there may be more.
pub type Page = (Vec<(Node, Node)>, Option<usize>);

/// A visitor that is also given the table that holds the leaf.
type Visitor<'a> = dyn FnMut(&Path, Leaf, Option<u64>) -> ControlFlow<()> + 'a;

struct Walk<'a> {
    viewer: &'a mut dyn Viewer,
    visitor: &'a mut Visitor<'a>,
    path: Path,
    seen: FxHashSet<u64>,
    /// The tables that the path goes through, in place of a recursion.
    open: Vec<Open>,
}

struct Open {
    table: u64,
    waiting: vec::IntoIter<(Step, Node)>,
    next_page: Option<usize>,
}

pub(crate) fn walk<'a>(
    viewer: &'a mut dyn Viewer,
    root: Node,
    visitor: &'a mut Visitor<'a>,
) -> ControlFlow<()> {
    let (path, seen, open) = Default::default();
    let mut walk = Walk { viewer, visitor, path, seen, open };
    walk.enter(root)?;
    while let Some((step, node)) = walk.next() {
        walk.path.0.truncate(walk.open.len() - 1);
        walk.path.0.push(step);
        walk.enter(node)?;
    }
    ControlFlow::Continue(())
}

impl Walk<'_> {
    fn enter(&mut self, node: Node) -> ControlFlow<()> {
        let leaf = match node {
            Node::Leaf(leaf) => leaf,
            Node::Table(table) if !self.seen.insert(table) => {
                Leaf::Opaque("a table shown elsewhere".to_owned())
            }
            Node::Table(table) => match self.read(table, 0) {
                Open { waiting, next_page: None, .. } if waiting.len() == 0 => Leaf::Empty,
                open => {
                    self.open.push(open);
                    return ControlFlow::Continue(());
                }
            },
        };
        (self.visitor)(&self.path, leaf, self.open.last().map(|open| open.table))
    }

    /// The next value of the innermost table that has one left.
    fn next(&mut self) -> Option<(Step, Node)> {
        loop {
            if let Some(next) = self.open.last_mut()?.waiting.next() {
                return Some(next);
            }
            if let Open { table, next_page: Some(position), .. } = self.open.pop()? {
                let rest = self.read(table, position);
                self.open.push(rest);
            }
        }
    }

    fn read(&mut self, table: u64, from: usize) -> Open {
        let (entries, next_page) = self.viewer.entries(table, from);
        let mut waiting = Vec::with_capacity(entries.len());
        for (key, value) in entries {
            if let Node::Table(_) | Node::Leaf(Leaf::Entity(_) | Leaf::Instance(_)) = key {
                waiting.push((Step::Key, key.clone()));
            }
            let key = match key {
                Node::Leaf(leaf) => leaf,
                Node::Table(_) => Leaf::Opaque("a table".to_owned()),
            };
            waiting.push((Step::Entry(key), value));
        }
        Open { table, waiting: waiting.into_iter(), next_page }
    }
}
