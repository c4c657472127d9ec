//! Changes that leave a save well formed and make it wrong. A changed byte mostly fails in the decoder,
//! and these get through to the code that builds closures and coroutines.

use super::tree::{Node, Tree, tag};
use crate::mutation::Mutator;

const NUMBERS: [u128; 10] = [
    0,
    1,
    255,
    65_536,
    i32::MAX as u128,
    u32::MAX as u128,
    i64::MAX as u128 - 1,
    i64::MAX as u128,
    u64::MAX as u128,
    i128::MAX as u128,
];

const FLOATS: [f64; 8] = [0.0, -0.0, 1.0, -1.5, 1e300, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// Kinds of record, fields and names that the game's saves have seldom or never.
#[rustfmt::skip]
const WORDS: [&str; 36] = [
    "running", "reference", "migrated", "unsaved", "builtin", "library", "transient", "attached",
    "metatable", "serials", "value", "xpcall", "status", "finished", "_G", "load", "require",
    "coroutine.close", "coroutine.resume", "coroutine.yield", "next", "pcall", "setmetatable",
    "string", "table.sort", "world", "__close", "__gc", "__index", "__mode", "__call", "__len",
    "(main coroutine)", "(strings)", "(components)", "(systems)",
];

/// Changes one value, or adds an object and refers to it.
pub fn change(mutator: &mut Mutator, tree: &mut Tree) -> Option<()> {
    let nodes = tree.nodes();
    let position = choose(mutator, &nodes)?;
    let (label, node) = nodes[position];
    let mut donors = Donors { mutator, nodes: &nodes, objects: &tree.objects };
    let mut new_object = None;
    let changed = match donors.mutator.below(12) {
        0 | 1 => donors.any(|other, _| other == label)?,
        2 => donors.any(|_, other| other.tag() == node.tag())?,
        3 => donors.any(|_, _| true)?,
        4 => donors.reference(),
        5 => donors.retyped(node)?,
        6 => {
            new_object = Some(donors.object()?);
            Node::Number(tag::TABLE, tree.objects.len() as u128)
        }
        _ => donors.varied(label, node.clone())?,
    };
    *tree.node_mut(position)? = changed;
    tree.objects.extend(new_object);
    Some(())
}

/// Picks a value. Half of the time each label is as likely as any other, so that rare fields get their turn.
fn choose(mutator: &mut Mutator, nodes: &[(&str, &Node)]) -> Option<usize> {
    let mut positions: Vec<usize> = (0..nodes.len()).collect();
    if mutator.below(2) == 0 {
        let mut labels: Vec<&str> = nodes.iter().map(|&(label, _)| label).collect();
        labels.sort_unstable();
        labels.dedup();
        let label = mutator.one_of(&labels)?;
        positions.retain(|&it| nodes[it].0 == label);
    }
    mutator.one_of(&positions)
}

/// The values of a save, as material for new ones.
struct Donors<'a> {
    mutator: &'a mut Mutator,
    nodes: &'a [(&'a str, &'a Node)],
    objects: &'a [Node],
}

impl Donors<'_> {
    /// Copies a value that fits, by its label and itself.
    fn any(&mut self, fits: impl Fn(&str, &Node) -> bool) -> Option<Node> {
        let fitting: Vec<_> = self.nodes.iter().filter(|(label, node)| fits(label, node)).collect();
        Some(self.mutator.one_of(&fitting)?.1.clone())
    }

    fn reference(&mut self) -> Node {
        Node::Number(tag::TABLE, self.mutator.below(self.objects.len()) as u128)
    }

    fn word(&mut self) -> Option<String> {
        self.mutator.one_of(&WORDS).map(str::to_owned)
    }

    /// Makes the record of an object: a copy of another, or a function of the library.
    fn object(&mut self) -> Option<Node> {
        if self.mutator.below(2) == 0 {
            return self.mutator.one_of(self.objects);
        }
        Some(Node::Record(vec![("builtin".into(), Node::Text(tag::TEXT, self.word()?.into()))]))
    }

    fn retyped(&mut self, node: &Node) -> Option<Node> {
        Some(match self.mutator.below(7) {
            0 => Node::Bare(self.mutator.one_of(&[tag::NIL, tag::FALSE, tag::TRUE])?),
            1 => Node::Number(tag::WHOLE, self.mutator.one_of(&NUMBERS)?),
            2 => Node::Float(self.mutator.one_of(&FLOATS)?),
            3 => Node::Text(tag::TEXT, self.word()?.into()),
            4 => Node::Some(Box::new(node.clone())),
            5 => Node::Group(tag::LIST, vec![node.clone()]),
            _ => Node::Group(self.mutator.one_of(&[tag::LIST, tag::MAP])?, Vec::new()),
        })
    }

    /// Makes a small change that keeps a value's type.
    fn varied(&mut self, label: &str, mut node: Node) -> Option<Node> {
        match &mut node {
            Node::Bare(tag) => *tag = if *tag == tag::TRUE { tag::FALSE } else { tag::TRUE },
            Node::Number(tag::TABLE, id) => *id = self.like_object(*id as usize)? as u128,
            Node::Number(kind @ (tag::ENTITY | tag::INSTANCE), _) => {
                return self.any(|_, other| other.tag() == *kind);
            }
            Node::Number(tag, number) => match self.mutator.below(6) {
                0 if *tag == tag::WHOLE => *tag = tag::NEGATIVE,
                1 | 2 => *number = self.mutator.one_of(&NUMBERS)?,
                3 => *number = number.saturating_add(1),
                4 => *number = number.saturating_sub(1),
                _ => *number = self.mutator.below(16) as u128,
            },
            Node::Float(number) => *number = self.mutator.one_of(&FLOATS)?,
            Node::Text(tag, bytes) => {
                self.mutator.binary(bytes);
                if str::from_utf8(bytes).is_err() {
                    *tag = tag::BYTES;
                }
            }
            Node::Some(content) => return Some((**content).clone()),
            Node::Group(tag, parts) => self.vary_group(label, *tag, parts)?,
            Node::Record(fields) => self.vary_record(fields)?,
        }
        Some(node)
    }

    /// Picks an object of the same kind as another.
    fn like_object(&mut self, id: usize) -> Option<usize> {
        let kind = self.objects.get(id)?.kind();
        let alike = (0..self.objects.len()).filter(|&it| self.objects[it].kind() == kind);
        self.mutator.one_of(&alike.collect::<Vec<_>>())
    }

    /// Drops, repeats, moves or adds an element or an entry.
    fn vary_group(&mut self, label: &str, tag: u8, parts: &mut Vec<Node>) -> Option<()> {
        let width = if tag == tag::MAP { 2 } else { 1 };
        let [start, other] = [(); 2].map(|()| self.mutator.below(parts.len() / width) * width);
        let chosen = start..parts.len().min(start + width);
        match self.mutator.below(6) {
            0 => drop(parts.drain(chosen)),
            1 => parts.truncate(start),
            2 => parts.extend_from_within(chosen),
            3 => parts.rotate_left(other),
            _ => {
                if tag == tag::MAP {
                    parts.push(Node::Text(tag::TEXT, self.word()?.into()));
                }
                parts.push(self.any(|other, _| other == label)?);
            }
        }
        Some(())
    }

    /// Drops, renames, moves or adds a field.
    fn vary_record(&mut self, fields: &mut Vec<(String, Node)>) -> Option<()> {
        let [chosen, other] = [(); 2].map(|()| self.mutator.below(fields.len()));
        match self.mutator.below(5) {
            0 if !fields.is_empty() => drop(fields.remove(chosen)),
            1 if !fields.is_empty() => fields.swap(chosen, other),
            2 => fields.get_mut(chosen)?.0 = self.word()?,
            3 => fields.push((self.word()?, self.reference())),
            _ => {
                let (label, value) = self.nodes[choose(self.mutator, self.nodes)?];
                fields.insert(chosen, (label.to_owned(), value.clone()));
            }
        }
        Some(())
    }
}
