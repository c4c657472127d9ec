//! Finding references, also those that only scripts' functions and coroutines hold.
//!
//! A search goes breadth first and into each object once, so each reference has one short path.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::{fmt, iter};

use rustc_hash::FxHashSet;
use undangle_reflect::Reflect;
use undangle_storage::Result;

use super::path::Step;
use super::subjects::Found;
use super::viewer::step_under;
use super::{CallbackInfo, Leaf, Node, Part, Path, Subject, Viewer, reflected};
use crate::callbacks::Token;
use crate::world::World;

/// What a [search](World::search) goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Area {
    /// One value, with the functions and coroutines in it. It leaves metatables, and the tables
    /// and functions in a top level's variables, to [`Scripts`](Self::Scripts): any number of
    /// values may lead to those.
    Value(Subject),
    /// The function or the task of one callback, likewise.
    Callback(Token),
    /// All that scripts reach from their state, globals, modules and systems, and then from the
    /// function or the task of each callback.
    Scripts,
}

/// Where the path of a [`Mention`] begins, or has come from if it begins at a variable.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Origin<'w> {
    /// At the subject of an [`Area::Value`].
    Value,
    /// At an extension's state, which has this name.
    State(&'static str),
    /// At a global, a module, a definition or a hook.
    Scripts,
    /// At the function or the task of a callback.
    Callback(CallbackInfo<'w>),
}

/// A reference that a [search](World::search) has found.
pub struct Mention<'a> {
    leaf: &'a Leaf,
    origin: Origin<'a>,
    path: &'a dyn Fn() -> Path,
}

impl<'a> Mention<'a> {
    /// The reference: a [`Leaf::Entity`] or a [`Leaf::Instance`].
    pub fn leaf(&self) -> &'a Leaf {
        self.leaf
    }

    /// What it has been reached from.
    pub fn origin(&self) -> Origin<'a> {
        self.origin
    }

    /// Builds the path to it, which takes as long as that is.
    pub fn path(&self) -> Path {
        (self.path)()
    }
}

impl fmt::Debug for Mention<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.path(), self.leaf)
    }
}

/// How far a [search](World::search) has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extent {
    /// The values that it has read, references or not.
    pub values: usize,
    /// Whether it has stopped at its limit, with more to read.
    pub is_cut_short: bool,
}

/// # Searching for references
impl World {
    /// Gives `visitor` each reference in an area, and reads at most `limit` values for that. Unlike
    /// a [visit](Self::visit), it goes into scripts' functions and coroutines.
    ///
    /// ```
    /// # use undangle::{prelude::*, inspect::Area, inspect::Leaf, inspect::Subject};
    /// #[derive(Reflect)]
    /// struct Patrol { posts: Vec<Entity> }
    ///
    /// let mut world = World::new();
    /// let tower = world.spawn(());
    /// let guard = world.spawn((Patrol { posts: vec![tower] },));
    /// let patrol = Subject::Component(guard, world.find_component("Patrol")?);
    /// let mut found = Vec::new();
    /// world.search(Area::Value(patrol), 100, |it| found.push((it.path(), it.leaf().clone())))?;
    /// assert_eq!(found[0].0.to_string(), "posts[1]");
    /// assert_eq!(found[0].1, Leaf::Entity(tower));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn search(
        &self,
        area: Area,
        limit: usize,
        mut visitor: impl FnMut(Mention<'_>),
    ) -> Result<Extent> {
        let mut tally = Tally { visitor: &mut visitor, limit, values: 0 };
        let flow = match area {
            Area::Value(subject) => match self.find_subject(subject)? {
                Found::Rust(value) => tally.search_reflected(value),
                Found::Copy(value) => tally.search_reflected(&value),
                Found::Extension(mut viewer, root) => {
                    Search::new(&mut *viewer, &mut tally, area).through_value(root)
                }
                Found::Opaque(_) => ControlFlow::Continue(()),
            },
            Area::Callback(token) => self.viewers().try_for_each(|(_, mut viewer)| {
                Search::new(&mut *viewer, &mut tally, area).through_callback(self, token)
            }),
            Area::Scripts => self.viewers().try_for_each(|(_, mut viewer)| {
                Search::new(&mut *viewer, &mut tally, area).through_scripts(self)
            }),
        };
        Ok(Extent { values: tally.values, is_cut_short: flow.is_break() })
    }
}

/// Counts what a search reads, and hands on what it finds.
struct Tally<'v> {
    visitor: &'v mut dyn FnMut(Mention<'_>),
    limit: usize,
    values: usize,
}

impl Tally<'_> {
    /// Counts one more value, or breaks off at the limit.
    fn count(&mut self) -> ControlFlow<()> {
        if self.values == self.limit {
            return ControlFlow::Break(());
        }
        self.values += 1;
        ControlFlow::Continue(())
    }

    fn search_reflected(&mut self, value: &dyn Reflect) -> ControlFlow<()> {
        reflected::walk(value, &mut Path::default(), &mut |path, leaf| {
            self.count()?;
            if leaf.is_reference() {
                let path = &|| path.clone();
                (self.visitor)(Mention { leaf: &leaf, origin: Origin::Value, path });
            }
            ControlFlow::Continue(())
        })
    }
}

/// How a search has come to a value.
#[derive(Clone, Copy)]
struct Way<'w> {
    origin: Origin<'w>,
    /// The position of its last step, unless it has none.
    last: Option<usize>,
    /// Whether it has led into a variable whose objects are outside the area.
    is_at_edge: bool,
}

impl<'w> Way<'w> {
    fn at(origin: Origin<'w>) -> Self {
        Self { origin, last: None, is_at_edge: false }
    }
}

/// One search of one extension's values.
struct Search<'a, 'v> {
    viewer: &'a mut dyn Viewer,
    tally: &'a mut Tally<'v>,
    /// Whether it goes into metatables and into the objects in top levels' variables.
    takes_shared: bool,
    seen: FxHashSet<u64>,
    /// The objects that have been met and are still to be read.
    pending: VecDeque<(Way<'a>, Node)>,
    /// Each step that has been taken, after the position of the one before it.
    steps: Vec<(Option<usize>, Step)>,
}

impl<'a, 'v> Search<'a, 'v> {
    fn new(viewer: &'a mut dyn Viewer, tally: &'a mut Tally<'v>, area: Area) -> Self {
        let (seen, pending, steps) = Default::default();
        Self { viewer, tally, takes_shared: area == Area::Scripts, seen, pending, steps }
    }

    fn through_value(&mut self, root: Node) -> ControlFlow<()> {
        self.meet(Way::at(Origin::Value), None, root)?;
        self.read_pending()
    }

    /// Searches [`Area::Scripts`]. Callbacks come last, so that each is given only what no name reaches.
    fn through_scripts(&mut self, world: &'a World) -> ControlFlow<()> {
        if let Some((name, state)) = self.viewer.state() {
            self.meet(Way::at(Origin::State(name)), None, state)?;
        }
        for (name, root) in self.viewer.roots() {
            self.meet(Way::at(Origin::Scripts), Some(Step::Root(name)), root)?;
        }
        self.read_pending()?;
        world.callbacks.records.iter_from(0).try_for_each(|(token, _)| {
            self.tally.count()?;
            self.through_callback(world, token)
        })
    }

    fn through_callback(&mut self, world: &'a World, token: Token) -> ControlFlow<()> {
        let Some(record) = world.callbacks.records.get(token) else {
            return ControlFlow::Continue(());
        };
        let Some(mut parts) = record.action.script().and_then(|it| self.viewer.script(&*it)) else {
            return ControlFlow::Continue(());
        };
        if record.action.data().is_some() {
            // That is a subject of its own.
            parts.retain(|(part, _)| *part != Part::Data);
        }
        let origin = world.callback_info(token).map_or(Origin::Scripts, Origin::Callback);
        self.meet_parts(Way::at(origin), parts)?;
        self.read_pending()
    }

    /// Reads the objects that have been met, and all that they lead to.
    fn read_pending(&mut self) -> ControlFlow<()> {
        while let Some((way, node)) = self.pending.pop_front() {
            if let Node::Table(table) = node {
                self.meet_entries(way, table)?;
            }
            if let Node::Table(object) | Node::Code(object, _) = node {
                let parts = self.viewer.parts(object);
                self.meet_parts(way, parts)?;
            }
        }
        ControlFlow::Continue(())
    }

    fn meet_entries(&mut self, way: Way<'a>, table: u64) -> ControlFlow<()> {
        let mut next_page = Some(0);
        while let Some(position) = next_page {
            let entries;
            (entries, next_page) = self.viewer.entries(table, position);
            for (key, value) in entries {
                if !is_plain(&key) {
                    self.meet(way, Some(Step::Key), key.clone())?;
                }
                self.meet(way, Some(step_under(key)), value)?;
            }
        }
        ControlFlow::Continue(())
    }

    fn meet_parts(&mut self, way: Way<'a>, parts: Vec<(Part, Node)>) -> ControlFlow<()> {
        parts.into_iter().try_for_each(|(part, node)| match part {
            Part::Variable { script, name, is_top_level } => {
                let is_at_edge = is_top_level && !self.takes_shared;
                let anew = Way { is_at_edge, ..Way::at(way.origin) };
                self.meet(anew, Some(Step::Variable { script, name }), node)
            }
            Part::Metatable if self.takes_shared => self.meet(way, Some(Step::Metatable), node),
            Part::Metatable => ControlFlow::Continue(()),
            Part::Data => self.meet(way, Some(Step::Root("data".to_owned())), node),
            Part::Content if way.is_at_edge && !matches!(node, Node::Leaf(_)) => self.tally.count(),
            Part::Content => self.meet(way, None, node),
        })
    }

    /// Takes a step to a value. It reports a reference, and keeps a new object to be read.
    fn meet(&mut self, mut way: Way<'a>, step: Option<Step>, node: Node) -> ControlFlow<()> {
        self.tally.count()?;
        let is_wanted = match &node {
            Node::Leaf(leaf) => leaf.is_reference(),
            Node::Table(object) | Node::Code(object, _) => self.seen.insert(*object),
        };
        if !is_wanted {
            return ControlFlow::Continue(());
        }
        if let Some(step) = step {
            self.steps.push((way.last, step));
            way.last = Some(self.steps.len() - 1);
        }
        match &node {
            Node::Leaf(leaf) => {
                let path = &|| path_to(&self.steps, way.last);
                (self.tally.visitor)(Mention { leaf, origin: way.origin, path });
            }
            _ => self.pending.push_back((way, node)),
        }
        ControlFlow::Continue(())
    }
}

/// Whether a value neither is a reference nor can hold one.
fn is_plain(node: &Node) -> bool {
    matches!(node, Node::Leaf(leaf) if !leaf.is_reference())
}

/// Builds the path that ends with one of the steps.
fn path_to(steps: &[(Option<usize>, Step)], last: Option<usize>) -> Path {
    let backwards = iter::successors(last, |&position| steps[position].0);
    let mut path: Vec<_> = backwards.map(|position| steps[position].1.clone()).collect();
    path.reverse();
    Path(path)
}
