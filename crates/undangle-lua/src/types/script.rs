//! The types of Lua values, of which only a sample is known: a field's default, or a global.

use undangle::Entity;

use super::classes::{Field, Record};
use super::signature::Signature;
use super::syntax::{self, ANY};
use crate::api::instances;
use crate::state::script_components::Definition;
use crate::state::{Stack, Table, Type, Val};

/// The limits beyond which a table is just a `table`. They bound the work on one that shares its
/// parts, or contains itself.
const MAX_DEPTH: usize = 2;
const MAX_ENTRIES: usize = 32;

pub(super) fn record(stack: &mut Stack<'_>, definition: &Definition) -> Record {
    let field = |name: &str| {
        let ty = stack.scope(|stack| {
            let defaults = stack.anchored_table(definition.tables.defaults);
            let default = stack.get_field(defaults, name);
            type_of(stack, default)
        });
        Field { key: syntax::key(name), read: ty.clone(), given: ty }
    };
    let fields = definition.field_names().iter().map(|name| &**name).map(field).collect();
    let methods = instances::method_names(stack, definition)
        .into_iter()
        .map(|name| (name, Signature::Unknown))
        .collect();
    Record { fields, methods }
}

pub(super) fn type_of(stack: &mut Stack<'_>, sample: Val<'_>) -> String {
    type_at(stack, sample, 0)
}

fn type_at(stack: &mut Stack<'_>, sample: Val<'_>, depth: usize) -> String {
    if let Some(table) = stack.as_table(sample) {
        return shape_of(stack, table, depth).unwrap_or_else(|| "table".to_owned());
    }
    let ty = match stack.type_of(sample) {
        Type::Boolean => "boolean",
        // Nothing says that what starts as 10 may not become 9.5.
        Type::Number => "number",
        Type::String => "string",
        Type::Function => "function",
        _ if stack.as_object::<Entity>(sample).is_some() => "Entity",
        _ => ANY,
    };
    ty.to_owned()
}

/// Spells a list of one type, or a table of names, to which a script may add any other.
fn shape_of(stack: &mut Stack<'_>, table: Table<'_>, depth: usize) -> Option<String> {
    if depth == MAX_DEPTH || stack.metatable(table).is_some() {
        return None;
    }
    let (mut named, mut elements) = (Vec::new(), Vec::new());
    let read = stack.for_each_pair(table, |stack, key, value| {
        if named.len() + elements.len() == MAX_ENTRIES {
            return Err(undangle::Error::other("too large to spell out"));
        }
        let ty = type_at(stack, value, depth + 1);
        match stack.as_bytes(key).and_then(|name| str::from_utf8(name).ok()) {
            Some(name) => named.push((syntax::key(name) + "?", ty)),
            None => elements.push(ty),
        }
        Ok(())
    });
    read.ok()?;

    let is_list = named.is_empty() && stack.len(table) == elements.len() as i64;
    elements.dedup();
    match elements.as_slice() {
        [element] if is_list => Some(syntax::list(element)),
        [] if !named.is_empty() => {
            named.sort();
            named.push(("[any]".to_owned(), ANY.to_owned()));
            Some(syntax::table(&named))
        }
        _ => None,
    }
}
