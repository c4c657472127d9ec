//! Which of a save's objects and callbacks are the baseline's, and what play has changed in them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::World;
use undangle::reflect::Value;

use super::{Exporter, Goal};
use crate::api::baseline::{Baseline, Fingerprint, Mark, NodeId, Original, Step};
use crate::api::{convert, record};
use crate::state::{Stack, Table, Val};

/// How one object stands to the baseline.
#[derive(Default)]
struct Changes {
    /// A variable's mark. Or a table's for its metatable, for its list, and for each saved entry
    /// with a name.
    marks: Vec<Mark>,
    /// The names that a table has lost.
    removed: Vec<Value>,
}

/// The position of the list's mark.
const LIST: usize = 1;

impl Exporter {
    /// Lists the path of each object that has one, step by step, and each step after the one before it.
    pub(super) fn origins(&mut self, stack: &mut Stack<'_>, world: &World) -> Value {
        let numbers = if self.goal == Goal::Prefab {
            self.references.clone()
        } else {
            (0..self.numbers.count()).collect()
        };
        let baseline =
            if numbers.is_empty() { Baseline::default() } else { self.baseline(stack, world) };
        let (mut found, mut changed_lists) = (Vec::new(), FxHashSet::default());
        for number in numbers {
            stack.scope(|stack| {
                let object = self.numbers.push(stack, number);
                let node = baseline.node_of(stack, world, object)?;
                let changes = (self.goal != Goal::Prefab)
                    .then(|| self.changes(stack, &baseline, object, node))
                    .flatten();
                let is_changed = changes.as_ref().is_some_and(|it| {
                    !it.removed.is_empty() || it.marks.iter().any(|&it| it <= Mark::Kept)
                });
                changed_lists.extend(
                    baseline.node(node).list.filter(|_| is_changed).map(|list| (node.0, list)),
                );
                changed_lists.extend(
                    changes
                        .as_ref()
                        .filter(|it| it.marks.get(LIST) <= Some(&Mark::Kept))
                        .map(|_| node),
                );
                found.push((number, node, changes));
                Some(())
            });
        }

        let (mut rows, mut positions) = (Vec::new(), FxHashMap::default());
        for (number, node, changes) in found {
            let row = add_path(&baseline, node, &mut rows, &mut positions);
            record::add(&mut rows[row], "object", Value::Table(number as u64));
            // A list goes whole, with all that only it leads to.
            let is_in_changed_list = baseline
                .node(node)
                .list
                .is_some_and(|list| changed_lists.contains(&(node.0, list)));
            if let Some(Changes { mut marks, removed }) = changes.filter(|_| !is_in_changed_list) {
                if let Some(it) = marks.get_mut(LIST).filter(|_| changed_lists.contains(&node)) {
                    *it = Mark::Changed;
                }
                record::add(
                    &mut rows[row],
                    "marks",
                    Value::Bytes(marks.into_iter().map(Mark::to_byte).collect()),
                );
                if !removed.is_empty() {
                    record::add(&mut rows[row], "removed", Value::List(removed));
                }
            }
        }
        Value::List(rows)
    }

    fn changes(
        &mut self,
        stack: &mut Stack<'_>,
        baseline: &Baseline,
        object: Val<'_>,
        node: NodeId,
    ) -> Option<Changes> {
        if let Some(table) = stack.as_table(object) {
            return Some(self.changes_of_table(stack, baseline, table, node).unwrap_or_default());
        }
        let variable = stack.as_variable(object)?;
        let (value, earlier) = (stack.value_of(variable), baseline.value_of(stack, variable)?);
        let mark = if stack.are_identical(value, earlier) {
            baseline.mark(stack, (object, node), None, Some(value))
        } else {
            Mark::Changed
        };
        Some(Changes { marks: vec![mark], removed: Vec::new() })
    }

    /// Compares a table with its copy in the baseline. A transient has none.
    fn changes_of_table(
        &mut self,
        stack: &mut Stack<'_>,
        baseline: &Baseline,
        table: Table<'_>,
        node: NodeId,
    ) -> Option<Changes> {
        let (entries, earlier) = baseline.table(stack, table)?;
        let metatable = stack.metatable(table);
        let holder = (table.into(), node);
        let is_same = metatable.map(|it| stack.address(it)) == earlier.map(|it| stack.address(it));
        let own = if is_same {
            baseline.mark(stack, holder, None, metatable.map(Val::from))
        } else {
            Mark::Changed
        };
        let mut marks = vec![own, baseline.mark(stack, holder, None, None)];
        let mut unnamed = 0_i64;
        let mut removed = Vec::new();

        _ = self.for_each_saved_entry(stack, table, |_, stack, key, value| {
            let earlier = stack.get(entries, key);
            let name = Some(key).filter(|&it| stack.as_bytes(it).is_some());
            let mark = if stack.are_identical(value, earlier) {
                baseline.mark(stack, holder, name, Some(value))
            } else {
                Mark::Changed
            };
            if name.is_some() {
                marks.push(mark);
            } else {
                let of_key = stack
                    .as_integer(key)
                    .map_or_else(|| baseline.mark(stack, holder, None, Some(key)), |_| mark);
                (marks[LIST], unnamed) = (marks[LIST].min(mark).min(of_key), unnamed + 1);
            }
            Ok(())
        });
        stack.visit_pairs(entries, |stack, key, _| {
            let (now, name) = (stack.get(table, key), stack.as_bytes(key));
            removed.extend(name.filter(|_| stack.is_nil(now)).map(record::string));
            unnamed -= i64::from(name.is_none());
        });
        if unnamed != 0 {
            marks[LIST] = Mark::Changed;
        }
        Some(Changes { marks, removed })
    }

    /// Lists the originals, each with the number of its callback unless that has ended.
    pub(super) fn originals(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        baseline: &Baseline,
    ) -> Value {
        let fingerprints = baseline.fingerprints(stack, world);
        let describe =
            |((layer, original), fingerprint): ((usize, &Arc<Original>), Fingerprint)| {
                stack.scope(|stack| {
                    let (function, data) = (original.function(stack), original.push(stack, true));
                    record::of([
                        ("kind", record::text(original.copy.kind())),
                        ("layer", record::count(layer)),
                        ("seconds", Value::Float(original.copy.seconds())),
                        ("handler", original.copy.handler().map_or(Value::Nil, record::text)),
                        (
                            "function",
                            function.map_or(Value::Nil, |it| self.refer_to_function(stack, &it)),
                        ),
                        ("data", convert::to_scalar(stack, data)),
                        ("content", Value::Int(fingerprint.content.into())),
                        ("texts", Value::Int(fingerprint.texts.into())),
                        (
                            "callback",
                            self.callbacks
                                .get(&original.token)
                                .map_or(Value::Nil, |&it| Value::Int(it.into())),
                        ),
                    ])
                })
            };
        Value::List(baseline.originals().zip(fingerprints).map(describe).collect())
    }
}

/// Adds the steps to a node that `rows` lacks, and returns the position of the last.
fn add_path(
    baseline: &Baseline,
    last: NodeId,
    rows: &mut Vec<Value>,
    positions: &mut FxHashMap<NodeId, usize>,
) -> usize {
    let parent_of = |&(layer, node): &NodeId| Some((layer, baseline.node((layer, node)).parent?));
    let missing: Vec<_> = std::iter::successors(Some(last), parent_of)
        .take_while(|it| !positions.contains_key(it))
        .collect();
    for id in missing.into_iter().rev() {
        let node = baseline.node(id);
        let mut row = match &node.step {
            Step::Name(name) => record::of([("name", record::string(name))]),
            Step::Item(position) => record::of([
                ("item", record::count(*position)),
                ("hash", Value::Int(node.hash.into())),
            ]),
            Step::Inner => record::of([("inner", Value::Nil)]),
            Step::Callback(position, is_data) => {
                let earlier: usize =
                    baseline.layers().take(id.0).map(|layer| layer.trace.originals.len()).sum();
                record::of([
                    ("original", record::count(earlier + position)),
                    ("is_data", Value::Bool(*is_data)),
                ])
            }
        };
        if let Some(parent) = parent_of(&id) {
            record::add(&mut row, "parent", record::count(positions[&parent]));
        }
        positions.insert(id, rows.len());
        rows.push(row);
    }
    positions[&last]
}
