//! Building the scripts' share of a restore aside, and then putting it in place.
//!
//! `storage`, and each instance that has lived since the save, stays the table that scripts hold. Its
//! new fields wait in another table until the restore can no longer fail.

use std::collections::BTreeSet;
use std::sync::Arc;

use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::save::{Incoming, Prepared, field_changes};
use undangle::{Payload, Result, World};

use super::import::{Import, existing};
use super::{TableIds, import_storage};
use crate::api::callback::{Kept, Parcel};
use crate::api::check::invalid;
use crate::api::definition::Definition;
use crate::api::{copy, globals, handles};
use crate::raw::{Anchor, Stack, Table, Vm};

/// What is let go of if the restore is called off.
struct Pending {
    vm: Arc<Vm>,
    /// `None` for a prefab.
    storage: Option<Kept>,
    /// The keys of new instances, which become the world's.
    new_keys: Vec<Anchor>,
    /// Each table that stays, and the one with its new fields.
    refills: Vec<(Kept, Kept)>,
    /// An array of the objects that have been made for references.
    objects: Option<Kept>,
}

#[derive(Default)]
struct Built {
    keys: Vec<u32>,
    payloads: Vec<Arc<dyn Payload>>,
    dropped: BTreeSet<String>,
}

pub(in crate::api) fn prepare(
    vm: &Arc<Vm>,
    world: &World,
    incoming: Incoming<'_>,
) -> Result<Prepared> {
    let mut pending = Pending {
        vm: vm.clone(),
        storage: None,
        new_keys: Vec::new(),
        refills: Vec::new(),
        objects: None,
    };
    let built = vm.access(|stack| {
        let mut ids = TableIds::new(incoming.tables.len());
        stack.scope(|stack| pending.build(stack, world, incoming, &mut ids))
    })?;
    let commit = move |world: &World| pending.commit(world);
    Ok(Prepared::new(built.keys, built.payloads, commit).dropping(built.dropped))
}

impl Pending {
    fn build(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        incoming: Incoming<'_>,
        ids: &mut TableIds,
    ) -> Result<Built> {
        let Incoming { state, instances, payloads, tables, .. } = incoming;
        let objects = stack.table(0, 0);
        let mut import = Import::new(world, tables, ids, objects, state.is_none());
        let mut built = Built::default();

        // Any value may refer to any instance, so their tables come first.
        let mut targets = Vec::with_capacity(instances.len());
        for &(instance, _) in &instances {
            let (key, is_new) =
                stack.scope(|stack| self.table_for(stack, world, &mut import, instance));
            built.keys.push(key.key());
            targets.push((key, is_new));
        }
        if let Some(mut state) = state {
            let storage = globals::saved_storage(stack).unwrap_or_else(|_| stack.table(0, 0));
            let fresh = self.refill_of(stack, storage);
            self.storage = Some(Kept::new(stack, storage));
            import_storage(stack, &mut import, &mut state, [storage, fresh])
                .map_err(|it| it.in_field("storage"))?;
        }
        for ((instance, data), (key, is_new)) in instances.into_iter().zip(targets) {
            let component = instance.keyed_component().expect("it is one of this extension's");
            let definition = stack.bindings().script_components.definition(world, component)?;
            stack.scope(|stack| {
                let instance = stack.anchored_table(key);
                let table = if is_new { instance } else { self.refill_of(stack, instance) };
                let filled =
                    fill_instance(stack, &mut import, &definition, table, data, &mut built.dropped);
                filled.map_err(|error| error.in_field(&definition.name))
            })?;
        }
        for data in &payloads {
            built.payloads.push(Arc::new(stack.scope(|stack| {
                import.value(stack, data).map(|value| Parcel::new(stack, value))
            })?));
        }
        import.finish(stack)?;
        self.objects = Some(Kept::new(stack, objects));
        Ok(built)
    }

    /// The key that an instance is to have, and whether that is a new one.
    fn table_for(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        import: &mut Import<'_>,
        instance: AnyRef,
    ) -> (Anchor, bool) {
        let known = existing(stack, world, instance);
        let key = known.unwrap_or_else(|| {
            let table = stack.table(0, 4);
            let key = stack.anchor(table);
            self.new_keys.push(key);
            key
        });
        let table = stack.anchored(key);
        import.set_instance(stack, instance, table);
        (key, known.is_none())
    }

    fn refill_of<'s>(&mut self, stack: &mut Stack<'s>, target: Table<'_>) -> Table<'s> {
        let fresh = stack.table(0, 4);
        self.refills.push((Kept::new(stack, target), Kept::new(stack, fresh)));
        fresh
    }

    fn commit(mut self, world: &World) {
        self.new_keys.clear();
        self.vm.access(|stack| {
            for (target, fresh) in &self.refills {
                stack.scope(|stack| {
                    let (target, fresh) = (target.push_table(stack), fresh.push_table(stack));
                    copy::refill(stack, target, fresh);
                });
            }
            if let Some(storage) = &self.storage {
                let (globals, storage) = (stack.globals(), storage.push(stack));
                stack.set_field(globals, "storage", storage);
            }
            let Some(objects) = self.objects.as_ref().map(|objects| objects.push_table(stack))
            else {
                return;
            };
            for index in 1..=stack.len(objects) {
                stack.scope(|stack| {
                    let object = stack.get_element(objects, index);
                    handles::adopt_proxy(stack, world, object);
                });
            }
        });
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.vm.access(|stack| self.new_keys.iter().for_each(|&key| stack.release(key)));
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
        _ => return Err(invalid("the save has something other than fields for it")),
    };
    if !fields.iter().map(|(name, _)| name).eq(&definition.fields) {
        let saved: Vec<&str> = fields.iter().map(|(name, _)| &**name).collect();
        let defined: Vec<&str> = definition.fields.iter().map(|name| &**name).collect();
        dropped.extend(field_changes(&definition.name, &saved, &defined)?);
        let defaults = definition.build(stack, import.world, &[])?;
        copy::copy_fields(stack, defaults, table);
    }
    for (name, value) in fields.into_iter().filter(|(name, _)| definition.has_field(name)) {
        let set = stack
            .scope(|stack| import.value(stack, &value).map(|it| stack.set_field(table, &name, it)));
        set.map_err(|error| error.in_field(&name))?;
    }
    Ok(())
}
