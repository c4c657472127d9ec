//! Showing Lua values to tools. They are read as for a save, but nothing is refused.

use std::sync::Arc;

use undangle::dynamic::ComponentId;
use undangle::inspect::{Leaf, Node, Page, Viewer};
use undangle::reflect::Value;
use undangle::{Payload, Result, World};

use super::export::describe_unsaved;
use super::{Export, STORAGE_FIELD, TableIds};
use crate::api::callback::Parcel;
use crate::api::check::{self, invalid};
use crate::api::{convert, globals, script_component};
use crate::raw::{Anchor, Stack, Val, Vm};

const PAGE_LEN: usize = 256;
/// An instance that is asked for is numbered by its key, with this bit.
const INSTANCE: u64 = 1 << 63;

pub(in crate::api) struct ScriptViewer {
    vm: Arc<Vm>,
    ids: TableIds,
}

impl ScriptViewer {
    pub(in crate::api) fn new(vm: &Arc<Vm>) -> Self {
        Self { vm: vm.clone(), ids: TableIds::new(0) }
    }
}

fn push_table<'s>(stack: &mut Stack<'s>, ids: &TableIds, id: u64) -> Val<'s> {
    match id & INSTANCE {
        0 => ids.push(stack, id),
        _ => stack.anchored(Anchor::from_key(id as u32)),
    }
}

impl Viewer for ScriptViewer {
    fn state(&mut self) -> Option<(&'static str, Node)> {
        self.vm.access(|stack| {
            let storage = globals::global(stack, STORAGE_FIELD);
            Some((STORAGE_FIELD, node(stack, &mut self.ids, storage)))
        })
    }

    fn component(&mut self, _: ComponentId, key: u32) -> Node {
        Node::Table(INSTANCE | u64::from(key))
    }

    fn payload(&mut self, payload: &dyn Payload) -> Option<Node> {
        self.vm.access(|stack| {
            Parcel::push_own(stack, payload).map(|data| node(stack, &mut self.ids, data))
        })
    }

    fn entries(&mut self, id: u64, from: usize) -> Page {
        let Self { vm, ids } = self;
        vm.access(|stack| {
            let table = push_table(stack, ids, id);
            let Some(table) = stack.as_table(table) else { return Page::default() };
            if let Some(definition) = script_component::definition_of(stack, table) {
                let entry = |name: &Arc<str>| {
                    stack.scope(|stack| {
                        let value = stack.get_field(table, name);
                        (Node::Leaf(Leaf::Text(name.to_string())), node(stack, ids, value))
                    })
                };
                return (definition.fields.iter().map(entry).collect(), None);
            }
            let (mut entries, mut next) = (Vec::new(), Some(from));
            while let Some(position) = next.filter(|_| entries.len() < PAGE_LEN) {
                next = stack.scope(|stack| {
                    let (position, key, value) = stack.pair_from(table, position)?;
                    entries.push((node(stack, ids, key), node(stack, ids, value)));
                    Some(position + 1)
                });
            }
            (entries, next)
        })
    }

    fn set(&mut self, world: &World, id: u64, key: &Value, value: &Value) -> Result<()> {
        self.vm.access(|stack| {
            let table = push_table(stack, &self.ids, id);
            let table = check::table(stack, table, "the holder")?;
            let key = convert::push_value(stack, world, key)?;
            let value = convert::push_value(stack, world, value)?;
            // A key that is not UTF-8 has been shown with replacements, and must not be added so.
            let old = stack.get(table, key);
            if stack.is_nil(old) && id & INSTANCE == 0 {
                return Err(invalid("it cannot be written"));
            }
            stack.set(table, key, value);
            Ok(())
        })
    }
}

fn node(stack: &mut Stack<'_>, ids: &mut TableIds, value: Val<'_>) -> Node {
    Node::Leaf(match Export(ids).value(stack, value) {
        Ok(Value::Nil) => Leaf::Nil,
        Ok(Value::Bool(boolean)) => Leaf::Bool(boolean),
        Ok(Value::Int(number)) => Leaf::Int(number),
        Ok(Value::Float(number)) => Leaf::Float(number),
        Ok(Value::Text(text)) => Leaf::Text(text),
        Ok(Value::Bytes(bytes)) => Leaf::Text(String::from_utf8_lossy(&bytes).into_owned()),
        Ok(Value::Entity(entity)) => Leaf::Entity(entity),
        Ok(Value::Ref(instance)) => Leaf::Instance(instance),
        Ok(Value::Table(id)) => return table_node(stack, value, id),
        _ => Leaf::Opaque(describe_unsaved(stack, value)),
    })
}

/// A save has an instance that has gone as a table too.
fn table_node(stack: &mut Stack<'_>, value: Val<'_>, id: u64) -> Node {
    let Some(table) = stack.as_table(value) else {
        return Node::Leaf(Leaf::Opaque("a component that has gone".to_owned()));
    };
    let Some(definition) = script_component::definition_of(stack, table) else {
        return Node::Table(id);
    };
    Node::Leaf(match script_component::last_instance(stack, table).flatten() {
        Some(gone) => Leaf::Instance(gone.into()),
        None => Leaf::Opaque(format!("a {} that has gone", definition.name)),
    })
}
