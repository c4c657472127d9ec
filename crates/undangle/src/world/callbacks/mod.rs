//! Making callbacks and running them. The table of who is to be called when is `crate::callbacks`.
//!
//! A callback can do anything to the world. So nothing here holds a borrow, a row or a position
//! across one: it keeps handles and tokens, and looks them up again.

#[cfg(feature = "reflect")]
mod conversion;
mod events;
mod handlers;
mod hooks;
mod listeners;
mod payload;
mod script;
mod tasks;
mod timers;

use std::fmt;
use std::sync::Arc;

use undangle_storage::{Error, ErrorKind, HeldPanic, Result, Site};

#[cfg(feature = "reflect")]
pub use self::conversion::{Conversion, EventHasSerde, EventLacksSerde};
pub use self::events::{Despawn, Event, NewGame, ObjectEdited, ObjectPlaced, Reloaded, Restored};
pub(super) use self::events::{Typed, convert};
pub(super) use self::handlers::Function;
pub(crate) use self::handlers::Target;
pub use self::handlers::{Call, Callback};
pub(crate) use self::payload::NO_DATA;
pub use self::payload::Payload;
#[cfg(feature = "save")]
pub(crate) use self::payload::RestoredData;
pub use self::script::Script;
pub(super) use self::tasks::Starter;
pub(crate) use self::tasks::Task;
pub use self::tasks::{Wait, Wake};
use super::World;
use crate::callbacks::{Origin, Record, Token, Trigger};
use crate::code::Code;
use crate::exclusive::Exclusive;
use crate::phase::Phase;
use crate::scope::Scope;

/// How deeply events, hooks and tasks may set one another off.
const MAX_NESTING: usize = 64;

/// What a record does when it is set off.
pub(crate) enum Action {
    /// A timer's closure, which is taken out while it runs.
    Closure(Exclusive<timers::Closure>),
    /// A function, a handler or a script, with a timer's data unless that is nil.
    Call(Target, Option<Arc<dyn Payload>>),
    Hook(Arc<hooks::Function>),
    Task(Box<Task>),
    /// Wakes a task: the record is one of this task's waits. A listener gives its event in place of
    /// the reason.
    Wake(Token, Wake<'static>),
}

impl Action {
    /// The name of what it runs, if it has one.
    pub(crate) fn handler(&self) -> Option<&Arc<str>> {
        match self {
            Self::Call(Target::Handler(name), _) => Some(name),
            Self::Task(task) => task.started_from.as_ref().map(|(name, _)| name),
            _ => None,
        }
    }

    /// What a timer or a named task has been given to run with.
    pub(crate) fn data(&self) -> Option<&Arc<dyn Payload>> {
        match self {
            Self::Call(_, data) => data.as_ref(),
            Self::Task(task) => task.started_from.as_ref()?.1.as_ref(),
            _ => None,
        }
    }

    /// The extension's value that it runs, if it runs one. A task's is not there while it runs.
    pub(crate) fn script(&self) -> Option<Arc<dyn Payload>> {
        match self {
            Self::Call(Target::Script(script), _) => Some(script.clone()),
            Self::Task(task) => task.script(),
            _ => None,
        }
    }

    /// The action's script and its data.
    pub(crate) fn payloads(&self) -> impl Iterator<Item = Arc<dyn Payload>> + use<> {
        self.script().into_iter().chain(self.data().cloned())
    }

    /// Whether it is part of a task, and no callback of its own.
    pub(crate) fn is_wait(&self) -> bool {
        matches!(self, Self::Wake(..))
    }
}

/// What a new callback runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runs {
    Closure,
    Handler,
    Script,
}

/// The callbacks in progress.
#[derive(Default)]
pub(super) struct Calls {
    pub(super) depth: usize,
    /// Set at the limit, until the outermost call returns. Otherwise a listener that emits twice
    /// would meet the limit 2^64 times.
    has_run_away: bool,
    running_task: Option<Token>,
    /// The scripts of the tasks that have been ended while they waited, which are still to be closed.
    cleanups: Vec<(Site, Arc<dyn Payload>)>,
    is_cleaning_up: bool,
}

/// # Tokens
impl World {
    /// Says whether a timer, listener, hook or task can still run. One that fires once is no longer
    /// active while it does. [`cancel`](Self::cancel) has an example.
    pub fn is_active(&self, token: Token) -> bool {
        self.callbacks.records.contains(self.callbacks.current(token))
    }

    /// Ends a timer, listener, hook or task, drops what it captured, and says whether it was still
    /// active. It is safe with any token at any time, also from inside that very callback.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let bomb = world.spawn(());
    /// let fuse = world.after(bomb, 3.0, move |world| world.despawn(bomb))?;
    /// world.step(1.0)?;
    /// assert_eq!(world.remaining(fuse), Some(2.0));
    ///
    /// assert!(world.cancel(fuse));
    /// world.step(5.0)?;
    /// assert!(world.is_alive(bomb) && !world.is_active(fuse));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn cancel(&mut self, token: Token) -> bool {
        let record = self.callbacks.end(self.callbacks.current(token));
        record.map(|record| self.drop_record(record)).is_some()
    }

    /// As [`cancel`](Self::cancel), but a task is not cleaned up after: its timeline is being given up.
    pub fn discard(&mut self, token: Token) {
        self.callbacks.end(self.callbacks.current(token));
    }

    /// Returns the seconds of game time until a timer fires, or until a task's wait is over or
    /// times out. Those for which its owner is unloaded do not count.
    /// [`cancel`](Self::cancel) has an example.
    pub fn remaining(&self, token: Token) -> Option<f64> {
        let record = self.callbacks.records.get(self.callbacks.current(token))?;
        let timed = match &record.trigger {
            Trigger::Task(waits) => self.callbacks.records.get(waits[1]?)?,
            _ => record,
        };
        let Trigger::Timer(timer) = &timed.trigger else { return None };
        let paused = record.owner.entity().and_then(|owner| self.paused_since(owner));
        Some((timer.due - paused.unwrap_or(self.time())).max(0.0))
    }

    /// Says that a timer, listener or task is no part of the game's state, and says whether it is active.
    /// Saves leave it out, and it goes on through a restore or a rollback if its owner does.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let bell = world.spawn(());
    /// let jingle = world.every(bell, 60.0, |_| println!("Ding"))?;
    /// assert!(world.save().is_err()); // An entity's closure cannot be saved.
    ///
    /// world.mark_callback_transient(jingle);
    /// let save = world.save()?;
    /// world.restore(&save)?;
    /// assert!(world.is_active(jingle));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn mark_callback_transient(&mut self, token: Token) -> bool {
        let Some(record) = self.callbacks.records.get_mut(self.callbacks.current(token)) else {
            return false;
        };
        let waits = match &record.trigger {
            Trigger::Task(waits) => **waits,
            _ => [None, None],
        };
        let code = Some(*record.code.get_or_insert(Code::TRANSIENT));
        for wait in waits.into_iter().flatten() {
            if let Some(record) = self.callbacks.records.get_mut(wait) {
                record.code = code;
            }
        }
        true
    }

    /// The origin of a callback that is made now. It is code only if the world owns it, and Rust
    /// has made it. A host has no top level to tell its set-up from its game by, so whatever it
    /// names is state.
    #[inline]
    fn origin(&self, owner: Scope, site: Site, runs: Runs) -> Origin {
        let is_code = |&code: &Code| match runs {
            Runs::Closure => true,
            Runs::Handler => !code.is_hosts() && !site.is_script(),
            Runs::Script => false,
        };
        match owner {
            Scope::World => {
                Origin { owner, site, code: self.running_code().filter(is_code), is_paused: false }
            }
            Scope::Entity(entity) => {
                Origin { owner, site, code: None, is_paused: !self.is_alive(entity) }
            }
        }
    }

    /// Drops a record that has ended. If it is a task, its clean-up becomes due.
    #[inline]
    fn drop_record(&mut self, record: Record<Action>) {
        if let Action::Task(task) = &record.action {
            self.calls.cleanups.extend(task.script().map(|script| (record.site, script)));
        }
    }

    /// Drops the records that have ended. No task is told.
    pub(crate) fn drop_ended_callbacks(&mut self, panic: &mut HeldPanic) {
        for record in std::mem::take(&mut self.callbacks.ended) {
            panic.catch(|| self.drop_record(record));
        }
    }

    /// Drops the records that a death has ended. Another's task that waited for the dead entity is told
    /// if it `may_wake`, and otherwise ends.
    pub(crate) fn dispose_of_ended_callbacks(&mut self, may_wake: bool, panic: &mut HeldPanic) {
        let mut ended = std::mem::take(&mut self.callbacks.ended);
        for record in ended.drain(..) {
            match (&record.trigger, &record.action) {
                (Trigger::Listener(_), &Action::Wake(task, _)) if may_wake => {
                    _ = self.wake(task, Wake::Dead, panic)
                }
                (Trigger::Listener(_), &Action::Wake(task, _)) => {
                    _ = panic.catch(|| self.cancel(task))
                }
                _ => {
                    panic.catch(|| self.drop_record(record));
                }
            }
        }
        // The list is kept, unless a rare death has made it large.
        if self.callbacks.ended.is_empty() && ended.capacity() <= 16 {
            self.callbacks.ended = ended;
        }
    }

    /// Fails if callbacks nest so deeply that no further one could run.
    #[inline]
    pub(crate) fn ensure_room_for_callbacks(&mut self) -> Result<()> {
        self.calls.has_run_away |= self.calls.depth >= MAX_NESTING;
        if !self.calls.has_run_away {
            return Ok(());
        }
        let reason = format_args!("events, hooks and tasks may nest at most {MAX_NESTING} deep");
        Err(Error::new(ErrorKind::Limit, reason))
    }

    /// Runs a callback. Its error is reported, and returned in strict mode; its panic is held.
    #[inline]
    fn run_callback(
        &mut self,
        what: impl fmt::Display,
        site: Site,
        panic: &mut HeldPanic,
        callback: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let outcome = self.ensure_room_for_callbacks().and_then(|()| {
            let (outer, depth) = (self.phases.enter(Phase::Callback), self.calls.depth);
            self.calls.depth += 1;
            let outcome = panic.catch(|| callback(self));
            self.phases.leave(outer);
            self.calls.depth = depth;
            self.calls.has_run_away &= depth > 0;
            outcome.unwrap_or(Ok(()))
        });
        let Err(error) = outcome else { return Ok(()) };
        let error = error.context(format_args!("the {what} from {site} failed"));
        self.report(error.clone());
        if self.is_strict() { Err(error) } else { Ok(()) }
    }
}
