//! Finding the classes that have been renamed since a save, and refusing those that cannot be found.
//!
//! Any other table of the baseline that has lost its path comes back as a copy. A copy of a class
//! would leave its instances beyond all edits, and unequal to the new ones.

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::reflect::Value;
use undangle::{Error, ErrorKind, Result};

use super::Import;
use super::closures::shortened;
use super::saved::named_entries;
use crate::api::baseline::{Kind, NodeId};
use crate::api::record::{self, Record};
use crate::api::sources::Function;
use crate::api::{builtins, tables};
use crate::state::{Stack, Val};

/// The most steps in the path of a class. A save could have a path as long as itself for each table.
const MAX_STEPS: usize = 16;

/// By function: the node that holds its closure, or `None` if that tells nothing.
pub(super) type Holders = FxHashMap<(u64, usize), Option<NodeId>>;

impl Import<'_> {
    /// Returns the name that errors and migrations have for the table of a row, such as
    /// `units.lua: Unit`. One that only a list leads to has none, nor has a bare metatable.
    pub(super) fn class_name(&self, row: usize) -> Option<String> {
        let is_variable = |row: usize| {
            self.row(row).id("object").is_none_or(|id| self.saved.record(id).kind() == "value")
        };
        if self.row(row).get("inner").is_some() && !is_variable(self.parent_row(row)?) {
            return None;
        }
        let path = std::iter::successors(Some(row), |&it| self.parent_row(it));
        let steps: Vec<_> = path.take(MAX_STEPS + 1).map(|it| self.row(it)).collect();
        let names = steps.iter().rev().filter(|it| it.get("inner").is_none());
        let names: Vec<_> =
            names.map(|it| it.text("name").map(shortened)).collect::<Option<_>>()?;
        let names = names.strip_prefix(&[builtins::GLOBALS]).unwrap_or(&names);
        (steps.len() <= MAX_STEPS).then(|| names.join("."))
    }

    /// Pushes what the baseline has under such a name, which need not be its shortest.
    pub(super) fn class_named<'s>(&self, stack: &mut Stack<'s>, name: &str) -> Option<Val<'s>> {
        let baseline = &self.merge.baseline;
        let root = baseline.root(stack, name.as_bytes());
        if let Some(variable) = stack.as_variable(root) {
            return baseline.value_of(stack, variable);
        }
        if !stack.is_nil(root) {
            return Some(root);
        }
        let (holder, field) = match name.rsplit_once('.') {
            Some((holder, field)) => (self.class_named(stack, holder)?, field),
            None => (stack.globals().into(), name),
        };
        let (entries, _) = baseline.table(stack, stack.as_table(holder)?)?;
        tables::inner(stack, entries, field).map(Val::from)
    }

    /// Finds the holder of each function that a top level has made just one closure of. One inside
    /// another function may be a library's, which any class would have.
    pub(super) fn holders(&self, stack: &mut Stack<'_>) -> Holders {
        let (baseline, mut holders) = (&self.merge.baseline, Holders::default());
        for node in baseline.all_nodes(stack, self.world) {
            stack.scope(|stack| {
                let object = baseline.object(stack, node);
                let function = Function::of_closure(stack, stack.as_closure(object)?)?;
                let holder = baseline.node(node).parent.filter(|_| function.is_outermost());
                holders
                    .entry(function.key())
                    .and_modify(|it| *it = None)
                    .or_insert(holder.map(|parent| (node.0, parent)));
                Some(())
            });
        }
        holders
    }

    /// Finds the one table that has the methods among some rows: all of them, or else all that
    /// have a match if a migration has renamed one.
    pub(super) fn holder_of_methods(&self, rows: &[usize], holders: &Holders) -> Option<NodeId> {
        let closures = rows.iter().filter_map(|&row| self.row(row).id("object"));
        let methods = closures
            .map(|id| self.saved.follow(self.saved.record(id), "function"))
            .filter(|it| it.kind() == "script" && !self.is_cancelled(it.text("name")));

        let (mut found, mut is_any_lost, mut is_any_renamed) = (FxHashSet::default(), false, false);
        for method in methods {
            is_any_renamed |= self.functions.is_renamed(method);
            match self.functions.key(method) {
                Some(key) => found.extend(holders.get(&key).copied().flatten()),
                None => is_any_lost = true,
            }
        }
        let is_sure = found.len() == 1 && (is_any_renamed || !is_any_lost);
        found.into_iter().next().filter(|_| is_sure)
    }

    /// Whether a record that has no match is that of a class which the saved game's text had
    /// defined. A reload keeps the old one, as it does old code.
    pub(super) fn is_lost_class(&self, id: usize) -> bool {
        if !self.merge.is_edited() || self.merge.is_reload {
            return false;
        }
        let (Some(origin), Some(entries)) = (self.origins.get(&id), self.entries_of(id)) else {
            return false;
        };
        // A host need not run again what it had added, and then that comes back as it was.
        let is_from_text =
            self.merge.counterpart(origin.mark_of_layer(entries)).is_some_and(|layer| {
                !matches!(self.merge.baseline.layer(layer).kind, Kind::Addition(..))
            });
        is_from_text
            && self.classes.get_or_init(|| classes_in(self.saved.records)).contains(&id)
            && self.class_name(origin.position).is_some()
    }

    /// Fails for a lost class, unless a migration has said that its instances are to do without it.
    pub(super) fn ensure_class_is_cancelled(&self, id: usize) -> Result<()> {
        let name = self.class_name(self.origins[&id].position).unwrap_or_default();
        if self.is_cancelled(Some(&name)) {
            return Ok(());
        }
        let reason = match self.functions.new_name(&name) {
            Some(new) => format!(
                "rename_function: these scripts have no class {new:?} that {name:?} can have become"
            ),
            None => format!(
                "the class {name:?} is in use in the save, but is not for sure any in these \
                 scripts; add a migration with save:rename_function({name:?}, its new name) or \
                 save:cancel({name:?})"
            ),
        };
        Err(Error::new(ErrorKind::Missing, reason))
    }
}

/// Finds the records that any table has as its metatable or as its `__index`.
fn classes_in(records: &[Value]) -> FxHashSet<usize> {
    let mut classes = FxHashSet::default();
    for table in records {
        classes.extend(Record(table).id("metatable"));
        let entries = table.table_entries().into_iter().flat_map(named_entries);
        let indices = entries.filter(|(name, _)| *name == b"__index");
        classes.extend(indices.filter_map(|(_, value)| record::as_id(value)));
    }
    classes
}
