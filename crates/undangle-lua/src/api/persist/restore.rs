//! The scripts' share of a restore, of an instantiation, and of one component that comes from
//! another world.

use std::sync::Arc;

use undangle::reflect::Value;
use undangle::save::{Incoming, Prepared, Undo};
use undangle::{OnTargetDeath, Payload, Result, Save, World};

use super::import::{Import, Merge, Saved, SavedCallback};
use super::notes::CodeNotes;
use super::serials;
use super::staged::NewKeys;
use crate::api::baseline::{self, Baseline, Keeper, Kind, SavedLayer};
use crate::api::callback::ScriptPayload;
use crate::api::record::{self, Record};
use crate::api::{definition, instances, relations};
use crate::state::{MIGRATED_OBJECTS, PREFAB_REFERENCES, Stack, Table, Vm};

/// Has the coming top levels run with the readings that a save's did.
pub(crate) fn expect(stack: &Stack<'_>, save: &Save) -> Result<()> {
    let notes = CodeNotes::read(&save.code_notes(&stack.bindings().connection().saved_name)?)?;
    stack.bindings().recorder.planned.replace(
        notes
            .layers
            .into_iter()
            .filter(|it| !matches!(it.kind, Kind::Module(_)))
            .flat_map(|it| it.readings)
            // A top level that really runs may go on to restore one, so it needs today's.
            .filter(|it| !it.is_of_saves())
            .collect(),
    );
    Ok(())
}

/// Makes the baseline for a save, and gives the world what its game had defined in play.
pub(in crate::api) fn get_ready(vm: &Arc<Vm>, world: &mut World, notes: &Value) -> Result<Undo> {
    let notes = CodeNotes::read(notes)?;
    vm.enter(world, |stack, world| {
        // What the world refuses here is as anything else that this program does not know.
        notes
            .components
            .iter()
            .for_each(|name| stack.scope(|stack| _ = definition::declare(stack, world, name)));
        for (name, despawns) in notes
            .relations
            .iter()
            .filter(|(name, _)| world.find_relation(name).is_err())
            .collect::<Vec<_>>()
        {
            _ = relations::declare(
                stack,
                world,
                name,
                if *despawns { OnTargetDeath::Despawn } else { OnTargetDeath::Unlink },
            );
        }
        #[cfg(feature = "maps")]
        crate::api::maps::saved::open_all(stack, world, &notes.maps);
        let baseline = baseline::for_save(stack, world, &notes.layers)?;
        Keeper::of(stack).coming.replace(Some(baseline));
        Ok(())
    })?;

    let vm = vm.clone();
    Ok(Box::new(move |world| {
        vm.access(|stack| {
            let keeper = Keeper::of(stack);
            if let Some(unused) = keeper.coming.take() {
                unused.retire(world, &keeper.baseline.borrow());
            }
            forget_migrated_objects(stack);
        });
    }))
}

fn forget_migrated_objects(stack: &mut Stack<'_>) {
    let all = stack.anchored_table(MIGRATED_OBJECTS);
    stack.clear(all);
}

/// Builds all that comes for scripts, and changes nothing that they can see.
pub(in crate::api) fn prepare(
    vm: &Arc<Vm>,
    world: &World,
    incoming: Incoming<'_>,
) -> Result<Prepared> {
    let callbacks = incoming.callbacks.iter().map(|it| SavedCallback {
        token: it.token,
        is_task: it.is_task,
        handler: it.handler.clone(),
        payloads: [it.script, it.data],
    });
    let (code, callbacks) = (CodeNotes::read(&incoming.notes.code)?, callbacks.collect::<Vec<_>>());
    let records = incoming.tables;
    let notes = Record(&incoming.notes.values);
    let remedies = incoming.remedies;
    let saved =
        Saved { records, notes, payloads: &incoming.payloads, callbacks: &callbacks, remedies };

    let (mut keys, mut payloads) = (Vec::new(), Vec::<Arc<dyn Payload>>::new());
    let (mut new_keys, staged, dropped, restarted) = vm.access(|stack| {
        stack.scope(|stack| -> Result<_> {
            let merge = if incoming.state.is_some() {
                merge_for_save(stack, &code)
            } else {
                merge_for_prefab(stack, world, saved)
            };
            let own = own_objects(stack, &code, saved);
            let mut import = Import::new(stack, world, saved, merge, own)?;
            let mut new_keys = NewKeys::new(stack);

            // Any value may refer to any instance, so their tables come first. One that has lived
            // since the save stays.
            let targets = stack.table(incoming.instances.len(), 0);
            for (index, &(instance, _)) in (1..).zip(&incoming.instances) {
                stack.scope(|stack| {
                    let size = stack
                        .bindings()
                        .script_components
                        .get(world, instances::component_of(instance))?
                        .field_names()
                        .len();
                    let target = stack.table(0, size);
                    let known = instances::key_of(stack, world, instance);
                    let key = known.unwrap_or_else(|| new_keys.add(stack, target));
                    let table = stack.anchored(key);
                    let twins = import.staged.twins.push_table(stack);
                    if known.is_some() {
                        let _ = stack.set(twins, table, target);
                    }
                    import.set_instance(stack, instance, table);
                    stack.set_element(targets, index, target);
                    keys.push(key.key());
                    Ok::<_, undangle::Error>(())
                })?;
            }

            let values = import.everything(stack, incoming.state.as_ref())?;
            for (index, (instance, data)) in (1..).zip(&incoming.instances) {
                let definition = stack
                    .bindings()
                    .script_components
                    .get(world, instances::component_of(*instance))?;
                let filled = stack.scope(|stack| {
                    let target = stack.get_element(targets, index);
                    import.fill_instance(
                        stack,
                        &definition,
                        stack.as_table(target).expect("it has been made"),
                        data,
                    )
                });
                filled.map_err(|error| error.in_field(&definition.name))?;
            }
            import.finish(stack)?;
            payloads.extend((1..=saved.payloads.len() as i64).map(|index| {
                stack.scope(|stack| {
                    let value = stack.get_element(values, index);
                    Arc::new(ScriptPayload::new(stack, value)) as _
                })
            }));
            Ok((new_keys, Arc::new(import.staged), import.dropped, import.restarted))
        })
    })?;

    let (committing, settling, to_settle) = (vm.clone(), vm.clone(), staged.clone());
    let commit = move |world: &World| {
        new_keys.keys.clear();
        committing.access(|stack| staged.commit(stack, world));
        drop(new_keys);
    };
    let settle = move |world: &mut World| {
        settling.access(|stack| {
            to_settle.settle(stack, world);
            if to_settle.whole.is_some() {
                let keeper = Keeper::of(stack);
                keeper.coming.take();
                keeper.first_tick.set(None);
                keeper.has_restored.set(true);
                forget_migrated_objects(stack);
            }
        });
    };
    Ok(Prepared::new(keys, payloads, commit).settling(settle).reporting(dropped, restarted))
}

fn merge_for_save(stack: &mut Stack<'_>, notes: &CodeNotes) -> Merge {
    let keeper = Keeper::of(stack);
    let baseline = keeper.coming.borrow().clone().unwrap_or_default();
    let was_running = notes.layers.first().is_some_and(|first| first.kind == Kind::Running);
    let prefers_own =
        was_running && notes.maker == Some((keeper.signature, keeper.generation.get()));
    let is_same_run = prefers_own && baseline.is_running();
    let is_edited = !is_same_run && SavedLayer::differ_from(&notes.layers, &baseline);
    Merge {
        edited_layers: if is_edited { notes.layers.clone() } else { Vec::new() },
        adds_new: is_edited || was_running && !is_same_run,
        continues: baseline.is_running() && !was_running,
        baseline,
        was_running,
        prefers_own,
        ..Merge::default()
    }
}

fn merge_for_prefab(stack: &mut Stack<'_>, world: &World, saved: Saved<'_>) -> Merge {
    let has_code =
        saved.records.iter().any(|it| matches!(Record(it).kind(), "function" | "reference"));
    let baseline =
        if has_code { Keeper::of(stack).current(stack, world) } else { Baseline::default() };
    // Paths may have been edited, and no marks say that anything follows the text.
    Merge {
        baseline,
        counterparts: vec![None],
        adds_new: true,
        prefers_own: has_code,
        keeps_world: true,
        ..Merge::default()
    }
}

/// Pushes an array, by record, of the objects that this VM knows again: by their serials, or as a
/// prefab's references.
fn own_objects<'s>(stack: &mut Stack<'s>, code: &CodeNotes, saved: Saved<'_>) -> Table<'s> {
    let own = stack.table(0, 0);
    let references = stack.anchored(PREFAB_REFERENCES);
    let none = stack.boolean(false);
    if let Some(references) = stack.as_table(references) {
        stack.set_anchor(PREFAB_REFERENCES, none);
        for (index, position) in (1..)
            .zip(saved.records)
            .filter_map(|(index, it)| Some((index, Record(it).number("reference")?)))
        {
            let object = stack.get_element(references, position);
            stack.set_element(own, index, object);
        }
    } else if code.is_own(&Keeper::of(stack)) {
        for (id, serial) in saved.pairs("serials") {
            stack.scope(|stack| {
                let object = serials::object(stack, record::as_number(serial).unwrap_or_default());
                stack.set_element(own, (id as i64).wrapping_add(1), object);
            });
        }
    }
    own
}
