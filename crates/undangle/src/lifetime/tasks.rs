//! Work that goes on over many ticks, waiting for time or for events in between. A waiting task is
//! a timer or a listener, or both, that wake it.

use std::fmt;
use std::sync::Arc;

use super::records::{Kind, Record};
use super::{Call, Payload, Scope, Token, listeners, timers};
use crate::exclusive::Exclusive;
use crate::schedule::non_negative;
use crate::site::Site;
use crate::unwind::HeldPanic;
use crate::{Error, Result, World};

type Body = dyn FnMut(&mut World, Wake<'_>) -> Result<Wait> + Send;
pub(super) type Starter = dyn Fn(&mut World, Call<'_>) -> Result<Box<Body>> + Send + Sync;
type Waits = [Option<Token>; 2];
type CleanupFn = dyn Fn(&mut World) -> Result<()> + Send + Sync;

/// How often one call runs the clean-ups that others have made due. The rest wait for the next call.
const CLEANUP_ROUNDS: usize = 8;

#[derive(Clone)]
pub(super) struct Cleanup(Arc<CleanupFn>);

impl fmt::Debug for Cleanup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Cleanup")
    }
}

#[derive(Default)]
pub(super) struct Tasks {
    running: Option<Token>,
    /// Of the tasks that have been ended while they waited.
    pub(super) due: Vec<(Site, Cleanup)>,
    is_cleaning: bool,
}

pub(super) struct Task {
    /// Taken out while it runs.
    body: Exclusive<Box<Body>>,
    pub(super) waits: Waits,
    pub(super) cleanup: Option<Cleanup>,
    pub(super) origin: Option<Box<Origin>>,
}

/// What a named task was started from, and starts over from after a restore.
pub(super) struct Origin {
    pub(super) handler: Arc<str>,
    pub(super) data: Arc<dyn Payload>,
}

impl Task {
    pub(super) fn named(owner: Scope, handler: Arc<str>, data: Arc<dyn Payload>) -> Self {
        let origin = Box::new(Origin { handler: handler.clone(), data: data.clone() });
        let mut started: Option<Box<Body>> = None;
        let body = move |world: &mut World, wake: Wake<'_>| match &mut started {
            Some(body) => body(world, wake),
            None => {
                let start = world.lifetimes.calls.starters.get(&handler)?;
                let body = start(world, Call { subject: owner, source: None, data: &*data })?;
                started.insert(body)(world, wake)
            }
        };
        Self { origin: Some(origin), ..Self::new(Box::new(body)) }
    }

    fn new(body: Box<Body>) -> Self {
        Self { body: Exclusive::new(body), waits: Waits::default(), cleanup: None, origin: None }
    }
}

/// Why a task is being run.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Wake<'a> {
    /// It has just been made.
    Start,
    /// The seconds that it waited have passed.
    Elapsed,
    /// The event that it waited for has come, with this data.
    Event(&'a dyn Payload),
    /// The entity that it waited on has died.
    Dead,
    /// The event did not come in time.
    Timeout,
}

impl fmt::Debug for Wake<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Start => "Start",
            Self::Elapsed => "Elapsed",
            Self::Event(_) => "Event",
            Self::Dead => "Dead",
            Self::Timeout => "Timeout",
        })
    }
}

/// What a task waits for next.
#[derive(Clone, Debug)]
#[must_use]
pub struct Wait {
    event: Option<(Scope, Box<str>)>,
    seconds: Option<f64>,
    cleanup: Option<Cleanup>,
}

impl Wait {
    /// Nothing: the task has finished.
    pub const DONE: Self = Self { event: None, seconds: None, cleanup: None };

    /// Game time, as a timer counts it.
    pub fn seconds(seconds: f64) -> Result<Self> {
        Ok(Self { seconds: Some(non_negative("a wait", seconds)?), ..Self::DONE })
    }

    /// An event on `source`, that entity's death, or else the timeout.
    pub fn event(source: impl Into<Scope>, event: &str, timeout: Option<f64>) -> Result<Self> {
        let seconds = timeout.map(|seconds| non_negative("a timeout", seconds)).transpose()?;
        Ok(Self { event: Some((source.into(), event.into())), seconds, cleanup: None })
    }

    /// Has `cleanup` run if the task is ended in this wait or fails after it, at the end of the call that ends
    /// it. A restore or a rollback runs it first, on the state that is about to go.
    pub fn with_cleanup(self, cleanup: Arc<CleanupFn>) -> Self {
        Self { cleanup: Some(Cleanup(cleanup)), ..self }
    }
}

/// # Tasks
impl World {
    /// Runs `body` at once, and again whenever what it last returned has come, until it returns
    /// [`Wait::DONE`], fails, or its owner dies. Scripts' tasks are coroutines on top of this.
    ///
    /// ```
    /// # use undangle::{prelude::*, Wait, Wake};
    /// let mut world = World::new();
    /// let (guard, gate) = (world.spawn(()), world.spawn(()));
    /// world.task(guard, move |world, wake| match wake {
    ///     Wake::Start => Wait::event(gate, "opened", Some(5.0)),
    ///     Wake::Event(_) => Wait::seconds(1.0),
    ///     _ => world.despawn(guard).map(|()| Wait::DONE),
    /// })?;
    ///
    /// world.despawn(gate)?;
    /// assert!(!world.is_alive(guard));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn task(
        &mut self,
        owner: impl Into<Scope>,
        body: impl FnMut(&mut Self, Wake<'_>) -> Result<Wait> + Send + 'static,
    ) -> Result<Token> {
        self.task_at(owner, Site::caller(), body)
    }

    /// As [`task`](Self::task), on behalf of another line, such as a script's.
    pub fn task_at(
        &mut self,
        owner: impl Into<Scope>,
        site: Site,
        body: impl FnMut(&mut Self, Wake<'_>) -> Result<Wait> + Send + 'static,
    ) -> Result<Token> {
        self.start_task(owner.into(), site, Task::new(Box::new(body)))
    }

    /// Gives a kind of task a name, or replaces the one that had it. `start` is given each task's
    /// owner and data, and returns its body.
    ///
    /// ```
    /// # use undangle::{prelude::*, reflect::Value, Wait, Wake};
    /// let mut world = World::new();
    /// world.define_task("burn", |world, call| {
    ///     let (fire, seconds) = (call.subject.entity().unwrap(), call.data.read(world)?);
    ///     Ok(move |world: &mut World, wake: Wake| match wake {
    ///         Wake::Start => Wait::seconds(seconds),
    ///         _ => world.despawn(fire).map(|()| Wait::DONE),
    ///     })
    /// });
    ///
    /// let fire = world.spawn(());
    /// world.task_named(fire, "burn", Value::Float(2.0))?;
    /// world.step(2.0)?;
    /// assert!(!world.is_alive(fire));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn define_task<B>(
        &mut self,
        name: &str,
        start: impl Fn(&mut Self, Call<'_>) -> Result<B> + Send + Sync + 'static,
    ) where
        B: FnMut(&mut Self, Wake<'_>) -> Result<Wait> + Send + 'static,
    {
        let code = self.defining_code();
        let start: Arc<Starter> = Arc::new(move |world, call| Ok(Box::new(start(world, call)?)));
        self.lifetimes.calls.starters.insert(name, code, start);
    }

    /// Starts a task that [`define_task`](Self::define_task) has named. Unlike other tasks it is
    /// saved, and starts over after a restore.
    #[track_caller]
    pub fn task_named(
        &mut self,
        owner: impl Into<Scope>,
        name: &str,
        data: impl Payload,
    ) -> Result<Token> {
        self.task_named_at(owner, name, data, Site::caller())
    }

    /// As [`task_named`](Self::task_named), on behalf of another line, such as a script's.
    pub fn task_named_at(
        &mut self,
        owner: impl Into<Scope>,
        name: &str,
        data: impl Payload,
        site: Site,
    ) -> Result<Token> {
        let owner = owner.into();
        self.lifetimes.calls.starters.get(name).map_err(cannot_start)?;
        self.start_task(owner, site, Task::named(owner, name.into(), Arc::new(data)))
    }

    /// The innermost task that is running.
    pub fn running_task(&self) -> Option<Token> {
        self.lifetimes.tasks.running
    }

    /// Runs the [clean-ups](Wait::with_cleanup) that are due, unless entities may not change now. Every
    /// call that can run callbacks ends with this; [`cancel`](Self::cancel) does not.
    #[inline]
    pub fn clean_up_tasks(&mut self) {
        if !self.lifetimes.tasks.due.is_empty() && !self.is_frozen() && !self.is_in_cascade() {
            let mut panic = HeldPanic::default();
            self.run_cleanups(&mut panic);
            panic.resume();
        }
    }

    /// Ends the tasks that are state, so that their clean-ups cannot touch the state that comes next.
    pub(super) fn end_state_tasks(&mut self, panic: &mut HeldPanic) {
        if self.lifetimes.records.task_count > 0 {
            let records = self.state_records(None).into_iter();
            let tasks = records.filter(|(_, record)| matches!(record.kind, Kind::Task(_)));
            for token in tasks.map(|(token, _)| token).collect::<Vec<_>>() {
                panic.catch(|| self.cancel(token));
            }
        }
        self.run_cleanups(panic);
    }

    #[cold]
    fn run_cleanups(&mut self, panic: &mut HeldPanic) {
        if std::mem::replace(&mut self.lifetimes.tasks.is_cleaning, true) {
            return;
        }
        for _ in 0..CLEANUP_ROUNDS {
            for (site, Cleanup(cleanup)) in std::mem::take(&mut self.lifetimes.tasks.due) {
                // A failure has been reported, and is not that of the call that has ended the task.
                _ = self.run_callback("task", site, panic, move |world| cleanup(world));
            }
        }
        self.lifetimes.tasks.is_cleaning = false;
    }

    fn start_task(&mut self, owner: Scope, site: Site, task: Task) -> Result<Token> {
        self.entangle(owner).map_err(cannot_start)?;
        self.lifetimes.calls.ensure_room().map_err(cannot_start)?;
        let token = self.add_record(owner, site, Kind::Task(task));

        let mut panic = HeldPanic::default();
        let outcome = self.wake(token, Wake::Start, &mut panic);
        panic.resume();
        self.run_deferred();
        outcome.map(|()| token)
    }

    /// Runs a task up to its next wait. If it fails, or is ended meanwhile, it is dropped.
    pub(super) fn wake(
        &mut self,
        token: Token,
        wake: Wake<'_>,
        panic: &mut HeldPanic,
    ) -> Result<()> {
        if self.lifetimes.records.slab.get(token).is_some_and(|record| record.is_paused) {
            self.wake_when_loaded(
                token,
                if matches!(wake, Wake::Start) { Wake::Start } else { Wake::Dead },
            );
            return Ok(());
        }
        let Some((_, site, task)) = self.task_record(token) else { return Ok(()) };
        let Some(mut body) = task.body.get_mut().take() else { return Ok(()) };
        let waits = std::mem::take(&mut task.waits);
        // It stays due if the body fails.
        let mut cleanup = task.cleanup.take();
        self.end_waits(waits);

        let mut waits = Waits::default();
        let outer = self.lifetimes.tasks.running.replace(token);
        let outcome = self.run_callback("task", site, panic, |world| {
            let mut wait = body(world, wake)?;
            while world.is_active(token) && world.waits_on_the_dead(&wait) {
                wait = body(world, Wake::Dead)?;
            }
            cleanup = wait.cleanup.take();
            waits = world.begin_waits(token, wait);
            Ok(())
        });
        self.lifetimes.tasks.running = outer;
        match self.task_record(token) {
            Some((.., task)) if waits != Waits::default() => {
                (task.body, task.waits, task.cleanup) = (Exclusive::new(body), waits, cleanup);
            }
            _ => {
                self.end_record(token);
                self.lifetimes.tasks.due.extend(cleanup.map(|cleanup| (site, cleanup)));
                panic.catch(|| drop(body));
            }
        }
        outcome
    }

    /// Only a start or a death can come for a paused task. A timer that is overdue keeps it.
    fn wake_when_loaded(&mut self, token: Token, wake: Wake<'static>) {
        let Some((owner, site, task)) = self.task_record(token) else { return };
        let waits = std::mem::take(&mut task.waits);
        self.end_waits(waits);
        let timer = self.queue_timer(owner, 0.0, None, || timers::Action::Wake(token, wake), site);
        if let Some((.., task)) = self.task_record(token) {
            task.waits = [None, Some(timer)];
        }
    }

    fn waits_on_the_dead(&self, wait: &Wait) -> bool {
        matches!(wait.event, Some((Scope::Entity(source), _)) if !self.can_be_watched(source))
    }

    /// The task may have unloaded its own owner, and then its waits begin paused.
    fn begin_waits(&mut self, task: Token, wait: Wait) -> Waits {
        let Some((owner, site, _)) = self.task_record(task) else { return Waits::default() };
        let at_the_end = if wait.event.is_some() { Wake::Timeout } else { Wake::Elapsed };
        let listener = wait.event.map(|(source, event)| {
            if let Some(source) = source.entity() {
                self.lifetimes.cascade.entangle(source);
            }
            self.enlist(owner, Some(source), event.into(), listeners::Action::Wake(task), site)
        });
        let timer = wait.seconds.map(|seconds| {
            self.queue_timer(
                owner,
                self.time() + seconds,
                None,
                || timers::Action::Wake(task, at_the_end),
                site,
            )
        });
        [listener, timer]
    }

    pub(super) fn end_waits(&mut self, waits: Waits) {
        for token in waits.into_iter().flatten() {
            self.end_record(token);
        }
    }

    fn task_record(&mut self, token: Token) -> Option<(Scope, Site, &mut Task)> {
        match self.lifetimes.records.slab.get_mut(token)? {
            Record { owner, site, kind: Kind::Task(task), .. } => Some((*owner, *site, task)),
            _ => None,
        }
    }
}

fn cannot_start(error: Error) -> Error {
    error.context("cannot start a task")
}
