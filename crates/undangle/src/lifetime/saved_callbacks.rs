//! Named timers, listeners and tasks as a save has them, and what a restore does to the others.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::callback::Target;
use super::records::{Kind, Record};
use super::tasks::Task;
use super::timers::{Repeat, Timer};
use super::{Payload, Scope, Token, Wake, listeners, timers};
use crate::reflect::Value;
use crate::site::Site;
use crate::unwind::HeldPanic;
use crate::{Entity, World};

#[derive(Clone)]
pub(crate) struct SavedCallback<D = Arc<dyn Payload>> {
    pub(crate) owner: Scope,
    pub(crate) site: Site,
    pub(crate) handler: Arc<str>,
    pub(crate) trigger: Trigger,
    /// Nil for a listener.
    pub(crate) data: D,
}

#[derive(Clone)]
pub(crate) enum Trigger {
    Timer { due: f64, repeat: Option<Repeat> },
    Listener { source: Option<Scope>, event: Arc<str> },
    Task,
}

impl Trigger {
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Timer { .. } => "timer",
            Self::Listener { .. } => "listener",
            Self::Task => "task",
        }
    }

    /// Moves a timer into a world whose clock is `seconds` ahead.
    pub(crate) fn delay(&mut self, seconds: f64) {
        if let Self::Timer { due, repeat } = self {
            *due = (*due + seconds).max(0.0);
            if let Some(repeat) = repeat {
                repeat.start += seconds;
            }
        }
    }
}

/// What remains to be done once a restored world is whole.
#[derive(Default)]
pub(crate) struct Aftermath {
    /// Listeners that are code, and whose source has gone.
    orphans: Vec<Record>,
    unstarted: Vec<Token>,
}

impl World {
    /// The state among the callbacks of `group`, or of the whole world, in the order made: those
    /// with a name, and the kind and site of each without.
    pub(crate) fn saved_callbacks(
        &self,
        group: Option<&[Entity]>,
    ) -> (Vec<SavedCallback>, Vec<(&'static str, Site)>) {
        let (mut named, mut unnamed) = (Vec::new(), Vec::new());
        for (_, Record { owner, site, kind, .. }) in self.state_records(group) {
            let trigger = match kind {
                Kind::Timer(Timer { due, repeat, .. }) => {
                    Trigger::Timer { due: *due, repeat: repeat.as_deref().copied() }
                }
                Kind::Listener(listeners::Listener { source, event, .. }) => {
                    Trigger::Listener { source: *source, event: event.clone() }
                }
                Kind::Task(_) => Trigger::Task,
                Kind::Hook(_) => continue,
            };
            let (owner, site) = (*owner, *site);
            match kind.handler().cloned() {
                Some(handler) => {
                    let data = kind.data().cloned().unwrap_or_else(|| Arc::new(Value::Nil));
                    named.push(SavedCallback { owner, site, handler, trigger, data });
                }
                None => unnamed.push((trigger.noun(), site)),
            }
        }
        (named, unnamed)
    }

    /// The token that each of the world's named callbacks was made under, in the same order.
    pub(crate) fn first_tokens(&self) -> Vec<Token> {
        let renewed = self.lifetimes.records.renewed.iter();
        let first: FxHashMap<Token, Token> = renewed.map(|(&first, &now)| (now, first)).collect();
        let named =
            self.state_records(None).into_iter().filter(|(_, it)| it.kind.handler().is_some());
        named.map(|(token, _)| first.get(&token).copied().unwrap_or(token)).collect()
    }

    /// Has a token that a rollback has ended stand for the callback that it has brought back.
    pub(crate) fn renew_token(&mut self, first: Token, now: Token) {
        self.lifetimes.records.renewed.insert(first, now);
    }

    /// The kind and site of each callback that is code, and so goes on through a rollback, though it has
    /// a past: a timer that fires once, or a task.
    pub(crate) fn code_with_a_past(&self) -> impl Iterator<Item = (&'static str, Site)> {
        let records = self.lifetimes.records.slab.iter().map(|(_, record)| record);
        let code = records.filter(|it| it.code.is_some() && it.kind.waiting_task().is_none());
        code.filter_map(|record| match record.kind {
            Kind::Timer(Timer { repeat: None, .. }) => Some(("timer", record.site)),
            Kind::Task(_) => Some(("task", record.site)),
            _ => None,
        })
    }

    /// In the order made. A task's waits are part of the task, and left out.
    pub(super) fn state_records(&self, group: Option<&[Entity]>) -> Vec<(Token, &Record)> {
        let records = &self.lifetimes.records;
        let mut found: Vec<(Token, &Record)> = match group {
            None => records.slab.iter().collect(),
            Some(group) => {
                let tokens = group.iter().flat_map(|&member| records.owned_by(member));
                tokens.filter_map(|token| Some((token, records.slab.get(token)?))).collect()
            }
        };
        found.retain(|(_, record)| record.code.is_none() && record.kind.waiting_task().is_none());
        found.sort_unstable_by_key(|(token, _)| token.serial);
        found
    }

    /// Ends every callback that is state. It comes after the entities and the clock of a restore
    /// are in place, and fits the callbacks that are code to those.
    pub(crate) fn clear_callbacks(
        &mut self,
        earlier_time: f64,
        panic: &mut HeldPanic,
    ) -> Aftermath {
        let ended: Vec<Token> = self.state_records(None).iter().map(|(token, _)| *token).collect();
        self.lifetimes.records.renewed.clear();
        for token in ended {
            panic.catch(|| self.cancel(token));
        }
        self.rephase_timers(earlier_time, panic);
        self.schedule.note_restore(earlier_time);

        let mut watched = Vec::new();
        for (token, record) in self.lifetimes.records.slab.iter() {
            if let Kind::Listener(listener) = &record.kind {
                watched
                    .extend(listener.source.and_then(Scope::entity).map(|source| (token, source)));
            }
        }
        watched.sort_unstable_by_key(|(token, _)| token.serial);
        let mut aftermath = Aftermath::default();
        for (token, source) in watched {
            match self.can_be_watched(source) {
                true => self.lifetimes.cascade.entangle(source),
                false => aftermath.orphans.extend(self.end_record(token)),
            }
        }
        aftermath
    }

    /// Adds a callback, unless its owner is not alive or its source is dead. Its handler may be unknown:
    /// it is kept and saved again all the same, and fails when it is called.
    pub(crate) fn add_saved_callback(
        &mut self,
        callback: SavedCallback,
        aftermath: &mut Aftermath,
    ) -> Option<Token> {
        let SavedCallback { owner, site, handler, trigger, data } = callback;
        let source = match trigger {
            Trigger::Listener { source, .. } => source,
            _ => None,
        };
        let entities = [Some(owner), source].map(|scope| scope.and_then(Scope::entity));
        if !entities[0].is_none_or(|it| self.is_alive(it))
            || !entities[1].is_none_or(|it| self.can_be_watched(it))
        {
            return None;
        }
        entities.into_iter().flatten().for_each(|entity| self.lifetimes.cascade.entangle(entity));
        Some(match trigger {
            Trigger::Timer { due, repeat } => {
                let action = || timers::Action::Callback(Target::Handler(handler), Some(data));
                self.queue_timer(owner, due, repeat, action, site)
            }
            Trigger::Listener { source, event } => {
                let action = listeners::Action::Callback(Target::Handler(handler));
                self.enlist(owner, source, event, action, site)
            }
            Trigger::Task => {
                let task = Kind::Task(Task::named(owner, handler, data));
                let token = self.add_record(owner, site, task);
                aftermath.unstarted.push(token);
                token
            }
        })
    }

    /// Tells the tasks that waited on something gone, and starts the saved ones.
    pub(crate) fn resume_callbacks(&mut self, aftermath: Aftermath, panic: &mut HeldPanic) {
        for orphan in aftermath.orphans {
            self.dispose(orphan, true, panic);
        }
        for task in aftermath.unstarted {
            // Each failure is reported, and the other tasks must still start.
            _ = self.wake(task, Wake::Start, panic);
        }
    }
}
