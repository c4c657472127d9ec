//! The scripts' objects at one moment of a top level, with the variables of its running functions.

use rustc_hash::FxHashSet;
use undangle::World;
use undangle_lua_vm::Variable;

use super::checkpoint::Checkpoint;
use super::layer::held_by_the_world;
use super::running;
use crate::api::lua_ref::LuaRef;
use crate::api::{builtins, definition, instances, tables};
use crate::state::{Stack, Table, Val};

/// A copy of all objects but the instances of components, which come and go with their entities.
pub(super) struct Moment {
    checkpoint: Checkpoint,
    /// By running variable: another with its value. No checkpoint copies those.
    running: LuaRef,
    /// An array of the objects, the running variables among them.
    pub(super) objects: LuaRef,
    addresses: FxHashSet<usize>,
}

impl Moment {
    /// Copies what the game reaches, and the objects of an `earlier` moment.
    pub(super) fn take(stack: &mut Stack<'_>, world: &World, earlier: Option<&Self>) -> Self {
        let roots = held_by_the_world(stack, Some(world));
        builtins::visit_libraries(stack, |stack, library, _| tables::append(stack, roots, library));
        if let Some(earlier) = earlier {
            let objects = earlier.objects.push_table(stack);
            stack.visit_pairs(objects, |stack, _, object| tables::append(stack, roots, object));
        }

        let (variables, running) = (running::all(stack), stack.table(0, 0));
        let (objects, mut addresses) = (stack.table(0, 0), FxHashSet::default());
        stack.visit_pairs(variables, |stack, variable, _| {
            let value = stack.value_of(stack.as_variable(variable).expect("it is a variable"));
            let copy = stack.variable();
            stack.set_variable(copy, value);
            stack.set(running, variable, copy);
            tables::append(stack, roots, value);
            tables::append(stack, objects, variable);
            addresses.insert(stack.address(variable));
        });

        let earlier = earlier.map(|it| &it.checkpoint);
        let checkpoint = Checkpoint::take(stack, roots, earlier, |stack, object| {
            let is_instance =
                stack.as_table(object).is_some_and(|it| instances::is_or_was_instance(stack, it));
            if !is_instance && addresses.insert(stack.address(object)) {
                tables::append(stack, objects, object);
            }
            !is_instance
        });
        let (running, objects) = (LuaRef::new(stack, running), LuaRef::new(stack, objects));
        Self { checkpoint, running, objects, addresses }
    }

    pub(super) fn has(&self, address: usize) -> bool {
        self.addresses.contains(&address)
    }

    /// Pushes the entries that a table had. They are not to be changed.
    pub(super) fn entries_of<'s>(
        &self,
        stack: &mut Stack<'s>,
        table: Table<'_>,
    ) -> Option<Table<'s>> {
        stack.table_in(&self.checkpoint.image, table).map(|(entries, _)| entries)
    }

    /// Pushes the value that a variable had.
    pub(super) fn value_of<'s>(
        &self,
        stack: &mut Stack<'s>,
        variable: Variable<'_>,
    ) -> Option<Val<'s>> {
        let running = self.running.push_table(stack);
        let copy = stack.get(running, variable.into());
        match stack.as_variable(copy) {
            Some(copy) => Some(stack.value_of(copy)),
            None => stack.value_in(&self.checkpoint.image, variable),
        }
    }

    /// Puts the objects back as they were.
    pub(super) fn put_back(&self, stack: &mut Stack<'_>) {
        self.checkpoint.put_back(stack);
        let running = self.running.push_table(stack);
        stack.visit_pairs(running, |stack, variable, copy| {
            if let Some((variable, copy)) = stack.as_variable(variable).zip(stack.as_variable(copy))
            {
                let value = stack.value_of(copy);
                stack.set_variable(variable, value);
            }
        });
    }
}

/// Puts a moment back when it is dropped.
pub(super) struct Return(pub(super) Moment);

impl Drop for Return {
    fn drop(&mut self) {
        self.0.objects.access(|stack| {
            self.0.put_back(stack);
            definition::follow_registry(stack);
        });
    }
}
