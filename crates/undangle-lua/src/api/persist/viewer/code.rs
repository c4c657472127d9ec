//! Showing what functions, coroutines and tasks hold, and where tasks wait.

use undangle::inspect::{Node, Part, WaitingCall};
use undangle_lua_vm::{Closure, Coroutine, Frame, LuaFrame, Status};

use super::node;
use crate::api::persist::Numbers;
use crate::api::sources::Function;
use crate::api::tasks::COROUTINE;
use crate::state::{Stack, Table, Type, Val};

/// Describes a value in a few words, if it is code that can hold others.
pub(super) fn describe(stack: &mut Stack<'_>, value: Val<'_>) -> Option<&'static str> {
    match stack.type_of(value) {
        Type::Variable => Some("a variable"),
        Type::Thread => Some("a coroutine"),
        Type::Function => {
            let is_native = stack.as_closure(value).is_none() && stack.as_wrapped(value).is_none();
            (!is_native).then_some("a function")
        }
        _ => None,
    }
}

/// Lists what an object holds, but for a table's entries.
pub(super) fn parts_of_object(
    stack: &mut Stack<'_>,
    numbers: &mut Numbers,
    object: Val<'_>,
) -> Vec<(Part, Node)> {
    let mut parts = Parts { numbers, list: Vec::new() };
    if let Some(metatable) = stack.as_table(object).and_then(|table| stack.metatable(table)) {
        parts.add(stack, Part::Metatable, metatable.into());
    } else if let Some(variable) = stack.as_variable(object) {
        let value = stack.value_of(variable);
        parts.add(stack, Part::Content, value);
    } else if let Some(closure) = stack.as_closure(object) {
        parts.add_captures(stack, closure);
    } else if let Some(coroutine) = stack.as_coroutine(object) {
        parts.add_coroutine(stack, coroutine);
    } else if let Some(coroutine) = stack.as_wrapped(object) {
        parts.add(stack, Part::Content, coroutine.into());
    }
    parts.list
}

/// Lists what a callback's script holds. That is a function, or a task's table.
pub(super) fn parts_of_script(
    stack: &mut Stack<'_>,
    numbers: &mut Numbers,
    script: Val<'_>,
) -> Vec<(Part, Node)> {
    let mut parts = Parts { numbers, list: Vec::new() };
    let Some(task) = stack.as_table(script) else {
        parts.add(stack, Part::Content, script);
        return parts.list;
    };
    for (part, key) in [(Part::Data, "data"), (Part::Content, "body"), (Part::Content, COROUTINE)] {
        let value = stack.get_field(task, key);
        parts.add(stack, part, value);
    }
    parts.list
}

/// Lists the calls of scripts' functions in which a task waits, from the innermost.
pub(super) fn waiting_calls(stack: &mut Stack<'_>, task: Val<'_>) -> Option<Vec<WaitingCall>> {
    let coroutine = stack.get_field(stack.as_table(task)?, COROUTINE);
    let coroutine =
        stack.as_coroutine(coroutine).filter(|&it| stack.status(it) == Status::Waiting)?;
    let frames = stack.frames(coroutine);
    let call_of = |frame: &Frame| {
        let (slot, line) = match frame {
            Frame::Lua(frame) => (frame.closure, frame.wait.line),
            &Frame::Metamethod(slot, line) => (slot, line),
            Frame::Pcall | Frame::Xpcall(_) | Frame::Native => return None,
        };
        stack.scope(|stack| {
            let function = Function::in_slot(stack, coroutine, slot)?;
            Some(WaitingCall::new(function.name(), &function.source.name, line))
        })
    };
    Some(frames.iter().rev().filter_map(call_of).collect())
}

/// The parts of one object, as they are listed.
struct Parts<'n> {
    numbers: &'n mut Numbers,
    list: Vec<(Part, Node)>,
}

impl Parts<'_> {
    fn add(&mut self, stack: &mut Stack<'_>, part: Part, value: Val<'_>) {
        self.list.push((part, node(stack, self.numbers, value)));
    }

    /// Adds the variables of a closure, unless it is one of the runtime's own.
    fn add_captures(&mut self, stack: &mut Stack<'_>, closure: Closure<'_>) {
        let Some(function) = Function::of_closure(stack, closure) else { return };
        let prototype = stack.prototype_of(closure);
        for (position, capture) in stack.listing(prototype).captures.iter().enumerate() {
            stack.scope(|stack| {
                let part = Part::Variable {
                    script: function.source.name.clone(),
                    name: capture.name.to_string(),
                    is_top_level: function.top_level_name(stack, position).is_some(),
                };
                if let Some(variable) = stack.variable_of(closure, position) {
                    self.add(stack, part, variable.into());
                }
            });
        }
    }

    fn add_coroutine(&mut self, stack: &mut Stack<'_>, coroutine: Coroutine<'_>) {
        match stack.status(coroutine) {
            Status::Unstarted => self.add_slot(stack, coroutine, 1),
            Status::Waiting => {
                let open = stack.open_variables(coroutine);
                for frame in stack.frames(coroutine) {
                    stack.scope(|stack| self.add_frame(stack, coroutine, open, &frame));
                }
            }
            Status::Running | Status::Finished | Status::Failed => {}
        }
    }

    fn add_slot(&mut self, stack: &mut Stack<'_>, coroutine: Coroutine<'_>, slot: usize) {
        let value = stack.slot(coroutine, slot);
        self.add(stack, Part::Content, value);
    }

    /// Adds a frame's function and its locals. `open` has those that closures share, by their slots:
    /// each is added as that variable, so that it is searched once.
    fn add_frame(
        &mut self,
        stack: &mut Stack<'_>,
        coroutine: Coroutine<'_>,
        open: Table<'_>,
        frame: &Frame,
    ) {
        let (closure, locals) = match *frame {
            Frame::Lua(ref frame) => (frame.closure, locals_at_call(frame)),
            Frame::Metamethod(closure, _) => (closure, locals_in_scope(stack, coroutine, closure)),
            Frame::Xpcall(handler) => return self.add_slot(stack, coroutine, handler),
            Frame::Pcall | Frame::Native => return,
        };
        let Some(function) = Function::in_slot(stack, coroutine, closure) else { return };
        self.add_slot(stack, coroutine, closure);
        for (slot, name) in locals {
            stack.scope(|stack| {
                let shared = stack.get_element(open, slot as i64);
                let value = if stack.is_nil(shared) { stack.slot(coroutine, slot) } else { shared };
                let script = function.source.name.clone();
                self.add(stack, Part::Variable { script, name, is_top_level: false }, value);
            });
        }
    }
}

/// Lists the slot and the name of each register and each value of `...` in a frame.
fn locals_at_call(frame: &LuaFrame) -> Vec<(usize, String)> {
    let names = frame.wait.registers.iter().map(|name| name.to_string());
    let varargs = frame.varargs.clone().zip((1..).map(|number| format!("...[{number}]")));
    (frame.closure + 1..).zip(names).chain(varargs).collect()
}

/// Lists the slot and the name of each local in a frame that waits in no call, but in a metamethod.
fn locals_in_scope(
    stack: &mut Stack<'_>,
    coroutine: Coroutine<'_>,
    closure: usize,
) -> Vec<(usize, String)> {
    let Some(function) = Function::in_slot(stack, coroutine, closure) else { return Vec::new() };
    let prototype = function.prototype(stack);
    let listing = stack.listing(prototype);
    let own = stack.locals(coroutine).into_iter().filter(|&(of, ..)| of == closure);
    own.map(|(_, local, slot)| (slot, listing.unique_name(local))).collect()
}
