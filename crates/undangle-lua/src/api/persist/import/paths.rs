//! Following a save's paths through the baseline, and finding the objects whose paths have changed.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use undangle::reflect::Value;

use super::Import;
use super::saved::named_entries;
use crate::api::baseline::{Mark, NodeId, Step};
use crate::api::record::{self, Record};
use crate::api::{builtins, tables};
use crate::files;
use crate::state::{MODULES, Stack, Table, Val};

/// A search along the save's paths.
struct Search<'t> {
    /// By row: the rows that go on from it.
    children: Vec<Vec<usize>>,
    /// By row, from 1: the object that it has led to.
    found: Table<'t>,
    /// The rows that have been found, and whose paths are still to be followed.
    by_path: VecDeque<usize>,
    /// Those whose unchanged values are. That finds an object whose shortest path has gone, as when
    /// a local is renamed.
    by_value: VecDeque<usize>,
}

impl Search<'_> {
    fn has_found(&self, stack: &mut Stack<'_>, row: usize) -> bool {
        stack.scope(|stack| {
            let found = stack.get_element(self.found, row as i64 + 1);
            !stack.is_nil(found)
        })
    }
}

impl<'a> Import<'a> {
    /// Returns one of the save's origins: a step of a path.
    pub(super) fn row(&self, row: usize) -> Record<'a> {
        Record(&self.saved.notes.list("origins")[row])
    }

    /// Returns the row that another goes on from.
    pub(super) fn parent_row(&self, row: usize) -> Option<usize> {
        self.row(row).number("parent").filter(|&parent| parent < row)
    }

    /// Matches all that has a path. `originals` gives each saved one's match.
    pub(super) fn follow_paths(&mut self, stack: &mut Stack<'_>, originals: &[Option<usize>]) {
        let count = self.saved.notes.list("origins").len();
        let baseline = self.merge.baseline.clone();
        let (by_path, by_value) = Default::default();
        let mut search = Search {
            children: vec![Vec::new(); count],
            found: stack.table(count, 0),
            by_path,
            by_value,
        };
        self.follow_renamed_classes(stack, &mut search);
        let own_originals: Vec<_> = baseline.originals().collect();
        for position in 0..count {
            let row = self.row(position);
            if let Some(parent) = self.parent_row(position) {
                search.children[parent].push(position);
                continue;
            }
            stack.scope(|stack| {
                let root = match row
                    .number("original")
                    .map(|saved: usize| originals.get(saved).copied().flatten())
                {
                    Some(own) => own_originals[own?].1.push(stack, row.is("is_data")),
                    None => match row.text("name").and_then(|it| self.moves.variable(it)) {
                        Some(name) => baseline.root(stack, name.as_bytes()),
                        None => baseline.root(stack, row.string("name")?),
                    },
                };
                Some(self.arrive(stack, &mut search, position, root))
            });
        }
        self.go_on(stack, &mut search);
        if self.merge.is_edited() {
            self.follow_moved_modules(stack, &mut search);
            self.follow_methods(stack, &mut search);
        }
    }

    /// Has the rows of the classes that migrations have renamed lead to those.
    fn follow_renamed_classes(&mut self, stack: &mut Stack<'_>, search: &mut Search<'_>) {
        if self.saved.remedies.is_empty() {
            return;
        }
        for row in 0..search.children.len() {
            stack.scope(|stack| {
                self.entries_of(self.row(row).id("object")?)?;
                let name = self.class_name(row)?;
                let class = self.class_named(stack, self.functions.new_name(&name)?)?;
                let node = self.merge.baseline.node_of(stack, self.world, class)?;
                self.climb(stack, search, row, node);
                Some(())
            });
        }
    }

    /// Has the row of what a moved module had returned lead to what it returns now.
    fn follow_moved_modules(&mut self, stack: &mut Stack<'_>, search: &mut Search<'_>) {
        let modules = stack.anchored_table(MODULES);
        let Some((loaded, _)) = self.merge.baseline.table(stack, modules) else { return };
        let prefix = format!("{}.", builtins::name_of(stack, modules).unwrap_or_default());
        let names = tables::field_names(stack, loaded);
        for row in 0..search.children.len() {
            stack.scope(|stack| {
                let old = self.class_name(row).filter(|_| !search.has_found(stack, row))?;
                let path = self.moves.module(old.strip_prefix(&prefix)?)?;
                let new = names.iter().filter(|name| files::is_file_of_module(path, name));
                let module = stack.get_field(loaded, new.max_by_key(|name| name.len())?);
                Some(self.arrive(stack, search, row, module))
            });
        }
        self.go_on(stack, search);
    }

    /// Has the rows of the tables that have lost their paths lead to those with their methods.
    fn follow_methods(&mut self, stack: &mut Stack<'_>, search: &mut Search<'_>) {
        let mut holders = None;
        for row in 0..search.children.len() {
            let is_table = self.row(row).id("object").and_then(|id| self.entries_of(id)).is_some();
            if !is_table || search.has_found(stack, row) || self.class_name(row).is_none() {
                continue;
            }
            let holders = holders.get_or_insert_with(|| self.holders(stack));
            if let Some(node) = self.holder_of_methods(&search.children[row], holders) {
                self.climb(stack, search, row, node);
                self.go_on(stack, search);
            }
        }
    }

    /// Has a row lead to a node, and those before it to the node's parents, as far as their steps
    /// are the same. A class library may keep methods in a table inside the class.
    fn climb(&mut self, stack: &mut Stack<'_>, search: &mut Search<'_>, row: usize, node: NodeId) {
        let (baseline, mut next) = (self.merge.baseline.clone(), Some((row, node)));
        while let Some((row, node)) = next {
            let has_arrived = stack.scope(|stack| {
                let object = baseline.object(stack, node);
                self.arrive(stack, search, row, object)
            });
            let own = baseline.node(node);
            let is_same_step = own.list.is_none() && own.step == step_of(self.row(row));
            let parents = self.parent_row(row).zip(own.parent.map(|parent| (node.0, parent)));
            next = parents.filter(|_| has_arrived && is_same_step);
        }
    }

    /// Follows the paths from all the rows that have been found.
    fn go_on(&mut self, stack: &mut Stack<'_>, search: &mut Search<'_>) {
        while let Some((row, is_by_value)) = search
            .by_path
            .pop_front()
            .map(|it| (it, false))
            .or_else(|| Some((search.by_value.pop_front()?, true)))
        {
            let steps = if is_by_value {
                self.unchanged_steps(stack, row)
            } else {
                self.saved_steps(&search.children[row])
            };
            if !steps.is_empty() {
                stack.scope(|stack| self.take_steps(stack, search, row, steps));
            }
        }
    }

    /// Has a row lead to an object, if that is the baseline's and fits. It says whether it does.
    fn arrive(
        &mut self,
        stack: &mut Stack<'_>,
        search: &mut Search<'_>,
        row: usize,
        object: Val<'_>,
    ) -> bool {
        let earlier = stack.get_element(search.found, row as i64 + 1);
        let has_arrived = stack.is_nil(earlier)
            && self.merge.baseline.node_of(stack, self.world, object).is_some()
            && match self.row(row).id("object") {
                // An object has one origin. Its entries would be read again for each further one.
                Some(id) => {
                    self.origins[&id].position == row && self.adopt(stack, id, object, true)
                }
                None => self.taken.insert(stack.identity(object)),
            };
        if has_arrived {
            stack.set_element(search.found, row as i64 + 1, object);
            search.by_path.push_back(row);
            if self.merge.adds_new {
                search.by_value.push_back(row);
            }
        }
        has_arrived
    }

    /// Lists the last step of each of some rows.
    fn saved_steps(&self, rows: &[usize]) -> FxHashMap<Step<'a>, usize> {
        rows.iter().map(|&row| (step_of(self.row(row)), row)).collect()
    }

    /// Lists the steps from a row's object to those of the baseline that it still held, and that
    /// have no match yet.
    fn unchanged_steps(&self, stack: &mut Stack<'_>, row: usize) -> FxHashMap<Step<'a>, usize> {
        let Some((id, origin)) =
            self.row(row).id("object").and_then(|id| Some((id, *self.origins.get(&id)?)))
        else {
            return FxHashMap::default();
        };
        let (record, mut held) = (self.saved.record(id), Vec::new());
        if let Some((entries, marks)) =
            self.entries_of(id).and_then(|entries| Some((entries, origin.marks(entries)?)))
        {
            let unchanged = named_entries(entries)
                .zip(marks.named())
                .filter(|(_, mark)| *mark != Mark::Changed);
            held.extend(unchanged.map(|((name, value), _)| (Step::Name(name.into()), value)));
            held.extend(
                record
                    .get("metatable")
                    .filter(|_| marks.metatable != Mark::Changed)
                    .map(|it| (Step::Inner, it)),
            );
        } else if record.kind() == "function" {
            held.extend(
                record
                    .fields()
                    .map(|(name, variable)| (Step::Name(name.as_bytes().into()), variable)),
            );
        } else {
            held.extend(
                record
                    .get("value")
                    .filter(|_| origin.mark() != Mark::Changed)
                    .map(|it| (Step::Inner, it)),
            );
        }
        let unmatched = |(step, value): (Step<'a>, &Value)| {
            let id = record::as_id(value)
                .filter(|&id| stack.scope(|stack| self.made(stack, id).is_none()))?;
            Some((step, self.origins.get(&id)?.position))
        };
        held.into_iter().filter_map(unmatched).collect()
    }

    /// Takes some steps from the object of a row. In an edited list, one leads to an item with
    /// equal content, wherever that is.
    fn take_steps(
        &mut self,
        stack: &mut Stack<'_>,
        search: &mut Search<'_>,
        from: usize,
        steps: FxHashMap<Step<'_>, usize>,
    ) {
        let object = stack.get_element(search.found, from as i64 + 1);
        let baseline = self.merge.baseline.clone();
        let items = stack.table(0, 0);
        let mut left = FxHashMap::<u64, VecDeque<i64>>::default();
        baseline.visit_steps(stack, object, |stack, step, value| {
            let hash = matches!(step, Step::Item(_))
                .then(|| baseline.node_of(stack, self.world, value))
                .flatten()
                .map(|it| baseline.node(it).hash);
            let row = steps
                .get(&step)
                .copied()
                .filter(|&row| !self.merge.is_edited() || hash == self.row(row).number("hash"));
            if !row.is_some_and(|row| self.arrive(stack, search, row, value))
                && let Some(hash) = hash
            {
                tables::append(stack, items, value);
                left.entry(hash).or_default().push_back(stack.len(items));
            }
        });

        let mut rows: Vec<usize> = steps.into_values().collect();
        rows.sort_unstable();
        for row in rows {
            stack.scope(|stack| {
                let found = stack.get_element(search.found, row as i64 + 1);
                let index = left
                    .get_mut(&self.row(row).number("hash").filter(|_| stack.is_nil(found))?)?
                    .pop_front()?;
                let item = stack.get_element(items, index);
                Some(self.arrive(stack, search, row, item))
            });
        }
    }
}

/// Returns the last step of a row's path.
fn step_of(row: Record<'_>) -> Step<'_> {
    match (row.string("name"), row.number("item")) {
        (Some(name), _) => Step::Name(name.into()),
        (_, Some(position)) => Step::Item(position),
        _ => Step::Inner,
    }
}
