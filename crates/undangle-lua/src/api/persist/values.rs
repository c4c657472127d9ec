//! Lua values as a save has them, with each table under a number.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::{Error, ErrorKind, Result, Token};

use crate::api::callback::LuaRef;
use crate::api::check::describe;
use crate::api::{convert, globals, instances};
use crate::state::parts::Part;
use crate::state::{Stack, Table, Val};

/// The one field of the scripts' state.
pub(super) const STORAGE: &str = "storage";

/// A reference from a save that these scripts cannot follow. It can be kept, and is saved again.
pub(super) enum Unresolved {
    Instance(AnyRef),
    /// An instance that had gone, of a component that is no longer defined.
    Ended(String),
}

pub(crate) fn install(stack: &mut Stack<'_>) {
    const REASON: &str = "this component is from a save, and is unknown or has not been restored";
    stack.define_class::<Rc<Unresolved>>("component");
    for event in ["__index", "__newindex", "__pairs", "__len"] {
        stack
            .metamethod(event, |_, _, _: Rc<Unresolved>| Err(Error::new(ErrorKind::Stale, REASON)));
    }
}

/// Which Lua table each [`Value::Table`] is. No export recurses: a table is only numbered where it is
/// met, and read when asked for.
pub(crate) struct TableIds {
    /// By id, from 1. It also keeps the addresses below from being reused. It is made when the first
    /// is met, so that looking at values without tables leaves no garbage.
    tables: Option<LuaRef>,
    ids: FxHashMap<usize, u64>,
    /// In the order met.
    met: Vec<u64>,
    next: u64,
}

impl TableIds {
    /// Starts numbering at `taken`. The ids below that are those of a save's tables.
    pub(crate) fn new(taken: usize) -> Self {
        Self { tables: None, ids: FxHashMap::default(), met: Vec::new(), next: taken as u64 }
    }

    /// Pushes a table, or nil if it has not been met.
    pub(super) fn push<'s>(&self, stack: &mut Stack<'s>, id: u64) -> Val<'s> {
        let Some(tables) = &self.tables else { return stack.nil() };
        let tables = tables.push_table(stack);
        stack.get_element(tables, id as i64 + 1)
    }

    pub(super) fn insert(&mut self, stack: &mut Stack<'_>, id: u64, table: Val<'_>) {
        let tables = self.tables.get_or_insert_with(|| {
            let tables = stack.table(0, 0);
            LuaRef::new(stack, tables)
        });
        let tables = tables.push_table(stack);
        stack.set_element(tables, id as i64 + 1, table);
        self.ids.insert(stack.address(table), id);
        self.met.push(id);
    }

    fn id_of(&mut self, stack: &mut Stack<'_>, table: Val<'_>) -> u64 {
        self.ids.get(&stack.address(table)).copied().unwrap_or_else(|| {
            self.insert(stack, self.next, table);
            self.next += 1;
            self.next - 1
        })
    }

    pub(crate) fn export(&mut self, stack: &mut Stack<'_>, value: Val<'_>) -> Result<Value> {
        if stack.as_table(value).is_some() {
            let instance = instances::living(stack, value);
            return Ok(instance.map_or_else(|| Value::Table(self.id_of(stack, value)), Value::Ref));
        }
        if let Some(leaf) = convert::to_leaf(stack, value) {
            return Ok(leaf);
        }
        match stack.as_object::<Rc<Unresolved>>(value).as_deref() {
            Some(&Unresolved::Instance(instance)) => Ok(Value::Ref(instance)),
            Some(Unresolved::Ended(_)) => Ok(Value::Table(self.id_of(stack, value))),
            None => Err(Error::invalid(describe_unsaved(stack, value) + " cannot be saved")),
        }
    }

    pub(crate) fn export_state(&mut self, stack: &mut Stack<'_>) -> Result<Value> {
        let storage = globals::checked_storage(stack)?;
        Ok(Value::Fields(vec![(STORAGE.into(), self.export(stack, storage.into())?)]))
    }

    /// Exports the content of a table that has been met.
    pub(super) fn export_table(&mut self, stack: &mut Stack<'_>, id: u64) -> Result<Value> {
        let value = self.push(stack, id);
        if let Some(Unresolved::Ended(name)) = stack.as_object::<Rc<Unresolved>>(value).as_deref() {
            return Ok(Value::Text(name.clone()));
        }
        let table =
            stack.as_table(value).ok_or_else(|| Error::invalid("no such table has been met"))?;
        match instances::definition_of(stack, table) {
            Some(ended) => Ok(Value::Text(ended.name.clone())),
            None => self.export_entries(stack, table),
        }
    }

    /// Exports each table that has been met, or is met meanwhile, to its place in `all`.
    pub(crate) fn export_tables(
        &mut self,
        stack: &mut Stack<'_>,
        all: &mut Vec<Value>,
    ) -> Result<()> {
        let mut done = 0;
        while let Some(&id) = self.met.get(done) {
            all.resize(all.len().max(id as usize + 1), Value::Nil);
            all[id as usize] = stack.scope(|stack| self.export_table(stack, id))?;
            done += 1;
        }
        Ok(())
    }

    /// Exports a plain table as a list or a map.
    pub(crate) fn export_entries(&mut self, stack: &mut Stack<'_>, it: Table<'_>) -> Result<Value> {
        if stack.metatable(it).is_some() {
            return Err(Error::invalid("a table with a metatable cannot be saved"));
        }
        let mut entries = Vec::new();
        stack.for_each_pair(it, |stack, key, value| {
            let key = self.export(stack, key).map_err(|error| error.in_field("(a key)"))?;
            let value = self.export(stack, value).map_err(|error| key.blame(error))?;
            entries.push((key, value));
            Ok(())
        })?;
        Ok(convert::list_or_map(entries))
    }
}

#[cold]
pub(super) fn describe_unsaved(stack: &Stack<'_>, value: Val<'_>) -> String {
    match (stack.as_object::<Token>(value), stack.as_object::<Rc<Part>>(value)) {
        (Some(_), _) => "a token".to_owned(),
        (_, Some(_)) => "a resource or a part of a Rust component".to_owned(),
        _ => describe(stack, value),
    }
}
