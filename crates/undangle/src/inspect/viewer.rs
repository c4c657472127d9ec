//! Walking an extension's values, which may be shared, circular and of any depth.

use std::ops::ControlFlow;
use std::vec;

use rustc_hash::FxHashSet;
use undangle_reflect::Value;
use undangle_storage::{ComponentId, Result};

use super::path::Step;
use super::{Leaf, Path, WaitingCall};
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

    /// The tables besides its [state](Self::state) that all its code can reach, with their names.
    fn roots(&mut self) -> Vec<(String, Node)> {
        Vec::new()
    }

    /// What a [`Node::Code`] holds, or what a table holds besides its entries.
    fn parts(&mut self, _object: u64) -> Vec<(Part, Node)> {
        Vec::new()
    }

    /// What the function or the task of a callback holds; `None` if it is not this extension's.
    fn script(&mut self, _script: &dyn Payload) -> Option<Vec<(Part, Node)>> {
        None
    }

    /// The calls in which a task waits, from the innermost; `None` if it is not this extension's.
    fn waiting_calls(&mut self, _task: &dyn Payload) -> Option<Vec<WaitingCall>> {
        None
    }
}

/// One of an extension's values.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Node {
    /// One with no others inside.
    Leaf(Leaf),
    /// A table, by a number of the viewer's choosing.
    Table(u64),
    /// A function, a coroutine or a variable, by a number that no table has, and in a few words. A
    /// visit shows only the words, and a [search](World::search) goes into its [parts](Viewer::parts).
    Code(u64, &'static str),
}

/// What a value is to the object that holds it, if it is no table's entry.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Part {
    /// A variable of a function or of a coroutine.
    Variable {
        /// The script that declares it.
        script: String,
        /// The variable's name.
        name: String,
        /// Whether the script's top level declares it, so that any function there may share it.
        is_top_level: bool,
    },
    /// A table's metatable.
    Metatable,
    /// What a task has been started with.
    Data,
    /// What a path does not mention, such as the value of a variable or the body of a task.
    Content,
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
            Node::Code(_, what) => Leaf::Opaque(what.to_owned()),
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
            waiting.push((step_under(key), value));
        }
        Open { table, waiting: waiting.into_iter(), next_page }
    }
}

/// The step to what a table has under a key.
pub(super) fn step_under(key: Node) -> Step {
    Step::Entry(match key {
        Node::Leaf(leaf) => leaf,
        Node::Table(_) => Leaf::Opaque("a table".to_owned()),
        Node::Code(_, what) => Leaf::Opaque(what.to_owned()),
    })
}
