//! Building the scripts' share of a restore aside, and then putting it in place.
//!
//! `storage`, and each instance that has lived since the save, stays the table that scripts hold. Its
//! new fields wait in another table until the restore can no longer fail.

use std::collections::BTreeSet;
use std::sync::Arc;

use undangle::reflect::Value;
use undangle::save::{Incoming, Prepared, field_changes};
use undangle::{Error, Payload, Result, World};

use super::import::{Import, existing};
use super::values::TableIds;
use crate::api::callback::{LuaRef, ScriptPayload};
use crate::api::{definition, globals, handles, instances, tables};
use crate::state::script_components::Definition;
use crate::state::{Anchor, Stack, Table, Vm};

/// What a restore has built. Dropping it calls the restore off.
struct Pending {
    /// `None` for a prefab.
    storage: Option<LuaRef>,
    /// The keys of new instances, which become the world's.
    new_keys: Vec<Anchor>,
    /// Maps each table that stays to the one with its new fields.
    refills: LuaRef,
    /// An array of the objects that have been made for references.
    objects: LuaRef,
}

/// Builds all that a restore or a prefab brings for scripts, and changes nothing that they can see.
pub(crate) fn prepare(vm: &Vm, world: &World, incoming: Incoming<'_>) -> Result<Prepared> {
    let (mut keys, mut dropped) = (Vec::new(), BTreeSet::new());
    let mut payloads = Vec::<Arc<dyn Payload>>::new();
    let pending = vm.access(|stack| -> Result<Pending> {
        let mut ids = TableIds::new(incoming.tables.len());
        let mut import =
            Import::new(stack, world, incoming.tables, &mut ids, incoming.state.is_none());
        let refills = stack.table(0, 0);
        let [refills, objects] = [refills, import.objects].map(|it| LuaRef::new(stack, it));
        let mut pending = Pending { storage: None, new_keys: Vec::new(), refills, objects };

        // Any value may refer to any instance, so their tables come first.
        let mut are_new = Vec::new();
        for &(instance, _) in &incoming.instances {
            stack.scope(|stack| {
                let known = existing(stack, world, instance);
                let key = known.unwrap_or_else(|| pending.new_key(stack));
                let table = stack.anchored(key);
                import.set_instance(stack, instance, table);
                keys.push(key.key());
                are_new.push(known.is_none());
            });
        }
        if let Some(state) = incoming.state {
            let storage = globals::checked_storage(stack).unwrap_or_else(|_| stack.table(0, 0));
            let fresh = pending.refill_of(stack, storage);
            pending.storage = Some(LuaRef::new(stack, storage));
            import.state(stack, state, storage, fresh).map_err(|it| it.in_field("storage"))?;
        }
        for (at, (instance, data)) in incoming.instances.into_iter().enumerate() {
            let all = &stack.bindings().script_components;
            let definition = all.get(world, instances::component_of(instance))?;
            stack.scope(|stack| {
                let table = stack.anchored_table(Anchor::from_key(keys[at]));
                let table = if are_new[at] { table } else { pending.refill_of(stack, table) };
                fill_instance(stack, &mut import, &definition, table, data, &mut dropped)
                    .map_err(|error| error.in_field(&definition.name))
            })?;
        }
        for data in &incoming.payloads {
            payloads.push(Arc::new(stack.scope(|stack| {
                import.value(stack, data).map(|value| ScriptPayload::new(stack, value))
            })?));
        }
        import.finish(stack).map(|()| pending)
    })?;
    Ok(Prepared::new(keys, payloads, move |world: &World| pending.commit(world)).dropping(dropped))
}

impl Pending {
    fn new_key(&mut self, stack: &mut Stack<'_>) -> Anchor {
        let table = stack.table(0, 4);
        let key = stack.anchor(table);
        self.new_keys.push(key);
        key
    }

    /// Pushes the table in which the new fields of `target` are to wait.
    fn refill_of<'s>(&mut self, stack: &mut Stack<'s>, target: Table<'_>) -> Table<'s> {
        let (refills, fresh) = (self.refills.push_table(stack), stack.table(0, 4));
        stack.set(refills, target.into(), fresh);
        fresh
    }

    fn commit(mut self, world: &World) {
        self.new_keys.clear();
        self.objects.vm.access(|stack| {
            let refills = self.refills.push_table(stack);
            tables::for_each_table_pair(stack, refills, tables::refill);
            if let Some(storage) = self.storage.as_ref().map(|it| it.push_table(stack)) {
                globals::replace_storage(stack, storage);
            }
            let objects = self.objects.push_table(stack);
            stack.visit_pairs(objects, |stack, _, it| handles::adopt_proxy(stack, world, it));
        });
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.objects.vm.access(|stack| self.new_keys.iter().for_each(|&key| stack.release(key)));
    }
}

fn fill_instance(
    stack: &mut Stack<'_>,
    import: &mut Import<'_>,
    definition: &Definition,
    table: Table<'_>,
    data: Value,
    dropped: &mut BTreeSet<String>,
) -> Result<()> {
    let fields = match data {
        Value::Fields(fields) => fields,
        // It has been a Rust type without fields.
        Value::Nil => Vec::new(),
        _ => return Err(Error::invalid("the save has something other than fields for it")),
    };
    if !fields.iter().map(|(name, _)| name).eq(&definition.fields) {
        let saved: Vec<&str> = fields.iter().map(|(name, _)| &**name).collect();
        let defined: Vec<&str> = definition.fields.iter().map(|name| &**name).collect();
        dropped.extend(field_changes(&definition.name, &saved, &defined)?);
        let defaults = definition::build(stack, import.world, definition, &[])?;
        tables::copy_fields(stack, defaults, table);
    }
    for (name, value) in fields.into_iter().filter(|(name, _)| definition.has_field(name)) {
        let set = stack
            .scope(|stack| import.value(stack, &value).map(|it| stack.set_field(table, &name, it)));
        set.map_err(|error| error.in_field(&name))?;
    }
    Ok(())
}
