//! Finding the objects that exist already for a save's records: by their paths in the baseline, or
//! as this VM's own.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use undangle::reflect::Value;
use undangle::{Result, Token};

use super::Import;
use super::saved::named_entries;
use crate::api::baseline::{Mark, Step};
use crate::api::record::{self, Record};
use crate::api::sources::Function;
use crate::api::{builtins, instances, objects, tables, transient};
use crate::state::{Stack, Table, Type, Val};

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

impl<'a> Import<'a> {
    /// Whether an object can be the one that a record is of.
    fn fits(
        &self,
        stack: &mut Stack<'_>,
        record: Record<'_>,
        object: Val<'_>,
        is_by_path: bool,
    ) -> bool {
        let follows_text = is_by_path && self.merge.is_edited();
        match (record.0, record.kind()) {
            (Value::List(_) | Value::Map(_), _) | (_, "entries" | "transient") => {
                Self::fits_table(stack, record, object)
            }
            (Value::Text(_), _) => {
                stack.as_table(object).is_some_and(|it| instances::is_or_was_instance(stack, it))
                    && instances::living(stack, object).is_none()
            }
            (_, "value") => {
                stack.as_variable(object).is_some_and(|it| is_by_path || !stack.is_open(it))
            }
            (_, "running") => stack.type_of(object) == Type::Variable,
            (_, "function") => {
                let (saved, own) = (
                    self.saved.follow(record, "function"),
                    stack.as_closure(object).and_then(|it| Function::of_closure(stack, it)),
                );
                match (own, self.functions.key(saved)) {
                    _ if self.is_cancelled(saved.text("name")) => false,
                    (Some(own), Some(key)) => {
                        own.key() == key || follows_text && self.functions.is_of_chunk(saved)
                    }
                    (Some(_), None) => is_by_path || self.merge.is_reload,
                    (None, _) => false,
                }
            }
            (_, "status") => {
                record.text("status") == Some("running") && stack.type_of(object) == Type::Thread
            }
            (_, "token") => {
                stack.as_object::<Token>(object).is_some() && transient::is(stack, object)
            }
            (_, "unsaved") => {
                self.merge.is_reload && (!is_by_path || stack.as_object::<Token>(object).is_some())
            }
            (_, "reference") => true,
            (_, kind) => objects::describe_fixed(stack, self.world, object).is_some_and(|own| {
                let is_equal = Record(&own)
                    .fields()
                    .eq(record.fields().filter(|&(name, _)| name != "attached"));
                is_equal || follows_text && Record(&own).kind() == kind
            }),
        }
    }

    /// Has a record be an object that exists, if that fits and is no other record's.
    pub(super) fn adopt(
        &mut self,
        stack: &mut Stack<'_>,
        id: usize,
        object: Val<'_>,
        is_by_path: bool,
    ) -> bool {
        if let Some(made) = self.made(stack, id) {
            let is_that = stack.are_identical(made, object);
            self.existing
                .get_mut(&id)
                .filter(|_| is_that)
                .into_iter()
                .for_each(|it| *it |= is_by_path);
            return is_that;
        }
        let fits = id < self.saved.records.len()
            && self.fits(stack, self.saved.record(id), object, is_by_path);
        let is_adopted = fits && self.taken.insert(stack.identity(object));
        if is_adopted {
            stack.set_element(self.objects, id as i64 + 1, object);
            self.existing.insert(id, is_by_path);
            self.unfilled.push(id);
        }
        is_adopted
    }

    /// Has a record be the very object that was saved, if this VM still has that.
    #[inline]
    pub(super) fn adopt_own(&mut self, stack: &mut Stack<'_>, id: usize) -> bool {
        stack.scope(|stack| {
            let own = stack.get_element(self.own, (id as i64).wrapping_add(1));
            !stack.is_nil(own) && self.adopt(stack, id, own, false)
        })
    }

    /// Matches the libraries of a saved state, and then all that has a path. `originals` gives each
    /// saved one's match.
    pub(super) fn match_objects(
        &mut self,
        stack: &mut Stack<'_>,
        state: Record<'_>,
        originals: &[Option<usize>],
    ) {
        for (name, id) in state
            .fields()
            .filter_map(|(name, value)| Some((name, record::as_id(value)?)))
            .filter(|&(name, _)| name != "storage")
        {
            let library = builtins::named(stack, name);
            let has_content =
                self.entries_of(id).is_some_and(|entries| *entries != Value::List(Vec::new()));
            if !self.adopt(stack, id, library, false) && has_content {
                self.dropped.insert(format!("what scripts have put into the host's {name}"));
            }
        }
        if self.merge.prefers_own {
            (0..self.saved.records.len()).for_each(|id| _ = self.adopt_own(stack, id));
        }
        if !self.merge.prefers_own || self.merge.adds_new {
            stack.scope(|stack| self.follow_paths(stack, originals));
        }
    }

    /// Pushes the table that is to be `storage`. It stays the baseline's, even if play or a
    /// migration has put another there.
    pub(super) fn storage<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        state: Record<'_>,
    ) -> Result<Val<'s>> {
        let globals = stack.globals();
        let earlier = self
            .merge
            .baseline
            .table(stack, globals)
            .and_then(|(entries, _)| tables::inner(stack, entries, "storage"));
        let Some(id) = state.id("storage") else {
            let (twins, empty) = (self.staged.twins.push_table(stack), stack.table(0, 0));
            return Ok(earlier
                .inspect(|&storage| _ = stack.set(twins, storage.into(), empty))
                .unwrap_or(empty)
                .into());
        };
        earlier.into_iter().for_each(|storage| _ = self.adopt(stack, id, storage.into(), false));
        let storage = self.value(stack, &Value::Table(id as u64))?;
        stack
            .as_table(storage)
            .map(Val::from)
            .ok_or_else(|| record::damaged("its storage is no table"))
    }

    fn row(&self, row: usize) -> Record<'a> {
        Record(&self.saved.notes.list("origins")[row])
    }

    fn follow_paths(&mut self, stack: &mut Stack<'_>, originals: &[Option<usize>]) {
        let (count, baseline) =
            (self.saved.notes.list("origins").len(), self.merge.baseline.clone());
        let (by_path, by_value) = Default::default();
        let mut search = Search {
            children: vec![Vec::new(); count],
            found: stack.table(count, 0),
            by_path,
            by_value,
        };
        let own_originals: Vec<_> = baseline.originals().collect();
        for position in 0..count {
            let row = self.row(position);
            if let Some(parent) = row.number("parent").filter(|&parent: &usize| parent < position) {
                search.children[parent].push(position);
                continue;
            }
            stack.scope(|stack| {
                let root = match row
                    .number("original")
                    .map(|saved: usize| originals.get(saved).copied().flatten())
                {
                    Some(own) => own_originals[own?].1.push(stack, row.is("is_data")),
                    None => baseline.root(stack, row.string("name")?),
                };
                Some(self.arrive(stack, &mut search, position, root))
            });
        }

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
                stack.scope(|stack| self.take_steps(stack, &mut search, row, steps));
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
            search.by_value.extend(self.merge.adds_new.then_some(row));
        }
        has_arrived
    }

    /// Lists the last step of each of some rows.
    fn saved_steps(&self, rows: &[usize]) -> FxHashMap<Step<'a>, usize> {
        let step = |row: Record<'a>| match (row.string("name"), row.number("item")) {
            (Some(name), _) => Step::Name(name.into()),
            (_, Some(position)) => Step::Item(position),
            _ => Step::Inner,
        };
        rows.iter().map(|&row| (step(self.row(row)), row)).collect()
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
        let (object, baseline, items) = (
            stack.get_element(search.found, from as i64 + 1),
            self.merge.baseline.clone(),
            stack.table(0, 0),
        );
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
