//! The variables of the functions that are running. They are outside the game's state, since
//! nothing can rewind those.

use undangle_lua_vm::Coroutine;

use crate::api::sources::Function;
use crate::state::{Stack, Table};

/// Pushes a table of the names of those that closures have captured, by the variables.
pub(in crate::api) fn captured<'s>(stack: &mut Stack<'s>) -> Table<'s> {
    list(stack, false)
}

/// Pushes the same for all. One that no closure shares is a new variable, with its value.
pub(super) fn all<'s>(stack: &mut Stack<'s>) -> Table<'s> {
    list(stack, true)
}

fn list<'s>(stack: &mut Stack<'s>, with_all: bool) -> Table<'s> {
    let names = stack.table(0, 0);
    stack.scope(|stack| {
        for coroutine in stack.running_coroutines() {
            add_locals(stack, coroutine, with_all, names);
        }
    });
    names
}

fn add_locals(stack: &mut Stack<'_>, coroutine: Coroutine<'_>, with_all: bool, names: Table<'_>) {
    let open = stack.open_variables(coroutine);
    for (closure, local, slot) in stack.locals(coroutine) {
        stack.scope(|stack| {
            let (closure, shared) =
                (stack.slot(coroutine, closure), stack.get_element(open, slot as i64));
            let variable = stack.as_variable(shared).or_else(|| {
                let (variable, value) =
                    with_all.then(|| (stack.variable(), stack.slot(coroutine, slot)))?;
                stack.set_variable(variable, value);
                Some(variable)
            })?;
            let function = Function::of_closure(stack, stack.as_closure(closure)?)?;
            let prototype = function.prototype(stack);
            let name =
                stack.string(function.name_of_local(&stack.listing(prototype).unique_name(local)));
            Some(stack.set(names, variable.into(), name))
        });
    }
}
