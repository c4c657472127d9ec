//! Giving a game in progress new code: a save in memory, the new top level, and the merge of a restore.
//!
//! Entities and callbacks stay where they are, and so do the objects that play has made.

use std::collections::BTreeSet;
use std::sync::Arc;

use undangle::dynamic::ComponentId;
use undangle::reflect::Value;
use undangle::{Error, Payload, Result, World};

use super::export::Exporter;
use super::import::{Import, Merge, Saved, SavedCallback};
use super::staged::Staged;
use crate::api::baseline::{self, Baseline, Keeper, Kind, Rewind, SavedLayer};
use crate::api::callback::ScriptPayload;
use crate::api::lua_ref::LuaRef;
use crate::api::record::Record;
use crate::api::{changes, definition, events, instances, system};
use crate::files;
use crate::state::{Anchor, SCRIPTS, Stack};

/// Runs the game's top level in place of the old one. If that fails, nothing has changed.
pub(crate) fn reload(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let (bindings, keeper) = (stack.bindings(), Keeper::of(stack));
    let game =
        bindings.game.borrow().clone().ok_or_else(|| Error::invalid("no game has been loaded"))?;
    let bytes = game.read_main()?;
    let text = files::decode(&game.main, &bytes)?;
    if bindings.recorder.is_on() {
        return Err(Error::invalid("it is not allowed inside a top level or a reload"));
    }

    changes::flush(stack, world);
    system::follow_world(stack, world);
    let old = keeper.baseline.borrow().clone();
    let scripts = stack.anchored(SCRIPTS);
    let exit_code = bindings.exit_code.get();
    let mut ready = None;
    let outcome = world.reload_code(game.code.get(), |world| {
        let (game_so_far, _rewind) = (Captured::of(stack, world, &old)?, Rewind::new(stack, world));
        let (new, keep_text) = baseline::for_reload(stack, world, (&game.main, &text), &old)?;
        let merged =
            game_so_far.merge(stack, world, &new).inspect_err(|_| new.retire(world, &old))?;
        ready = Some((merged, keep_text));
        Ok(())
    });

    match (outcome, ready) {
        (Ok(code), Some((merged, keep_text))) => {
            game.code.set(code);
            keep_text();
            keeper.generation.update(|generation| generation + 1);
            merged.put_in_place(stack, world);
            Ok(())
        }
        (outcome, _) => {
            stack.set_anchor(SCRIPTS, scripts);
            bindings.exit_code.set(exit_code);
            events::follow_registry(stack, world);
            changes::start_over(stack, world);
            outcome.map(drop)
        }
    }
}

/// Gives the game the code of `new`, after a rollback has brought it back with that of `old`.
pub(super) fn catch_up(
    stack: &mut Stack<'_>,
    world: &mut World,
    old: &Baseline,
    new: &Baseline,
) -> Result<()> {
    // The import leaves out the modules that the game had not loaded by then.
    let new =
        new.filtered(|it| matches!(it.kind, Kind::Module(_)) || old.position(&it.kind).is_some());
    let (game_so_far, rewind) = (Captured::of(stack, world, old)?, Rewind::new(stack, world));
    new.put_back(stack);
    definition::follow_registry(stack);
    let merged = game_so_far.merge(stack, world, &new)?;
    drop(rewind);
    merged.put_in_place(stack, world);
    Ok(())
}

/// All of the scripts' state, as a save would have it.
struct Captured {
    exporter: Exporter,
    layers: Vec<SavedLayer>,
    state: Value,
    instances: Vec<(ComponentId, Anchor, Value)>,
    holders: Vec<Arc<dyn Payload>>,
    payloads: Vec<Value>,
    /// Only the originals, since no others can change.
    callbacks: Vec<SavedCallback>,
    notes: Value,
    records: Vec<Value>,
}

/// The same, built for another baseline.
struct Merged {
    staged: Staged,
    holders: Vec<Arc<dyn Payload>>,
    /// An array of what those are to hold.
    values: LuaRef,
    /// What the game had, and the new text has no place for.
    dropped: BTreeSet<String>,
}

impl Captured {
    fn of(stack: &mut Stack<'_>, world: &World, baseline: &Baseline) -> Result<Self> {
        let mut exporter = Exporter::against(baseline.clone());
        let state = exporter.state(stack, world)?;
        let keys = instances::all_keys(stack, world);
        let instance = |(component, key)| {
            Ok((
                component,
                key,
                stack.scope(|stack| exporter.instance(stack, world, component, key))?,
            ))
        };
        let instances = keys.into_iter().map(instance).collect::<Result<_>>()?;

        let holders: Vec<_> = world
            .callback_payloads()
            .map(|(_, it)| it)
            .filter(|it| ScriptPayload::own_value(stack, &**it).is_some())
            .collect();
        let payload = |holder: &Arc<dyn Payload>| {
            stack.scope(|stack| {
                ScriptPayload::push_own(stack, &**holder)
                    .map_or(Ok(Value::Nil), |it| exporter.value(stack, it))
            })
        };
        let payloads = holders.iter().map(payload).collect::<Result<_>>()?;

        let address = |payload: &dyn Payload| std::ptr::from_ref(payload).addr();
        let positions: rustc_hash::FxHashMap<_, _> =
            holders.iter().map(|it| address(&**it)).zip(0..).collect();
        let mut callbacks = Vec::new();
        for (token, copy) in baseline
            .originals()
            .filter_map(|(_, it)| Some((it.token, world.copy_callback(it.token)?)))
        {
            let payloads =
                [copy.script(), copy.data()].map(|it| positions.get(&address(it?)).copied());
            exporter.callbacks.insert(token, callbacks.len() as u32);
            callbacks.push(SavedCallback {
                token,
                is_task: copy.kind() == "task",
                handler: copy.handler().map(Arc::from),
                payloads,
            });
        }

        let (notes, mut records) = (exporter.notes(stack, world)?.values, Vec::new());
        while records.len() < exporter.numbers.count() {
            records.push(exporter.record(stack, world, records.len())?);
        }
        Ok(Self {
            exporter,
            layers: SavedLayer::all_of(baseline),
            state,
            instances,
            holders,
            payloads,
            callbacks,
            notes,
            records,
        })
    }

    fn merge(
        mut self,
        stack: &mut Stack<'_>,
        world: &World,
        baseline: &Baseline,
    ) -> Result<Merged> {
        let (records, notes) = (&self.records[..], Record(&self.notes));
        let saved = Saved {
            records,
            notes,
            payloads: &self.payloads,
            callbacks: &self.callbacks,
            remedies: &[],
        };
        let merge = Merge {
            baseline: baseline.clone(),
            edited_layers: self.layers,
            adds_new: true,
            is_reload: true,
            keeps_world: true,
            ..Merge::default()
        };
        stack.scope(|stack| {
            let own = self.exporter.numbers.push_all(stack);
            let mut import = Import::new(stack, world, saved, merge, own)?;
            let values = import.everything(stack, Some(&self.state))?;
            for (component, key, data) in &self.instances {
                stack.scope(|stack| {
                    let twins = import.staged.twins.push_table(stack);
                    let table = stack.anchored(*key);
                    let twin = stack.table(0, 0);
                    stack.set(twins, table, twin);
                    import.fill_instance(
                        stack,
                        &*stack.bindings().script_components.get(world, *component)?,
                        twin,
                        data,
                    )
                })?;
            }
            import.finish(stack)?;
            Ok(Merged {
                staged: import.staged,
                dropped: import.dropped,
                holders: self.holders,
                values: LuaRef::new(stack, values),
            })
        })
    }
}

impl Merged {
    fn put_in_place(self, stack: &mut Stack<'_>, world: &mut World) {
        self.staged.commit(stack, world);
        let values = self.values.push_table(stack);
        for (index, holder) in (1..).zip(&self.holders) {
            stack.scope(|stack| {
                // One that is about to be discarded has been given no value.
                let value =
                    Some(stack.get_element(values, index)).filter(|&it| !stack.is_nil(it))?;
                ScriptPayload::own_value(stack, &**holder).map(|holder| holder.set(stack, value))
            });
        }
        world.with_code(None, |world| self.staged.settle(stack, world));
        for lost in self.dropped {
            world.warn(format!("no longer in use, and dropped: {lost}"));
        }
    }
}
