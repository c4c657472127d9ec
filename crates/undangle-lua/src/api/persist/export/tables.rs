//! The records of tables.

use rustc_hash::FxHashSet;
use undangle::reflect::Value;
use undangle::{Error, Result, World};

use super::{Exporter, Goal};
use crate::api::{builtins, convert, instances, record, tables, transient};
use crate::state::{LIBRARIES, Stack, TRANSIENTS, Table, Type, Val};

/// Which halves of its entries a table holds weakly.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Weakness {
    pub(super) keys: bool,
    pub(super) values: bool,
}

impl Exporter {
    pub(super) fn table(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        number: usize,
        table: Table<'_>,
    ) -> Result<Value> {
        let metatable = stack.metatable(table);
        if let Some(ended) = metatable.and_then(|_| instances::definition_of(stack, table)) {
            return Ok(record::text(&ended.name));
        }
        if self.goal == Goal::Exchange {
            let refusal = || Err(Error::invalid("a table with a metatable cannot leave its world"));
            return metatable.map_or_else(|| self.entries(stack, world, table), |_| refusal());
        }

        let is_special = self.is_special(stack, table);
        let library = is_special.then(|| builtins::name_of(stack, table)).flatten();
        let is_transient = is_special && library.is_none();
        match (self.goal, library) {
            (Goal::Prefab, Some(name)) => return Ok(record::of([("builtin", record::text(name))])),
            (Goal::Prefab, _)
                if is_transient
                    || self.metatables.contains(&number)
                    || has_function(stack, table) =>
            {
                if let Some(reference) = self.reference(stack, world, number, table.into()) {
                    return Ok(reference);
                }
            }
            (Goal::Save | Goal::Checksum, _) if is_transient => {
                return Ok(self.transient(stack, world, number, metatable));
            }
            _ => {}
        }

        let is_weak = self.weakness(stack, table) != Weakness::default();
        if is_weak {
            self.weak_tables.push(number);
        }
        let entries =
            if is_weak { Value::List(Vec::new()) } else { self.entries(stack, world, table)? };
        if metatable.is_none() && !is_special {
            return Ok(entries);
        }
        let mut described = record::of([("entries", entries)]);
        if let Some(metatable) = metatable {
            record::add(
                &mut described,
                "metatable",
                self.metatable(stack, world, table, metatable)?,
            );
        }
        if let Some((name, given)) = library.zip(builtins::given(stack, table)) {
            let lacks = tables::field_names(stack, given)
                .into_iter()
                .filter(|key| !stack.scope(|stack| tables::has_field(stack, table, key)));
            record::add(&mut described, "lacks", Value::List(lacks.map(Value::Text).collect()));
            record::add(&mut described, "library", record::text(name));
        }
        if is_transient {
            record::add(&mut described, "transient", Value::Bool(true));
        }
        Ok(described)
    }

    /// Whether a table is a library or is transient.
    fn is_special(&mut self, stack: &mut Stack<'_>, table: Table<'_>) -> bool {
        let list = || {
            let mut addresses = FxHashSet::default();
            for all in [LIBRARIES, TRANSIENTS].map(|anchor| stack.anchored_table(anchor)) {
                stack
                    .visit_pairs(all, |stack, table, _| _ = addresses.insert(stack.address(table)));
            }
            addresses
        };
        // An address in the set may since have been given to another table.
        self.special_tables.get_or_insert_with(list).contains(&stack.address(table))
            && (builtins::is_library(stack, table) || transient::is(stack, table))
    }

    /// Describes a transient. One that comes back empty keeps its class, if that is the baseline's.
    fn transient(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        number: usize,
        metatable: Option<Table<'_>>,
    ) -> Value {
        self.with_serials.push(number);
        let mut described = record::of([("transient", Value::Bool(true))]);
        if let Some(class) = metatable.filter(|_| self.goal == Goal::Save)
            && self.baseline(stack, world).node_of(stack, world, class.into()).is_some()
            && !builtins::is_privileged(stack, class.into())
        {
            record::add(&mut described, "metatable", self.refer(stack, class));
        }
        described
    }

    fn metatable(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        table: Table<'_>,
        metatable: Table<'_>,
    ) -> Result<Value> {
        for privileged in [table, metatable].into_iter().map(Val::from) {
            if builtins::is_privileged(stack, privileged) {
                let earlier = self
                    .baseline(stack, world)
                    .table(stack, table)
                    .and_then(|(_, metatable)| metatable);
                if earlier.is_none_or(|it| stack.address(it) != stack.address(metatable)) {
                    self.ensure_unprivileged(stack, privileged)
                        .map_err(|error| error.in_field("metatable"))?;
                }
            }
        }
        let exported = self.any_value(stack, metatable.into());
        self.metatables.extend(record::as_id(&exported).filter(|_| self.goal == Goal::Prefab));
        Ok(exported)
    }

    pub(super) fn weakness(&self, stack: &mut Stack<'_>, table: Table<'_>) -> Weakness {
        let mode = stack
            .metatable(table)
            .filter(|_| self.goal != Goal::Reload)
            .map(|it| stack.get_field(it, "__mode"));
        let mode = mode.and_then(|it| stack.as_bytes(it)).unwrap_or_default();
        Weakness { keys: mode.contains(&b'k'), values: mode.contains(&b'v') }
    }

    /// Whether a save has a value, however weakly a table holds it.
    pub(super) fn is_kept(&self, stack: &mut Stack<'_>, value: Val<'_>) -> bool {
        convert::to_leaf(stack, value).is_some()
            || self.numbers.get(stack, value).is_some()
            || instances::living(stack, value).is_some()
            || builtins::name_of(stack, value).is_some()
    }

    /// Visits the entries that a save has of a table: not those that a library has been given, nor
    /// weak ones that would be lost.
    #[inline]
    pub(super) fn for_each_saved_entry(
        &mut self,
        stack: &mut Stack<'_>,
        table: Table<'_>,
        mut visit: impl for<'i> FnMut(&mut Self, &mut Stack<'i>, Val<'i>, Val<'i>) -> Result<()>,
    ) -> Result<()> {
        let is_special = self.goal != Goal::Exchange && self.is_special(stack, table);
        let given = is_special.then(|| builtins::given(stack, table)).flatten();
        let weak = self.weakness(stack, table);
        stack.for_each_pair(table, |stack, key, value| {
            let is_given = given
                .map(|given| stack.get(given, key))
                .is_some_and(|it| stack.are_identical(it, value));
            let is_lost = weak.keys && !self.is_kept(stack, key)
                || weak.values && !self.is_kept(stack, value);
            if is_given || is_lost { Ok(()) } else { visit(self, stack, key, value) }
        })
    }

    /// Exports a table's entries as a list or a map.
    pub(super) fn entries(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        table: Table<'_>,
    ) -> Result<Value> {
        let mut entries = Vec::new();
        self.for_each_saved_entry(stack, table, |this, stack, key, value| {
            let saved_key = this.value(stack, key).map_err(|error| error.in_field("(a key)"))?;
            if builtins::is_privileged(stack, value) {
                let earlier = this
                    .baseline(stack, world)
                    .table(stack, table)
                    .map(|(entries, _)| stack.get(entries, key));
                if earlier.is_none_or(|it| !stack.are_identical(it, value)) {
                    this.ensure_unprivileged(stack, value)
                        .map_err(|error| saved_key.blame(error))?;
                }
            }
            // No entry is nil, so there it can stand for `world.none`.
            entries.push((
                saved_key,
                if stack.type_of(value) == Type::None {
                    Value::Nil
                } else {
                    this.any_value(stack, value)
                },
            ));
            Ok(())
        })?;
        Ok(convert::list_or_map(entries))
    }

    /// Whether a library needs no record, since scripts have never changed it. So hosts that differ
    /// only in their functions have equal games.
    pub(super) fn is_untouched(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        library: Table<'_>,
        given: Table<'_>,
    ) -> bool {
        let metatable = stack.metatable(library);
        is_as_given(stack, library, metatable, given)
            && (self.goal == Goal::Checksum || {
                let baseline = self.baseline(stack, world);
                let earlier = baseline.table(stack, library);
                !baseline.is_running()
                    && earlier
                        .is_none_or(|(it, metatable)| is_as_given(stack, it, metatable, given))
            })
    }
}

fn is_as_given(
    stack: &mut Stack<'_>,
    entries: Table<'_>,
    metatable: Option<Table<'_>>,
    given: Table<'_>,
) -> bool {
    let given_metatable = stack.metatable(given);
    let mut is_equal =
        metatable.map(|it| stack.address(it)) == given_metatable.map(|it| stack.address(it));
    for (one, other) in [(entries, given), (given, entries)] {
        stack.visit_pairs(one, |stack, key, value| {
            let counterpart = stack.get(other, key);
            is_equal &= stack.are_identical(value, counterpart);
        });
    }
    is_equal
}

fn has_function(stack: &mut Stack<'_>, table: Table<'_>) -> bool {
    let mut has_one = false;
    stack.visit_pairs(table, |stack, _, value| has_one |= stack.type_of(value) == Type::Function);
    has_one
}
