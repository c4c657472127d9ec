//! The scripts' share of a snapshot. Every object stays the one that it is, and a rollback puts its
//! content back.

use std::sync::Arc;

use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::save::{ExtensionSnapshot, Prepared};
use undangle::{Payload, Result, World};

use super::reload;
use super::staged::{self, NewKeys};
use crate::api::baseline::{Baseline, Checkpoint, Keeper};
use crate::api::callback::ScriptPayload;
use crate::api::lua_ref::{LuaRef, scripts_have_ended};
use crate::api::{builtins, handles, instances, objects, registry, tables};
use crate::state::{Anchor, Stack, Type};

pub(in crate::api) struct Snapshot(Arc<Content>);

struct Content {
    /// The recorded Lua values. The roots are the instances, the values of the `payloads`, and the
    /// libraries.
    checkpoint: Arc<Checkpoint>,
    payloads: Vec<Arc<dyn Payload>>,
    /// An array of the objects of Rust components.
    proxies: LuaRef,
    /// An array of the loops and the parts, and the record of each.
    changing: (LuaRef, Vec<Value>),
    baseline: Baseline,
    generation: u64,
}

impl Snapshot {
    pub(in crate::api) fn take(
        stack: &mut Stack<'_>,
        world: &World,
        keys: &[(AnyRef, u32)],
        payloads: &[Arc<dyn Payload>],
    ) -> Self {
        let roots = tables::push_array(stack, keys, |stack, &(_, key)| {
            stack.anchored(Anchor::from_key(key))
        });
        let payloads: Vec<_> = payloads
            .iter()
            .filter(|it| ScriptPayload::own_value(stack, &***it).is_some())
            .cloned()
            .collect();
        for payload in &payloads {
            stack.scope(|stack| {
                ScriptPayload::push_own(stack, &**payload)
                    .map(|it| tables::append(stack, roots, it))
            });
        }
        builtins::visit_libraries(stack, |stack, library, _| tables::append(stack, roots, library));

        let keeper = Keeper::of(stack);
        let proxies = stack.table(0, 0);
        let changing = stack.table(0, 0);
        let mut records = Vec::new();
        let earlier = keeper.last_snapshot.borrow().upgrade();
        let checkpoint =
            Arc::new(Checkpoint::take(stack, roots, earlier.as_deref(), |stack, object| {
                if stack.type_of(object) != Type::Object {
                    return true;
                }
                if stack.as_object::<AnyRef>(object).is_some() {
                    tables::append(stack, proxies, object);
                } else if let Some(record) = objects::describe_changing(stack, world, object) {
                    tables::append(stack, changing, object);
                    records.push(record);
                }
                true
            }));
        keeper.has_been_saved.set(true);
        keeper.last_snapshot.replace(Arc::downgrade(&checkpoint));
        let proxies = LuaRef::new(stack, proxies);
        let changing = (LuaRef::new(stack, changing), records);
        let baseline = keeper.baseline.borrow().clone();
        Self(Arc::new(Content {
            checkpoint,
            payloads,
            proxies,
            changing,
            baseline,
            generation: keeper.generation.get(),
        }))
    }
}

impl ExtensionSnapshot for Snapshot {
    fn prepare(&self, world: &World, instances: &[(AnyRef, u32)]) -> Result<Prepared> {
        let found = self.0.proxies.access(|stack| self.0.keys_for(stack, world, instances));
        let (keys, mut new_keys) = found.ok_or_else(scripts_have_ended)?;
        let committing = self.0.clone();
        let settling = self.0.clone();
        let first_payload = instances.len() as i64 + 1;
        let commit = move |world: &World| {
            new_keys.keys.clear();
            committing.proxies.access(|stack| committing.commit(stack, world, first_payload));
            drop(new_keys);
        };
        let settle = move |world: &mut World| {
            _ = settling.proxies.access(|stack| settling.settle(stack, world))
        };
        Ok(Prepared::new(keys, Vec::new(), commit).settling(settle))
    }
}

impl Content {
    /// Returns a key for the table of each instance: the one that it has, if it is still that instance.
    fn keys_for(
        &self,
        stack: &mut Stack<'_>,
        world: &World,
        instances: &[(AnyRef, u32)],
    ) -> (Vec<u32>, NewKeys) {
        let (roots, mut new_keys) = (self.checkpoint.roots.push_table(stack), NewKeys::new(stack));
        let key = |(index, &(instance, _)): (i64, &(AnyRef, u32))| {
            stack.scope(|stack| {
                let table = stack.get_element(roots, index);
                let key = world.key(instance.entity(), instances::component_of(instance));
                key.filter(|_| instances::living(stack, table) == Some(instance))
                    .unwrap_or_else(|| new_keys.add(stack, table).key())
            })
        };
        ((1..).zip(instances).map(key).collect(), new_keys)
    }

    fn commit(&self, stack: &mut Stack<'_>, world: &World, first_payload: i64) {
        registry::keep_running_definitions(stack, |stack| self.checkpoint.put_back(stack));
        let roots = self.checkpoint.roots.push_table(stack);
        let proxies = self.proxies.push_table(stack);
        stack.visit_pairs(proxies, |stack, _, object| handles::adopt_proxy(stack, world, object));
        // A reload has given them other values.
        for (index, payload) in (first_payload..).zip(&self.payloads) {
            stack.scope(|stack| {
                let value = stack.get_element(roots, index);
                ScriptPayload::own_value(stack, &**payload).map(|holder| holder.set(stack, value))
            });
        }
    }

    fn settle(&self, stack: &mut Stack<'_>, world: &mut World) {
        staged::follow_state(stack, world);
        staged::revive(stack, world, &self.changing);
        let keeper = Keeper::of(stack);
        let now = keeper.baseline.borrow().clone();
        let is_outdated = keeper.generation.get() != self.generation;
        // A top level that was or is running has left no baseline to go by.
        if self.baseline.is_empty() || stack.bindings().recorder.is_on() {
            return;
        }
        if !is_outdated {
            keeper.baseline.replace(self.baseline.clone()).retire(world, &self.baseline);
        } else if let Err(error) = reload::catch_up(stack, world, &self.baseline, &now) {
            world.report(error.context("the game has been rolled back to its old code"));
        }
    }
}
