//! Deciding what becomes of each callback, and importing the whole state around those.
//!
//! A top level's own callbacks are matched with those of the new text. One that both have keeps its progress, so a timer that
//! has fired does not fire again.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use undangle::Result;
use undangle::reflect::Value;
use undangle::save::{Lateness, Remedy};

use super::Import;
use super::pairing::{self, Traits};
use super::saved::SavedCallback;
use crate::api::baseline::{Fingerprint, Original};
use crate::api::lua_ref::LuaRef;
use crate::api::persist::staged::CallbackChange;
use crate::api::record::{self, Record};
use crate::api::{convert, tables, tasks};
use crate::state::{Stack, Table};

/// The most coroutines that count as one task's own, which it waits in through one another.
const MAX_NESTED: usize = 64;

impl<'a> Import<'a> {
    /// Imports the state, unless it is a prefab's or one component's, and pushes an array of the payloads.
    pub(in crate::api::persist) fn everything<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        state: Option<&Value>,
    ) -> Result<Table<'s>> {
        let mut unused = FxHashSet::default();
        let originals =
            if state.is_some() { self.merge_originals(stack, &mut unused) } else { Vec::new() };
        stack.scope(|stack| {
            self.match_objects(stack, Record(state.unwrap_or(&Value::Nil)), &originals)
        });
        if let Some(state) = state {
            let storage =
                self.storage(stack, Record(state)).map_err(|error| error.in_field("storage"))?;
            self.staged.whole = Some((self.merge.baseline.clone(), LuaRef::new(stack, storage)));
        }
        if !self.merge.is_reload && (self.functions.are_edited() || !self.saved.remedies.is_empty())
        {
            self.saved
                .callbacks
                .iter()
                .for_each(|callback| self.apply_remedies(stack, callback, &mut unused));
        }

        let payloads = stack.table(self.saved.payloads.len(), 0);
        for (position, payload) in self
            .saved
            .payloads
            .iter()
            .enumerate()
            .filter(|(position, _)| !unused.contains(position))
        {
            stack.scope(|stack| {
                let value = self.value(stack, payload)?;
                stack.set_element(payloads, position as i64 + 1, value);
                if self
                    .saved
                    .entry(Record::at(Some(payload), self.saved.records), tasks::COROUTINE)
                    .is_some()
                {
                    let tasks = self.staged.tasks.push_table(stack);
                    tables::append(stack, tasks, value);
                }
                Ok::<_, undangle::Error>(())
            })?;
        }
        Ok(payloads)
    }

    /// Plans what is to become of the originals, and returns the position of each saved one's match among the baseline's.
    fn merge_originals(
        &mut self,
        stack: &mut Stack<'_>,
        unused: &mut FxHashSet<usize>,
    ) -> Vec<Option<usize>> {
        let rows: Vec<Record<'a>> = self.saved.notes.list("originals").iter().map(Record).collect();
        let own: Vec<Arc<Original>> =
            self.merge.baseline.originals().map(|(_, it)| it.clone()).collect();
        let old: Vec<Traits> = rows.iter().map(|&row| self.saved_traits(row)).collect();
        let fingerprints = self.merge.baseline.fingerprints(stack, self.world);
        let new: Vec<Traits> = own
            .iter()
            .zip(fingerprints)
            .map(|(original, it)| stack.scope(|stack| traits_of(stack, original, it)))
            .collect();
        let matches = pairing::find(&old, &new, self.merge.is_edited());

        for ((row, old), &position) in rows.iter().zip(&old).zip(&matches) {
            let Some(callback) =
                row.number("callback").and_then(|number: usize| self.saved.callbacks.get(number))
            else {
                continue;
            };
            let follows_text = row
                .number("layer")
                .and_then(|layer: usize| *self.merge.counterparts.get(layer)?)
                .is_some();
            match position.map(|position| (&own[position], &new[position])) {
                Some((original, new))
                    if follows_text && !callback.is_task && old.is_replaced_by(new) =>
                {
                    self.discard(callback, unused);
                    self.staged.callbacks.push(CallbackChange::Add(
                        original.clone(),
                        Lateness::Fire,
                        Some(callback.token),
                    ));
                }
                Some((original, _)) => self
                    .staged
                    .callbacks
                    .push(CallbackChange::Alias(callback.token, original.token)),
                None if follows_text => self.discard(callback, unused),
                None => {}
            }
        }

        let (matched, lateness): (FxHashSet<_>, _) = (
            matches.iter().flatten().collect(),
            if self.merge.is_reload { Lateness::PutOff } else { Lateness::Drop },
        );
        let stays = |it: &Traits| {
            matches!(
                it.kind.split_once(' '),
                Some(("on_add" | "on_remove", _) | ("on", "restored" | "reloaded"))
            )
        };
        for (position, original) in
            own.into_iter().enumerate().filter(|(position, _)| !matched.contains(position))
        {
            if self.merge.adds_new || self.merge.baseline.is_running() && stays(&new[position]) {
                self.staged.callbacks.push(CallbackChange::Add(original, lateness, None));
            }
        }
        matches
    }

    fn saved_traits(&self, row: Record<'_>) -> Traits {
        Traits {
            kind: row.text("kind").unwrap_or_default().to_owned(),
            handler: row.text("handler").map(str::to_owned),
            function: self.functions.key(self.saved.follow(row, "function")),
            seconds: if let Some(Value::Float(seconds)) = row.get("seconds") {
                seconds.to_bits()
            } else {
                0
            },
            data: row.get("data").cloned().unwrap_or_default(),
            fingerprint: Fingerprint {
                content: row.number("content").unwrap_or_default(),
                texts: row.number("texts").unwrap_or_default(),
            },
        }
    }

    fn discard(&mut self, callback: &SavedCallback, unused: &mut FxHashSet<usize>) {
        self.ended.extend(self.coroutines_of(callback));
        self.staged.callbacks.push(CallbackChange::Discard(callback.token));
        unused.extend(callback.payloads.into_iter().flatten());
    }

    fn script_of(&self, callback: &SavedCallback) -> Record<'a> {
        Record::at(
            callback.payloads[0].and_then(|it| self.saved.payloads.get(it)),
            self.saved.records,
        )
    }

    /// Lists a task's coroutine, and those that the locals in there hold, as a behaviour holds the step that it waits for.
    fn coroutines_of(&self, callback: &SavedCallback) -> Vec<usize> {
        let own = self
            .saved
            .entry(self.script_of(callback), tasks::COROUTINE)
            .filter(|_| callback.is_task);
        let (mut found, mut next) = (Vec::from_iter(own.and_then(record::as_id)), 0);
        while let Some(&coroutine) = found.get(next) {
            let frames = self.saved.record(coroutine).list("frames").iter();
            for (_, local) in frames
                .flat_map(|frame| Record(frame.field("locals").unwrap_or(&Value::Nil)).fields())
            {
                let unwrap = |id: usize, field| self.saved.record(id).id(field).unwrap_or(id);
                let inner =
                    record::as_id(local).map(|id| ["value", "wrap"].into_iter().fold(id, unwrap));
                let is_new = |id: &usize| {
                    self.saved.record(*id).kind() == "status"
                        && found.len() < MAX_NESTED
                        && !found.contains(id)
                };
                found.extend(inner.filter(is_new));
            }
            next += 1;
        }
        found
    }

    /// Lists the remedies that end the use of a function. Only a task can start over.
    pub(super) fn endings(&self, function: Record<'_>) -> &'static [&'static str] {
        let in_tasks = self.in_tasks.get_or_init(|| {
            let coroutines = self.saved.callbacks.iter().flat_map(|it| self.coroutines_of(it));
            let functions = coroutines.flat_map(|id| self.functions_of(self.saved.record(id)));
            functions.filter_map(|it| it.text("name")).collect()
        });
        if function.text("name").is_some_and(|name| in_tasks.contains(name)) {
            &["restart(NAME)", "cancel(NAME)"]
        } else {
            &["cancel(NAME)"]
        }
    }

    /// Ends a callback or has a task start over, if a migration has said so, or if it is named and cannot go on.
    fn apply_remedies(
        &mut self,
        stack: &mut Stack<'_>,
        callback: &SavedCallback,
        unused: &mut FxHashSet<usize>,
    ) {
        if callback.payloads[0].is_some_and(|it| unused.contains(&it)) {
            return;
        }
        let (coroutines, handler) = (self.coroutines_of(callback), callback.handler.as_deref());
        let functions = coroutines.iter().flat_map(|&id| self.functions_of(self.saved.record(id)));
        let functions = functions.chain([self.saved.follow(self.script_of(callback), "function")]);
        let names: Vec<&str> = functions.filter_map(|it| it.text("name")).chain(handler).collect();
        if names.iter().any(|&name| self.is_cancelled(Some(name))) {
            return self.discard(callback, unused);
        }

        let is_asked = self
            .saved
            .remedies
            .iter()
            .any(|it| matches!(it, Remedy::Restart(name) if names.contains(&&**name)));
        let is_stuck = |&id: &usize| self.ensure_can_go_on(stack, self.saved.record(id)).is_err();
        let is_forced = !is_asked && handler.is_some() && coroutines.iter().any(is_stuck);
        if !coroutines.is_empty() && (is_asked || is_forced) {
            self.restarted.extend(
                handler
                    .filter(|_| is_forced)
                    .map(|name| format!("the task {name:?}, whose function has been edited")),
            );
            // A named task is made anew from its handler.
            unused.extend(callback.payloads[0].filter(|_| handler.is_some()));
            self.ended.extend(coroutines);
            self.staged.callbacks.push(CallbackChange::Restart(callback.token));
        }
    }
}

fn traits_of(stack: &mut Stack<'_>, original: &Original, fingerprint: Fingerprint) -> Traits {
    let (function, data) =
        (original.function(stack).map(|it| it.key()), original.push(stack, true));
    let (handler, seconds) =
        (original.copy.handler().map(str::to_owned), original.copy.seconds().to_bits());
    Traits {
        kind: original.copy.kind(),
        handler,
        function,
        seconds,
        data: convert::to_scalar(stack, data),
        fingerprint,
    }
}
