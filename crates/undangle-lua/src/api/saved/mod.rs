//! Scripts' share of a save: `storage`, their components, and the data of their callbacks.

mod export;
mod import;
mod restore;
mod viewer;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::{Error, ErrorKind, Result, World};

pub(super) use export::{Export, ScriptSaver};
pub(super) use import::Import;
pub(super) use restore::prepare;
pub(super) use viewer::ScriptViewer;

use super::callback::Kept;
use super::check::invalid;
use crate::raw::{Returns, Stack, Table, Val};

/// The one field of the scripts' state.
const STORAGE_FIELD: &str = "storage";

/// A reference from a save that these scripts cannot follow. It can be kept, and is saved again.
enum Lost {
    Instance(AnyRef),
    /// An instance that had gone, of a component that is no longer defined.
    Ended(String),
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Rc<Lost>>("component");
    for event in ["__index", "__newindex", "__pairs", "__len"] {
        stack.metamethod(
            event,
            |_: &mut Stack<'_>, _: &mut World, _: Rc<Lost>| -> Result<Returns> {
                let reason =
                    "this component is from a save, and is unknown or has not been restored";
                Err(Error::new(ErrorKind::Stale, reason))
            },
        );
    }
}

/// Which Lua table each [`Value::Table`] is.
pub(super) struct TableIds {
    /// By id, from 1. It also keeps the addresses below from being reused. It is made when the first
    /// is met, so that looking at values without tables leaves no garbage.
    tables: Option<Kept>,
    ids: FxHashMap<usize, u64>,
    /// In the order met.
    pub(super) met: Vec<u64>,
    next: u64,
}

impl TableIds {
    /// The ids below `taken` are those of a save's tables.
    pub(super) fn new(taken: usize) -> Self {
        Self { tables: None, ids: FxHashMap::default(), met: Vec::new(), next: taken as u64 }
    }

    /// Nil if it has not been met.
    fn push<'s>(&self, stack: &mut Stack<'s>, id: u64) -> Val<'s> {
        let Some(tables) = &self.tables else { return stack.nil() };
        let tables = tables.push_table(stack);
        stack.get_element(tables, id as i64 + 1)
    }

    pub(super) fn insert(&mut self, stack: &mut Stack<'_>, id: u64, table: Val<'_>) {
        let tables = self.tables.get_or_insert_with(|| {
            let tables = stack.table(0, 0);
            Kept::new(stack, tables)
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
}

pub(super) fn state_with(storage: Value) -> Value {
    Value::Fields(vec![(STORAGE_FIELD.into(), storage)])
}

/// Fills `target` with the `storage` of a saved state. Whatever refers to that table is given
/// `storage` itself.
pub(super) fn import_storage(
    stack: &mut Stack<'_>,
    import: &mut Import<'_>,
    state: &mut Value,
    [storage, target]: [Table<'_>; 2],
) -> Result<()> {
    match state.field_mut(STORAGE_FIELD) {
        None => Ok(()),
        Some(&mut Value::Table(id)) => {
            import.ids.insert(stack, id, storage.into());
            import.fill(stack, target, import.content(id)?)
        }
        Some(_) => Err(invalid("the saved storage is no table")),
    }
}
