//! Showing scripts' values to tools. For those nothing is refused.

mod code;

use std::rc::Rc;
use std::sync::Arc;

use undangle::dynamic::ComponentId;
use undangle::inspect::{Leaf, Node, Page, Part, Viewer, WaitingCall};
use undangle::reflect::Value;
use undangle::{Error, Payload, Result, Token, World};

use super::numbers::Numbers;
use super::unresolved::Unresolved;
use crate::api::callback::ScriptPayload;
use crate::api::{builtins, check, convert, globals, instances};
use crate::state::{Anchor, Stack, Table, Val, Vm, parts};

const PAGE_LEN: usize = 256;

/// The bit that marks a table's id as the key of an instance.
const INSTANCE: u64 = 1 << 63;

/// One visit to scripts' values, in which each object keeps its number.
pub(in crate::api) struct ScriptViewer<'a> {
    vm: &'a Vm,
    numbers: Numbers,
}

impl<'a> ScriptViewer<'a> {
    pub(in crate::api) fn new(vm: &'a Vm) -> Self {
        Self { vm, numbers: Numbers::default() }
    }
}

fn push_table<'s>(stack: &mut Stack<'s>, numbers: &mut Numbers, id: u64) -> Val<'s> {
    match id & INSTANCE {
        0 => numbers.push(stack, id as usize),
        _ => stack.anchored(Anchor::from_key(id as u32)),
    }
}

impl Viewer for ScriptViewer<'_> {
    fn state(&mut self) -> Option<(&'static str, Node)> {
        self.vm.access(|stack| {
            let storage = globals::get(stack, "storage");
            Some(("storage", node(stack, &mut self.numbers, storage)))
        })
    }

    fn component(&mut self, _: ComponentId, key: u32) -> Node {
        Node::Table(INSTANCE | u64::from(key))
    }

    fn payload(&mut self, payload: &dyn Payload) -> Option<Node> {
        self.vm.access(|stack| {
            ScriptPayload::push_own(stack, payload).map(|data| node(stack, &mut self.numbers, data))
        })
    }

    fn entries(&mut self, id: u64, from: usize) -> Page {
        let Self { vm, numbers } = self;
        vm.access(|stack| {
            let table = push_table(stack, numbers, id);
            let Some(table) = stack.as_table(table) else { return Page::default() };
            if let Some(definition) = instances::definition_of(stack, table) {
                let entry = |name: &Arc<str>| {
                    stack.scope(|stack| {
                        let value = stack.get_field(table, name);
                        (Node::Leaf(Leaf::Text(name.to_string())), node(stack, numbers, value))
                    })
                };
                return (definition.field_names().iter().map(entry).collect(), None);
            }
            let given = builtins::given(stack, table);
            let (mut entries, mut next) = (Vec::new(), Some(from));
            while let Some(position) = next.filter(|_| entries.len() < PAGE_LEN) {
                next = stack.scope(|stack| {
                    let mut rank = position as u64;
                    let (key, value) = stack.pair_after(table, &mut rank)?;
                    let given = given.map(|given| stack.get(given, key));
                    if given.is_none_or(|given| !stack.are_identical(given, value)) {
                        entries.push((node(stack, numbers, key), node(stack, numbers, value)));
                    }
                    Some(rank as usize)
                });
            }
            (entries, next)
        })
    }

    fn set(&mut self, world: &World, id: u64, key: &Value, value: &Value) -> Result<()> {
        self.vm.access(|stack| {
            let table = push_table(stack, &mut self.numbers, id);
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

    fn roots(&mut self) -> Vec<(String, Node)> {
        let mut roots = Vec::new();
        self.vm.access(|stack| {
            builtins::visit_libraries(stack, |stack, library, _| {
                let name = builtins::name_of(stack, library).unwrap_or_default().to_owned();
                roots.push((name, Node::Table(self.numbers.number(stack, library) as u64)));
            });
        });
        roots
    }

    fn parts(&mut self, id: u64) -> Vec<(Part, Node)> {
        if id & INSTANCE != 0 {
            return Vec::new();
        }
        self.vm.access(|stack| {
            let object = self.numbers.push(stack, id as usize);
            code::parts_of_object(stack, &mut self.numbers, object)
        })
    }

    fn script(&mut self, script: &dyn Payload) -> Option<Vec<(Part, Node)>> {
        self.vm.access(|stack| {
            let script = ScriptPayload::push_own(stack, script)?;
            Some(code::parts_of_script(stack, &mut self.numbers, script))
        })
    }

    fn waiting_calls(&mut self, task: &dyn Payload) -> Option<Vec<WaitingCall>> {
        self.vm.access(|stack| {
            let task = ScriptPayload::push_own(stack, task)?;
            code::waiting_calls(stack, task)
        })
    }
}

/// Shows a value. An object is only numbered.
fn node(stack: &mut Stack<'_>, numbers: &mut Numbers, value: Val<'_>) -> Node {
    if let Some(table) = stack.as_table(value) {
        return node_of_table(stack, numbers, table);
    }
    match code::describe(stack, value) {
        Some(what) => Node::Code(numbers.number(stack, value) as u64, what),
        None => Node::Leaf(leaf(stack, value)),
    }
}

/// Shows a table. An instance is a reference, and a library is gone into only as a root.
fn node_of_table(stack: &mut Stack<'_>, numbers: &mut Numbers, table: Table<'_>) -> Node {
    if let Some(definition) = instances::definition_of(stack, table) {
        let instance = instances::living(stack, table.into())
            .or_else(|| instances::ended(stack, table).flatten());
        let gone = || Leaf::Opaque(format!("a {} that has gone", definition.name));
        return Node::Leaf(instance.map_or_else(gone, Leaf::Instance));
    }
    if builtins::is_library(stack, table) {
        let name = builtins::name_of(stack, table).unwrap_or_default();
        return Node::Leaf(Leaf::Opaque(format!("the library {name}")));
    }
    Node::Table(numbers.number(stack, table) as u64)
}

/// Shows a value that has no others inside.
fn leaf(stack: &mut Stack<'_>, value: Val<'_>) -> Leaf {
    match (convert::to_leaf(stack, value), stack.as_object::<Rc<Unresolved>>(value).as_deref()) {
        (Some(Value::Nil), _) => Leaf::Nil,
        (Some(Value::Bool(boolean)), _) => Leaf::Bool(boolean),
        (Some(Value::Int(number)), _) => Leaf::Int(number),
        (Some(Value::Float(number)), _) => Leaf::Float(number),
        (Some(Value::Text(text)), _) => Leaf::Text(text),
        (Some(Value::Bytes(bytes)), _) => Leaf::Text(String::from_utf8_lossy(&bytes).into_owned()),
        (Some(Value::Entity(entity)), _) => Leaf::Entity(entity),
        (Some(Value::Ref(instance)), _) | (_, Some(&Unresolved::Instance(instance))) => {
            Leaf::Instance(instance)
        }
        (_, Some(_)) => Leaf::Opaque("a component that has gone".to_owned()),
        _ if stack.as_object::<Token>(value).is_some() => Leaf::Opaque("a token".to_owned()),
        _ if stack.as_object::<Rc<parts::Part>>(value).is_some() => {
            Leaf::Opaque("a resource or a part of a Rust component".to_owned())
        }
        _ => Leaf::Opaque(check::describe(stack, value)),
    }
}
