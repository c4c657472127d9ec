//! Numbering the lists of field names that records have, so that a save has each list once.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use undangle_storage::{Error, ErrorKind, Result};

/// The names of a record's fields.
pub type Shape = Arc<[Arc<str>]>;

/// Fails for a field's name that is too long for a save. Any number of records can share a name, and
/// reading each takes time in proportion to it.
pub fn ensure_field_name_fits(name: &str) -> Result<()> {
    const LONGEST: usize = 4096;
    match name.len() <= LONGEST {
        true => Ok(()),
        false => Err(Error::new(
            ErrorKind::Limit,
            format_args!("a field's name in a save has at most {LONGEST} bytes: {name:.40}…"),
        )),
    }
}

/// The shapes that have been written.
///
/// serde gives a struct's names one at a time, and may leave some out. So they are followed through
/// a tree, in which a node stands for the names so far and remembers the step last taken from it.
pub(crate) struct Shapes {
    pub(crate) list: Vec<Shape>,
    numbers: FxHashMap<Shape, u16>,
    nodes: Vec<Node>,
    steps: FxHashMap<(Path, Address), Path>,
}

/// The names of a record so far.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Path(u32);

/// Equal addresses are equal names. Equal names at different addresses meet again in `numbers`.
type Address = (usize, usize);

#[derive(Default)]
struct Node {
    came_from: Option<(Path, &'static str)>,
    last_step: Option<(Address, Path)>,
    shape: Option<u16>,
}

impl Path {
    pub(crate) const EMPTY: Self = Self(0);
}

impl Default for Shapes {
    fn default() -> Self {
        Self {
            list: Vec::new(),
            numbers: FxHashMap::default(),
            nodes: vec![Node::default()],
            steps: FxHashMap::default(),
        }
    }
}

impl Shapes {
    #[inline]
    pub(crate) fn step(&mut self, from: Path, name: &'static str) -> Path {
        match self.nodes[from.0 as usize].last_step {
            Some((last, to)) if last == address(name) => to,
            _ => self.look_up_step(from, name),
        }
    }

    fn look_up_step(&mut self, from: Path, name: &'static str) -> Path {
        let to = *self.steps.entry((from, address(name))).or_insert_with(|| {
            self.nodes.push(Node { came_from: Some((from, name)), ..Node::default() });
            Path(self.nodes.len() as u32 - 1)
        });
        self.nodes[from.0 as usize].last_step = Some((address(name), to));
        to
    }

    #[inline]
    pub(crate) fn number_of_path(&mut self, path: Path) -> Result<u16> {
        self.nodes[path.0 as usize].shape.map_or_else(|| self.number_new_path(path), Ok)
    }

    #[cold]
    fn number_new_path(&mut self, path: Path) -> Result<u16> {
        let back = |path: Path| self.nodes[path.0 as usize].came_from;
        let steps = std::iter::successors(back(path), |&(earlier, _)| back(earlier));
        let mut names: Vec<Arc<str>> = steps.map(|(_, name)| name.into()).collect();
        names.reverse();
        let number = self.number(&names)?;
        self.nodes[path.0 as usize].shape = Some(number);
        Ok(number)
    }

    pub(crate) fn number(&mut self, names: &[Arc<str>]) -> Result<u16> {
        if let Some(&number) = self.numbers.get(names) {
            return Ok(number);
        }
        names.iter().try_for_each(|name| ensure_field_name_fits(name))?;
        let number = u16::try_from(self.list.len()).map_err(|_| {
            Error::new(ErrorKind::Limit, "a save has at most 65,536 different lists of field names")
        })?;
        let shape = Shape::from(names);
        self.list.push(shape.clone());
        self.numbers.insert(shape, number);
        Ok(number)
    }
}

#[inline]
fn address(name: &str) -> Address {
    (name.as_ptr().addr(), name.len())
}
