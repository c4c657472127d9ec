//! Telling apart the callbacks of a top level that run one function, by their data and by what they
//! have captured.

use rustc_hash::FxHashMap;

use super::layer::{Layer, Step};
use super::nodes::{Nodes, hash_of_leaf};
use crate::hash;
use crate::state::{Stack, Val};

/// Enough to get from a task through its body, a variable and a table to a table inside that.
const DEPTH: u8 = 5;

/// Hashes of what a callback was given when its top level ended.
#[derive(Clone, Copy, Default)]
pub(in crate::api) struct Fingerprint {
    pub(in crate::api) content: u64,
    /// Of its strings alone, which tend to name a thing, and to stay while its figures are tuned.
    pub(in crate::api) texts: u64,
}

impl Fingerprint {
    /// Adds a part under a name. The order of the parts does not count.
    fn add(&mut self, name: &[u8], part: Self) {
        for (sum, part) in [(&mut self.content, part.content), (&mut self.texts, part.texts)] {
            if part != 0 {
                *sum = sum.wrapping_add(hash::of_bytes(part, name));
            }
        }
    }
}

pub(super) fn of_originals(
    stack: &mut Stack<'_>,
    layer: &Layer,
    nodes: &Nodes,
) -> Vec<Fingerprint> {
    let mut reader = Reader { layer, nodes, known: FxHashMap::default() };
    let mut all = Vec::new();
    for original in &layer.trace.originals {
        let mut fingerprint = Fingerprint::default();
        stack.scope(|stack| {
            for is_data in [false, true] {
                let value = original.push(stack, is_data);
                fingerprint.add(&[is_data.into()], reader.read(stack, value, DEPTH));
            }
        });
        all.push(fingerprint);
    }
    all
}

struct Reader<'l> {
    layer: &'l Layer,
    nodes: &'l Nodes,
    /// By node and depth, since many callbacks may share one large table.
    known: FxHashMap<(usize, u8), Fingerprint>,
}

impl Reader<'_> {
    fn read(&mut self, stack: &mut Stack<'_>, value: Val<'_>, depth: u8) -> Fingerprint {
        let Some(&node) = self.nodes.by_address.get(&stack.address(value)) else {
            let content = hash_of_leaf(stack, value);
            return Fingerprint { content, texts: stack.as_bytes(value).map_or(0, |_| content) };
        };
        if self.has_name(node) {
            // Every closure of a function has the same variables of the top level, so those tell nothing.
            let path = stack.as_variable(value).map_or(self.nodes.all[node].hash, |_| 0);
            return Fingerprint { content: path, texts: path };
        }
        if let Some(&known) = self.known.get(&(node, depth)) {
            return known;
        }

        let (layer, mut fingerprint) = (self.layer, Fingerprint::default());
        if depth > 0 {
            stack.scope(|stack| {
                layer.visit_steps(stack, value, |stack, step, child| {
                    let part = self.read(stack, child, depth - 1);
                    match step {
                        Step::Name(name) => fingerprint.add(&name, part),
                        Step::Item(position) => {
                            fingerprint.add(&(position as u64).to_le_bytes(), part)
                        }
                        Step::Inner | Step::Callback(..) => fingerprint.add(&[], part),
                    }
                });
            });
        }
        self.known.insert((node, depth), fingerprint);
        fingerprint
    }

    /// Whether the path to a node begins with a name, and not with a callback.
    fn has_name(&self, node: usize) -> bool {
        let path = std::iter::successors(Some(node), |&it| self.nodes.all[it].parent);
        path.last().is_some_and(|root| matches!(self.nodes.all[root].step, Step::Name(_)))
    }
}
