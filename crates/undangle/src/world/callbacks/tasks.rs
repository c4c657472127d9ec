//! Work that goes on over many ticks, waiting for time or for events in between. A waiting task is
//! a timer or a listener, or both, that wake it.

use std::fmt;
use std::sync::Arc;

use undangle_storage::{Error, HeldPanic, Result, Site};

use super::script::script_of;
use super::{Action, Call, NO_DATA, Payload, Runs};
use crate::callbacks::{Origin, Record, Source, Token, Trigger, Waits};
use crate::clock::non_negative;
use crate::exclusive::Exclusive;
use crate::phase::{Act, Phase};
use crate::scope::Scope;
use crate::side_table::TableBit;
use crate::world::World;

type Closure = dyn FnMut(&mut World, Wake<'_>) -> Result<Wait> + Send;
pub(crate) type Starter = dyn Fn(&mut World, Call<'_>) -> Result<Body> + Send + Sync;

/// How often one call runs the clean-ups that others have made due. The rest wait for the next call.
const CLEANUP_ROUNDS: usize = 8;

/// What a task runs.
pub(crate) enum Body {
    /// A named handler, which is looked up when the task first runs.
    Named(NamedStart),
    Closure(Box<Closure>),
    Script(Arc<dyn Payload>),
}

/// A handler's name, and the data for it.
type NamedStart = (Arc<str>, Option<Arc<dyn Payload>>);

impl Body {
    fn run(&mut self, world: &mut World, owner: Scope, wake: Wake<'_>) -> Result<Wait> {
        match self {
            Self::Named((handler, data)) => {
                let call =
                    Call { subject: owner, source: None, data: data.as_deref().unwrap_or(NO_DATA) };
                *self = world.definitions.starters.get(handler)?(world, call)?;
                self.run(world, owner, wake)
            }
            Self::Closure(closure) => closure(world, wake),
            Self::Script(script) => script_of(&**script)?.resume(world, owner, wake),
        }
    }

    fn script(&self) -> Option<Arc<dyn Payload>> {
        if let Self::Script(script) = self { Some(script.clone()) } else { None }
    }
}

/// One task's code.
pub(crate) struct Task {
    /// Taken out while it runs.
    body: Exclusive<Body>,
    /// What a named task can start over from.
    pub(crate) started_from: Option<NamedStart>,
}

impl Task {
    /// A task that goes on with a script, or else has yet to start from a handler.
    pub(crate) fn new(script: Option<Arc<dyn Payload>>, started_from: Option<NamedStart>) -> Self {
        let body = script.map(Body::Script).or_else(|| started_from.clone().map(Body::Named));
        Self { body: body.map_or_else(Exclusive::default, Exclusive::new), started_from }
    }

    pub(super) fn script(&self) -> Option<Arc<dyn Payload>> {
        self.body.look(|body| body.script()).flatten()
    }
}

/// Why a task is being run. [`World::task`] has an example.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Wake<'a> {
    /// The task has just been made.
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

/// What a task waits for next. [`World::task`] has an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Wait {
    event: Option<(Scope, Box<str>)>,
    seconds: Option<f64>,
}

impl Wait {
    /// Nothing: the task has finished.
    pub const DONE: Self = Self { event: None, seconds: None };

    /// Waits for some seconds of game time, as a timer counts them. [`World::task`] has an example.
    pub fn seconds(seconds: f64) -> Result<Self> {
        Ok(Self { seconds: Some(non_negative("a wait", seconds)?), ..Self::DONE })
    }

    /// Waits for an event on `source`, that entity's death, or else the timeout.
    /// [`World::task`] has an example.
    pub fn event(source: impl Into<Scope>, event: &str, timeout: Option<f64>) -> Result<Self> {
        let seconds = timeout.map(|seconds| non_negative("a timeout", seconds)).transpose()?;
        Ok(Self { event: Some((source.into(), event.into())), seconds })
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
        let task = Task { body: Exclusive::new(Body::Closure(Box::new(body))), started_from: None };
        self.start_task(owner.into(), Site::caller(), Runs::Closure, task)
    }

    /// As [`task`](Self::task), for an extension's [`Script`](super::Script), which is saved at its wait.
    pub fn task_script(
        &mut self,
        owner: impl Into<Scope>,
        script: impl Payload,
        site: Site,
    ) -> Result<Token> {
        self.start_task(owner.into(), site, Runs::Script, Task::new(Some(Arc::new(script)), None))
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
        let start: Arc<Starter> =
            Arc::new(move |world, call| Ok(Body::Closure(Box::new(start(world, call)?))));
        self.definitions.starters.insert(name, code, start);
    }

    /// As [`define_task`](Self::define_task), for tasks that run an extension's [`Script`](super::Script).
    pub fn define_script_task<S: Payload>(
        &mut self,
        name: &str,
        start: impl Fn(&mut Self, Call<'_>) -> Result<S> + Send + Sync + 'static,
    ) {
        let start: Arc<Starter> =
            Arc::new(move |world, call| Ok(Body::Script(Arc::new(start(world, call)?))));
        self.definitions.starters.insert(name, self.defining_code(), start);
    }

    /// Starts a task that [`define_task`](Self::define_task) has named. Unlike a closure it is
    /// saved: a script's goes on after a restore, and any other starts over.
    /// [`define_task`](Self::define_task) has an example.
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
        self.definitions.starters.get(name).map_err(cannot_start)?;
        self.start_task(
            owner,
            site,
            Runs::Handler,
            Task::new(None, Some((name.into(), Some(Arc::new(data))))),
        )
    }

    /// Returns the innermost task that is running.
    ///
    /// ```
    /// # use undangle::{prelude::*, Token, Wait};
    /// struct Casting(Token);
    ///
    /// let mut world = World::new();
    /// let mage = world.spawn(());
    /// world.task(mage, move |world, _| {
    ///     let spell = world.running_task().unwrap();
    ///     world.insert_one(mage, Casting(spell))?;
    ///     Wait::seconds(3.0)
    /// })?;
    /// assert!(world.cancel(world.get::<Casting>(mage)?.0)); // A blow interrupts the spell.
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn running_task(&self) -> Option<Token> {
        self.calls.running_task
    }

    /// Runs the [clean-ups](super::Script::close) that are due, unless entities may not change now. Every
    /// call that can run callbacks ends with this; [`cancel`](Self::cancel) does not.
    #[inline]
    pub fn clean_up_tasks(&mut self) {
        if !self.calls.cleanups.is_empty()
            && self.phases.allows(Act::ChangeEntities)
            && !self.phases.is_in(Phase::Despawn)
        {
            let mut panic = HeldPanic::default();
            self.run_cleanups(&mut panic);
            panic.resume();
        }
    }

    #[cold]
    fn run_cleanups(&mut self, panic: &mut HeldPanic) {
        if std::mem::replace(&mut self.calls.is_cleaning_up, true) {
            return;
        }
        for _ in 0..CLEANUP_ROUNDS {
            for (site, script) in std::mem::take(&mut self.calls.cleanups) {
                // A failure has been reported, and is not that of the call that has ended the task.
                _ = self.run_callback("task", site, panic, move |world| {
                    script_of(&*script)?.close(world)
                });
            }
        }
        self.calls.is_cleaning_up = false;
    }

    fn start_task(&mut self, owner: Scope, site: Site, runs: Runs, task: Task) -> Result<Token> {
        self.mark(owner, TableBit::CALLBACKS)
            .and_then(|()| self.ensure_room_for_callbacks())
            .map_err(cannot_start)?;
        let origin = self.origin(owner, site, runs);
        let token = self
            .callbacks
            .add(origin, Trigger::Task(Box::default()), || Action::Task(Box::new(task)));

        let mut panic = HeldPanic::default();
        let outcome = self.wake(token, Wake::Start, &mut panic);
        panic.resume();
        self.finish_call();
        outcome.map(|()| token)
    }

    /// Runs a task up to its next wait. If it fails, or is ended meanwhile, it is dropped.
    pub(crate) fn wake(
        &mut self,
        token: Token,
        wake: Wake<'_>,
        panic: &mut HeldPanic,
    ) -> Result<()> {
        let Some((origin, waits, task)) = self.task_record(token) else { return Ok(()) };
        if origin.is_paused {
            // Only a start or a death can come for a paused task. A timer that is overdue keeps it.
            let earlier = *waits;
            let wake = if matches!(wake, Wake::Start) { Wake::Start } else { Wake::Dead };
            self.callbacks.end_waits(earlier);
            let timer = self.callbacks.add_timer(origin, 0.0, None, || Action::Wake(token, wake));
            if let Some((_, waits, _)) = self.task_record(token) {
                *waits = [None, Some(timer)];
            }
            return Ok(());
        }
        let Some(mut body) = task.body.get_mut().take() else { return Ok(()) };
        let earlier = std::mem::take(waits);
        self.callbacks.end_waits(earlier);

        let (mut next, mut is_unfinished) = (Waits::default(), true);
        let outer = self.calls.running_task.replace(token);
        let outcome = self.run_callback("task", origin.site, panic, |world| {
            let mut wait = body.run(world, origin.owner, wake)?;
            while world.is_active(token) && world.waits_on_the_dead(&wait) {
                wait = body.run(world, origin.owner, Wake::Dead)?;
            }
            is_unfinished = wait.event.is_some() || wait.seconds.is_some();
            next = world.begin_waits(token, wait);
            Ok(())
        });
        self.calls.running_task = outer;
        match self.task_record(token) {
            Some((_, waits, task)) if next != Waits::default() => {
                (task.body, *waits) = (Exclusive::new(body), next);
            }
            _ => {
                self.callbacks.end(token);
                let unfinished = body.script().filter(|_| is_unfinished);
                self.calls.cleanups.extend(unfinished.map(|script| (origin.site, script)));
                panic.catch(|| drop(body));
            }
        }
        outcome
    }

    /// Has a task forget its wait and, if it is named, its body. The caller then wakes it with
    /// [`Wake::Start`].
    pub(crate) fn rewind_task(&mut self, token: Token) {
        let Some((_, waits, task)) = self.task_record(token) else { return };
        if let Some(start) = task.started_from.clone() {
            task.body = Exclusive::new(Body::Named(start));
        }
        let waits = std::mem::take(waits);
        self.callbacks.end_waits(waits);
    }

    fn waits_on_the_dead(&self, wait: &Wait) -> bool {
        matches!(wait.event, Some((Scope::Entity(source), _)) if !self.lookup().may_yet_live(source))
    }

    /// Makes the records that are to wake a task. If it has unloaded its own owner, they begin paused.
    fn begin_waits(&mut self, task: Token, wait: Wait) -> Waits {
        let Some((origin, ..)) = self.task_record(task) else { return Waits::default() };
        let at_the_end = if wait.event.is_some() { Wake::Timeout } else { Wake::Elapsed };
        let listener = wait.event.map(|(source, event)| {
            if let Some(source) = source.entity() {
                self.marks.set(source, TableBit::CALLBACKS);
            }
            self.callbacks.add_listener(
                origin,
                Source::One(source),
                event.into(),
                Action::Wake(task, Wake::Dead),
            )
        });
        let due = wait.seconds.map(|seconds| self.time() + seconds);
        [
            listener,
            due.map(|due| {
                self.callbacks.add_timer(origin, due, None, || Action::Wake(task, at_the_end))
            }),
        ]
    }

    pub(crate) fn task_record(&mut self, token: Token) -> Option<(Origin, &mut Waits, &mut Task)> {
        let record = self.callbacks.records.get_mut(token)?;
        match (record.origin(), record) {
            (origin, Record { trigger: Trigger::Task(waits), action: Action::Task(task), .. }) => {
                Some((origin, waits, task))
            }
            _ => None,
        }
    }
}

fn cannot_start(error: Error) -> Error {
    error.context("cannot start a task")
}
