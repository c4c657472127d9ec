//! Deciding what becomes of each callback, and importing the whole state around those.
//!
//! A top level's own callbacks are matched with those of the new text. One that both have keeps its
//! progress, so a timer that has fired does not fire again.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::Result;
use undangle::reflect::Value;
use undangle::save::{Lateness, Remedy};

use super::Import;
use super::closures::shortened;
use super::pairing::{self, Traits};
use super::saved::{Saved, SavedCallback};
use crate::api::baseline::{Fingerprint, Original, Unmatched};
use crate::api::lua_ref::LuaRef;
use crate::api::persist::staged::CallbackChange;
use crate::api::record::{self, Record};
use crate::api::{convert, tables};
use crate::state::{Stack, Table};

/// The most coroutines that count as one task's own, which it waits in through one another.
const MAX_NESTED: usize = 64;

/// What has been found out about coroutines, by their records. Each is looked through once, since
/// any number of tasks may hold it.
#[derive(Default)]
pub(super) struct Findings {
    /// The coroutines that its locals hold.
    held: RefCell<FxHashMap<usize, Vec<usize>>>,
    verdicts: FxHashMap<usize, Verdict>,
    is_stuck: FxHashMap<usize, bool>,
}

/// What migrations have said about some functions. The later one prevails.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    GoOn,
    Restart,
    Cancel,
}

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
                let record = Record::at(Some(payload), self.saved.records);
                if self.saved.coroutine_of_task(record).is_some() {
                    let tasks = self.staged.tasks.push_table(stack);
                    tables::append(stack, tasks, value);
                }
                Ok::<_, undangle::Error>(())
            })?;
        }
        Ok(payloads)
    }

    /// Plans what is to become of the originals, and returns the position of each saved one's match
    /// among the baseline's.
    fn merge_originals(
        &mut self,
        stack: &mut Stack<'_>,
        unused: &mut FxHashSet<usize>,
    ) -> Vec<Option<usize>> {
        let rows: Vec<Record<'a>> = self.saved.notes.list("originals").iter().map(Record).collect();
        let own: Vec<Arc<Original>> =
            self.merge.baseline.originals().map(|(_, it)| it.clone()).collect();
        let old: Vec<Traits> = rows.iter().map(|&row| self.saved_traits(row)).collect();
        // Only the callbacks of edited scripts are compared by those.
        let fingerprints = if self.merge.is_edited() {
            self.merge.baseline.fingerprints(stack, self.world)
        } else {
            vec![Fingerprint::default(); own.len()]
        };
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
                None => self.staged.unmatched.push(Unmatched {
                    token: callback.token,
                    kind: old.kind.clone(),
                    handler: old.handler.clone(),
                    function: old.function,
                }),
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

    /// Lists a task's coroutine, and those that the locals in there hold, as a behaviour holds the
    /// step that it waits for.
    fn coroutines_of(&self, callback: &SavedCallback) -> Vec<usize> {
        let (saved, script) = (self.saved, self.script_of(callback));
        let own = saved.coroutine_of_task(script).filter(|_| callback.is_task);
        let (mut found, mut next) = (Vec::from_iter(own.and_then(record::as_id)), 0);
        let mut known = self.findings.held.borrow_mut();
        while let Some(&id) = found.get(next) {
            let held = known.entry(id).or_insert_with(|| held_by(saved, id));
            held.iter().for_each(|&inner| add_nested(&mut found, inner));
            next += 1;
        }
        found
    }

    /// Returns what migrations have said about the function or the handler with a name.
    fn verdict_on(&self, name: Option<&str>) -> Verdict {
        let restarts_it = |it: &Remedy| matches!(it, Remedy::Restart(it) if Some(&**it) == name);
        if self.is_cancelled(name) {
            Verdict::Cancel
        } else if self.saved.remedies.iter().any(restarts_it) {
            Verdict::Restart
        } else {
            Verdict::GoOn
        }
    }

    /// The same for all the functions that a coroutine waits in.
    fn verdict_on_coroutine(&mut self, id: usize) -> Verdict {
        if let Some(&known) = self.findings.verdicts.get(&id) {
            return known;
        }
        let functions = self.functions_of(self.saved.record(id));
        let verdicts = functions.map(|function| self.verdict_on(function.text("name")));
        let verdict = verdicts.fold(Verdict::GoOn, Verdict::max);
        self.findings.verdicts.insert(id, verdict);
        verdict
    }

    /// Whether a coroutine waits in a function that cannot go on.
    fn is_stuck(&mut self, stack: &mut Stack<'_>, id: usize) -> bool {
        if let Some(&known) = self.findings.is_stuck.get(&id) {
            return known;
        }
        let is_stuck = self.ensure_can_go_on(stack, self.saved.record(id)).is_err();
        self.findings.is_stuck.insert(id, is_stuck);
        is_stuck
    }

    /// Lists the remedies that end the use of a function. Only a task can start over.
    pub(super) fn endings(&self, function: Record<'_>) -> &'static [&'static str] {
        let in_tasks = self.in_tasks.get_or_init(|| {
            let coroutines: FxHashSet<usize> =
                self.saved.callbacks.iter().flat_map(|it| self.coroutines_of(it)).collect();
            let functions =
                coroutines.into_iter().flat_map(|id| self.functions_of(self.saved.record(id)));
            functions.filter_map(|it| it.text("name")).map(shortened).collect()
        });
        if function.text("name").is_some_and(|name| in_tasks.contains(shortened(name))) {
            &["restart(NAME)", "cancel(NAME)"]
        } else {
            &["cancel(NAME)"]
        }
    }

    /// Ends a callback or has a task start over, if a migration has said so, or if it is named and
    /// cannot go on.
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
        let function = self.saved.follow(self.script_of(callback), "function");
        let own = self.verdict_on(function.text("name")).max(self.verdict_on(handler));
        let verdicts = coroutines.iter().map(|&id| self.verdict_on_coroutine(id));
        let is_asked = match verdicts.fold(own, Verdict::max) {
            Verdict::Cancel => return self.discard(callback, unused),
            verdict => verdict == Verdict::Restart,
        };
        let is_forced =
            !is_asked && handler.is_some() && coroutines.iter().any(|&id| self.is_stuck(stack, id));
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

/// Lists the coroutines that the locals of another hold.
fn held_by(saved: Saved<'_>, coroutine: usize) -> Vec<usize> {
    let frames = saved.record(coroutine).list("frames").iter();
    let locals =
        frames.filter_map(|frame| frame.field("locals")).flat_map(|it| Record(it).fields());
    let unwrap = |id: usize, field| saved.record(id).id(field).unwrap_or(id);
    let mut held = Vec::new();
    for id in locals.filter_map(|(_, local)| record::as_id(local)) {
        let inner = ["value", "wrap"].into_iter().fold(id, unwrap);
        if saved.record(inner).kind() == "status" {
            add_nested(&mut held, inner);
        }
    }
    held
}

/// Adds a coroutine to a list, unless that has it or is full.
fn add_nested(list: &mut Vec<usize>, coroutine: usize) {
    if list.len() < MAX_NESTED && !list.contains(&coroutine) {
        list.push(coroutine);
    }
}

fn traits_of(stack: &mut Stack<'_>, original: &Original, fingerprint: Fingerprint) -> Traits {
    let function = original.function(stack).map(|it| it.key());
    let data = original.push(stack, true);
    let handler = original.copy.handler().map(str::to_owned);
    let seconds = original.copy.seconds().to_bits();
    Traits {
        kind: original.copy.kind(),
        handler,
        function,
        seconds,
        data: convert::to_scalar(stack, data),
        fingerprint,
    }
}
