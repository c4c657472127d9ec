//! Giving scripts' values to a save, and showing them to tools. For those nothing is refused.

use std::sync::Arc;

use undangle::dynamic::ComponentId;
use undangle::inspect::{Leaf, Node, Page, Viewer};
use undangle::reflect::Value;
use undangle::save::Saver;
use undangle::{Error, Payload, Result, World};

use super::values::{STORAGE, TableIds, describe_unsaved};
use crate::api::callback::ScriptPayload;
use crate::api::{check, convert, globals, instances};
use crate::state::{Anchor, Stack, Val, Vm};

const PAGE_LEN: usize = 256;
/// The bit that marks a table's id as the key of an instance.
const INSTANCE: u64 = 1 << 63;

/// One reading of scripts' values, in which each table keeps its number.
pub(crate) struct Exporter<'a> {
    vm: &'a Vm,
    ids: TableIds,
}

impl<'a> Exporter<'a> {
    pub(crate) fn new(vm: &'a Vm) -> Self {
        Self { vm, ids: TableIds::new(0) }
    }
}

impl Saver for Exporter<'_> {
    fn state(&mut self, _: &World) -> Result<Value> {
        self.vm.access(|stack| self.ids.export_state(stack))
    }

    /// Exports every field, also those that are nil, to tell them from those that a later version adds.
    fn component(&mut self, world: &World, component: ComponentId, key: u32) -> Result<Value> {
        self.vm.access(|stack| {
            let definition = stack.bindings().script_components.get(world, component)?;
            let instance = stack.anchored_table(Anchor::from_key(key));
            let export = |name: &Arc<str>| {
                let value = stack.scope(|stack| {
                    let value = stack.get_field(instance, name);
                    self.ids.export(stack, value)
                });
                Ok((name.clone(), value.map_err(|error| error.in_field(name))?))
            };
            definition.fields.iter().map(export).collect::<Result<_>>().map(Value::Fields)
        })
    }

    fn payload(&mut self, _: &World, payload: &dyn Payload) -> Option<Result<Value>> {
        self.vm.access(|stack| {
            ScriptPayload::push_own(stack, payload).map(|data| self.ids.export(stack, data))
        })
    }

    fn table(&mut self, _: &World, id: u64) -> Result<Value> {
        self.vm.access(|stack| self.ids.export_table(stack, id))
    }
}

fn push_table<'s>(stack: &mut Stack<'s>, ids: &TableIds, id: u64) -> Val<'s> {
    match id & INSTANCE {
        0 => ids.push(stack, id),
        _ => stack.anchored(Anchor::from_key(id as u32)),
    }
}

impl Viewer for Exporter<'_> {
    fn state(&mut self) -> Option<(&'static str, Node)> {
        self.vm.access(|stack| {
            let storage = globals::get(stack, STORAGE);
            Some((STORAGE, node(stack, &mut self.ids, storage)))
        })
    }

    fn component(&mut self, _: ComponentId, key: u32) -> Node {
        Node::Table(INSTANCE | u64::from(key))
    }

    fn payload(&mut self, payload: &dyn Payload) -> Option<Node> {
        self.vm.access(|stack| {
            ScriptPayload::push_own(stack, payload).map(|data| node(stack, &mut self.ids, data))
        })
    }

    fn entries(&mut self, id: u64, from: usize) -> Page {
        let Self { vm, ids } = self;
        vm.access(|stack| {
            let table = push_table(stack, ids, id);
            let Some(table) = stack.as_table(table) else { return Page::default() };
            if let Some(definition) = instances::definition_of(stack, table) {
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
                return Err(Error::invalid("it cannot be written"));
            }
            stack.set(table, key, value);
            Ok(())
        })
    }
}

fn node(stack: &mut Stack<'_>, ids: &mut TableIds, value: Val<'_>) -> Node {
    Node::Leaf(match ids.export(stack, value) {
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

/// Shows what a save has as a table, which may be an instance that has gone.
fn table_node(stack: &mut Stack<'_>, value: Val<'_>, id: u64) -> Node {
    let Some(table) = stack.as_table(value) else {
        return Node::Leaf(Leaf::Opaque("a component that has gone".to_owned()));
    };
    let Some(definition) = instances::definition_of(stack, table) else {
        return Node::Table(id);
    };
    Node::Leaf(match instances::ended(stack, table).flatten() {
        Some(gone) => Leaf::Instance(gone),
        None => Leaf::Opaque(format!("a {} that has gone", definition.name)),
    })
}
