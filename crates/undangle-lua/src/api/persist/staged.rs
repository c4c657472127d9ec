//! What an import has built, and putting that in place once nothing can fail any more.

use std::sync::Arc;

use undangle::reflect::Value;
use undangle::save::Lateness;
use undangle::{Token, World};

use crate::api::baseline::{Baseline, Continued, Keeper, Original, Unmatched};
use crate::api::lua_ref::LuaRef;
use crate::api::record::Record;
use crate::api::{
    changes, definition, events, globals, handles, objects, registry, system, tables, tasks,
};
use crate::state::{Anchor, Stack, TRANSIENTS, Val};

/// Something that is to be done to the callbacks, once the saved ones are in place.
pub(super) enum CallbackChange {
    Discard(Token),
    Restart(Token),
    /// The second token is to name what the first does.
    Alias(Token, Token),
    /// One of the baseline's is to be added, perhaps in the place of a saved one.
    Add(Arc<Original>, Lateness, Option<Token>),
}

/// The keys of new instances. They are released again, unless the world has taken them.
pub(super) struct NewKeys {
    pub(super) keys: Vec<Anchor>,
    vm: LuaRef,
}

impl NewKeys {
    pub(super) fn new(stack: &mut Stack<'_>) -> Self {
        let nothing = stack.boolean(false);
        Self { keys: Vec::new(), vm: LuaRef::new(stack, nothing) }
    }

    pub(super) fn add<'v>(&mut self, stack: &mut Stack<'_>, table: impl Into<Val<'v>>) -> Anchor {
        let key = stack.anchor(table);
        self.keys.push(key);
        key
    }
}

impl Drop for NewKeys {
    fn drop(&mut self) {
        self.vm.access(|stack| self.keys.iter().for_each(|&key| stack.release(key)));
    }
}

pub(super) struct Staged {
    /// The baseline that the game is to have, and its `storage`. `None` if only some entities or
    /// one component come.
    pub(super) whole: Option<(Baseline, LuaRef)>,
    /// That baseline with the layers that have been on offer, and are not in it.
    pub(super) offered: Baseline,
    /// By object that exists: another of its type, with what it is to hold.
    pub(super) twins: LuaRef,
    /// Arrays of what is to be told apart: the objects of instances, the transients, and the tasks.
    pub(super) instances: LuaRef,
    pub(super) transients: LuaRef,
    pub(super) tasks: LuaRef,
    /// An array of the parts of Rust values, and the record of each.
    parts: (LuaRef, Vec<Value>),
    pub(super) callbacks: Vec<CallbackChange>,
    /// The saved originals that stay, though the baseline lacks them.
    pub(super) unmatched: Vec<Unmatched>,
}

impl Staged {
    pub(super) fn new(stack: &mut Stack<'_>) -> Self {
        let [twins, instances, transients, tasks, parts] =
            [(); 5].map(|()| LuaRef::to_new_table(stack));
        Self {
            whole: None,
            offered: Baseline::default(),
            twins,
            instances,
            transients,
            tasks,
            parts: (parts, Vec::new()),
            callbacks: Vec::new(),
            unmatched: Vec::new(),
        }
    }

    pub(super) fn add_part(&mut self, stack: &mut Stack<'_>, object: Val<'_>, record: Value) {
        let parts = self.parts.0.push_table(stack);
        tables::append(stack, parts, object);
        self.parts.1.push(record);
    }

    /// Gives every object what it is to hold.
    pub(super) fn commit(&self, stack: &mut Stack<'_>, world: &World) {
        let [twins, instances, transients, tasks] =
            [&self.twins, &self.instances, &self.transients, &self.tasks]
                .map(|it| it.push_table(stack));
        stack.visit_pairs(transients, |stack, _, table| tables::insert(stack, TRANSIENTS, table));
        let fill = |stack: &mut Stack<'_>| stack.visit_pairs(twins, take_over);
        match &self.whole {
            Some((baseline, storage)) => registry::keep_running_definitions(stack, |stack| {
                baseline.put_back(stack);
                fill(stack);
                let storage = storage.push_table(stack);
                globals::replace_storage(stack, storage);
            }),
            None => fill(stack),
        }
        stack.visit_pairs(instances, |stack, _, object| handles::adopt_proxy(stack, world, object));
        stack.visit_pairs(tasks, |stack, _, task| {
            if let Some(it) = stack.as_table(task) {
                tasks::register(stack, it);
            }
        });
    }

    /// Fits the world to the scripts' state, once all else is in place.
    pub(super) fn settle(&self, stack: &mut Stack<'_>, world: &mut World) {
        if let Some((baseline, _)) = &self.whole {
            follow_state(stack, world);
            self.offered.retire(world, baseline);
            let keeper = Keeper::of(stack);
            if baseline.is_running() {
                keeper.continued.replace(Some(Continued {
                    baseline: baseline.clone(),
                    unmatched: self.unmatched.clone(),
                    lacks_saved_luck: keeper.lacks_saved_luck.take(),
                    to_repeat: None,
                }));
            } else {
                keeper.baseline.replace(baseline.clone()).retire(world, baseline);
            }
        }
        revive(stack, world, &self.parts);
        for change in &self.callbacks {
            match *change {
                CallbackChange::Discard(token) => world.discard(token),
                CallbackChange::Restart(token) => world.restart_task(token),
                CallbackChange::Alias(token, other) => world.alias_token(token, other),
                CallbackChange::Add(ref original, lateness, replaced) => {
                    if let Some(token) = world.add_callback_copy(&original.copy, lateness) {
                        replaced
                            .into_iter()
                            .chain([original.token])
                            .for_each(|other| world.alias_token(token, other));
                    }
                }
            }
        }
    }
}

/// Has the world and the components follow the scripts' definitions, after those have been replaced.
pub(super) fn follow_state(stack: &mut Stack<'_>, world: &mut World) {
    definition::follow_registry(stack);
    system::follow_registry(stack, world);
    events::follow_registry(stack, world);
    changes::start_over(stack, world);
}

/// Gives each of an array of loops and parts the state in its record.
pub(super) fn revive(
    stack: &mut Stack<'_>,
    world: &mut World,
    (array, records): &(LuaRef, Vec<Value>),
) {
    let array = array.push_table(stack);
    for (index, record) in (1..).zip(records) {
        stack.scope(|stack| {
            let object = stack.get_element(array, index);
            objects::revive(stack, world, object, Record(record));
        });
    }
}

/// Gives an object what its twin holds. An instance keeps its metatable.
fn take_over(stack: &mut Stack<'_>, object: Val<'_>, twin: Val<'_>) {
    if let Some((table, twin)) = stack.as_table(object).zip(stack.as_table(twin)) {
        stack.assign(table, twin);
        if crate::api::instances::living(stack, object).is_none() {
            let metatable = stack.metatable(twin);
            stack.set_metatable(table, metatable);
        }
    } else if let Some((variable, twin)) = stack.as_variable(object).zip(stack.as_variable(twin)) {
        let value = stack.value_of(twin);
        stack.set_variable(variable, value);
    } else if let Some((closure, twin)) = stack.as_closure(object).zip(stack.as_closure(twin)) {
        let variables: Vec<_> =
            (0..).map_while(|position| stack.variable_of(twin, position)).collect();
        variables
            .into_iter()
            .enumerate()
            .for_each(|(position, variable)| stack.bind(closure, position, variable));
    }
}
