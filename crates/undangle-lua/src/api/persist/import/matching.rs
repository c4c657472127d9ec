//! Finding the objects that exist already for a save's records: by their paths in the baseline, or
//! as this VM's own.

use undangle::reflect::Value;
use undangle::{Result, Token};

use super::Import;
use crate::api::record::{self, Record};
use crate::api::sources::Function;
use crate::api::{builtins, instances, objects, tables, transient};
use crate::state::{Stack, Type, Val};

impl Import<'_> {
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
                let saved = self.saved.follow(record, "function");
                let own = stack.as_closure(object).and_then(|it| Function::of_closure(stack, it));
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
            if let Some(it) = self.existing.get_mut(&id).filter(|_| is_that) {
                *it |= is_by_path;
            }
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
        if let Some(storage) = earlier {
            let _ = self.adopt(stack, id, storage.into(), false);
        }
        let storage = self.value(stack, &Value::Table(id as u64))?;
        stack
            .as_table(storage)
            .map(Val::from)
            .ok_or_else(|| record::damaged("its storage is no table"))
    }
}
