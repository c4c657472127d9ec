//! One-shot and repeating timers.

use std::any::Any;
use std::hint::black_box;
use std::sync::Arc;

use smallbox::{SmallBox, smallbox, space};

use super::callback::Target;
use super::due_queue::{Due, DueQueue};
use super::records::{Kind, Record};
use super::slab::Slab;
use super::{Call, Callback, Payload, Scope, Token, Wake};
use crate::exclusive::Exclusive;
use crate::reflect::Value;
use crate::schedule::non_negative;
use crate::site::Site;
use crate::unwind::HeldPanic;
use crate::{Entity, Error, ErrorKind, Outcome, Result, World};

/// A timer due this little after a tick's time fires in it, so that rounding costs no tick.
pub(super) const TOLERANCE: f64 = 1e-6;
const SHORTEST_PERIOD: f64 = 1e-4;
/// The most periods that a timer makes up in one tick, so that a vast tick cannot hang the game.
const MAX_CATCH_UP: f64 = 1e6;

/// One that captures a handle or two needs no allocation.
type Closure = SmallBox<dyn FnMut(&mut World, Scope) -> Result<()> + Send, space::S2>;

pub(super) struct Timer {
    pub(super) due: f64,
    pub(super) is_queued: bool,
    pub(super) repeat: Option<Box<Repeat>>,
    pub(super) action: Action,
}

/// Each due time is worked out from the start, so that errors do not add up.
#[derive(Clone, Copy)]
pub(crate) struct Repeat {
    pub(crate) start: f64,
    pub(crate) period: f64,
    pub(crate) periods: f64,
}

pub(super) enum Action {
    /// Taken out while it runs.
    Closure(Exclusive<Closure>),
    /// Nil is kept as `None`, which needs no allocation.
    Callback(Target, Option<Arc<dyn Payload>>),
    Wake(Token, Wake<'static>),
}

/// Invariant: each active timer has one entry here, in `queue` or in `fresh`, for a time no later than
/// its own. Only one whose entry came up while it was paused has none. Entries of ended timers stay
/// until they outnumber the rest.
#[derive(Default)]
pub(super) struct Timers {
    pub(super) queue: DueQueue,
    /// Made since timers last began to fire, and so not to fire before the next tick.
    pub(super) fresh: Vec<Due>,
    active: usize,
}

impl Timers {
    pub(super) fn len(&self) -> usize {
        self.active
    }

    #[inline]
    pub(super) fn note_ended(&mut self, slab: &Slab<Record>) {
        const SLACK: usize = 64;
        self.active -= 1;
        let limit = 2 * self.active + SLACK;
        if self.queue.len() + self.fresh.len() > limit {
            self.shed_ended(slab);
        }
        if self.queue.capacity() + self.fresh.capacity() > 8 * limit {
            self.shrink(limit);
        }
    }

    #[cold]
    fn shed_ended(&mut self, slab: &Slab<Record>) {
        self.queue.retain(|due| slab.contains(due.token));
        self.fresh.retain(|due| slab.contains(due.token));
    }

    #[cold]
    fn shrink(&mut self, spare: usize) {
        self.queue.shrink_to_fit();
        self.fresh.shrink_to(spare);
    }

    /// Moves a timer that has been paused for so many seconds.
    pub(super) fn resume(&mut self, token: Token, timer: &mut Timer, seconds: f64) {
        timer.due += seconds;
        if let Some(repeat) = &mut timer.repeat {
            repeat.start += seconds;
        }
        if !std::mem::replace(&mut timer.is_queued, true) {
            self.fresh.push(Due { time: timer.due, token });
        }
    }

    #[cfg(feature = "_testing")]
    pub(super) fn tokens(&self) -> impl Iterator<Item = Token> {
        self.queue.iter().chain(&self.fresh).map(|due| due.token)
    }
}

#[derive(Clone, Copy)]
enum Timing {
    After(f64),
    Every(f64),
}

impl Timing {
    /// The first delay, and the repetition if there is one.
    #[inline]
    fn plan(self, start: f64) -> Result<(f64, Option<Repeat>)> {
        match self {
            Self::After(delay) => Ok((non_negative("a delay", delay)?, None)),
            Self::Every(period) if non_negative("a period", period)? < SHORTEST_PERIOD => {
                Err(Error::invalid(format_args!(
                    "a period must be at least {SHORTEST_PERIOD}, but is {period}"
                )))
            }
            Self::Every(period) => Ok((period, Some(Repeat { start, period, periods: 1.0 }))),
        }
    }
}

/// # Timers
///
/// A timer belongs to an entity or to the world, and ends with its owner. Timers fire at the start
/// of a tick, by due time and then as made; one made during a tick fires no sooner than the next.
/// One that is given to an entity of an unloaded level counts from the load.
/// An error that one returns is [reported](Self::report).
impl World {
    /// Runs `action` once, after `seconds` of game time.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// let spark = world.spawn(());
    /// world.after(spark, 0.5, move |world| world.despawn(spark))?;
    /// world.step(0.5)?;
    /// assert!(!world.is_alive(spark));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn after<O: Outcome>(
        &mut self,
        owner: impl Into<Scope>,
        seconds: f64,
        action: impl FnOnce(&mut Self) -> O + Send + 'static,
    ) -> Result<Token> {
        self.after_at(owner, Site::caller(), seconds, move |world, _| action(world))
    }

    /// As [`after`](Self::after), on behalf of `site`. `action` is also given its owner.
    #[inline]
    pub fn after_at<O: Outcome>(
        &mut self,
        owner: impl Into<Scope>,
        site: Site,
        seconds: f64,
        action: impl FnOnce(&mut Self, Scope) -> O + Send + 'static,
    ) -> Result<Token> {
        let mut action = Some(action);
        let once = move |world: &mut Self, owner| {
            action.take().map_or(Ok(()), |action| action(world, owner).into_result())
        };
        self.add_timer(owner.into(), Timing::After(seconds), || closure(once), site)
    }

    /// Runs `action` once for each `period` that passes, without drift. The period is at least
    /// 0.0001 seconds.
    #[track_caller]
    pub fn every<O: Outcome>(
        &mut self,
        owner: impl Into<Scope>,
        period: f64,
        mut action: impl FnMut(&mut Self) -> O + Send + 'static,
    ) -> Result<Token> {
        let action = || closure(move |world, _| action(world).into_result());
        self.add_timer(owner.into(), Timing::Every(period), action, Site::caller())
    }

    /// As [`after`](Self::after), with a [`Callback`] and data for it.
    pub fn after_callback(
        &mut self,
        owner: impl Into<Scope>,
        seconds: f64,
        callback: Callback,
        data: impl Payload,
    ) -> Result<Token> {
        self.add_callback_timer(owner.into(), Timing::After(seconds), callback, data)
    }

    /// As [`every`](Self::every), with a [`Callback`] and data for it.
    pub fn every_callback(
        &mut self,
        owner: impl Into<Scope>,
        period: f64,
        callback: Callback,
        data: impl Payload,
    ) -> Result<Token> {
        self.add_callback_timer(owner.into(), Timing::Every(period), callback, data)
    }

    fn add_callback_timer(
        &mut self,
        owner: Scope,
        timing: Timing,
        Callback { target, site }: Callback,
        data: impl Payload,
    ) -> Result<Token> {
        self.lifetimes.calls.ensure_known(&target).map_err(cannot_set)?;
        self.add_timer(owner, timing, || Action::Callback(target, share_unless_nil(data)), site)
    }

    #[inline(always)]
    fn add_timer(
        &mut self,
        owner: Scope,
        timing: Timing,
        action: impl FnOnce() -> Action,
        site: Site,
    ) -> Result<Token> {
        let start = match owner {
            Scope::Entity(owner) if !self.is_alive(owner) => self.admit_unloaded(owner),
            _ => self.entangle(owner).map(|()| self.time()),
        };
        let start = start.map_err(cannot_set)?;
        let (delay, repeat) = timing.plan(start).map_err(cannot_set)?;
        Ok(self.queue_timer(owner, start + delay, repeat, action, site))
    }

    /// Lets an entity that is kept with its level own a timer. Returns the time to count from: its
    /// timers stand still, and are moved on by the whole pause when it is loaded.
    #[cold]
    fn admit_unloaded(&mut self, owner: Entity) -> Result<f64> {
        let since = self.paused_since(owner).ok_or_else(|| self.explain_absence(owner))?;
        self.ensure_thawed()?;
        self.lifetimes.cascade.entangle(owner);
        Ok(since)
    }

    /// The owner has been entangled.
    #[inline(always)]
    pub(super) fn queue_timer(
        &mut self,
        owner: Scope,
        time: f64,
        repeat: Option<Repeat>,
        action: impl FnOnce() -> Action,
        site: Site,
    ) -> Token {
        let repeat = repeat.map(Box::new);
        let timer = || Kind::Timer(Timer { due: time, is_queued: true, repeat, action: action() });
        let token = self.add_record_with(owner, site, timer);
        self.lifetimes.timers.fresh.push(Due { time, token });
        self.lifetimes.timers.active += 1;
        token
    }

    /// An idle timer costs nothing here: only the next one due is looked at.
    #[inline]
    pub(crate) fn fire_due_timers(&mut self) -> Result<()> {
        let timers = &mut self.lifetimes.timers;
        if !timers.fresh.is_empty() {
            timers.queue.append(&mut timers.fresh);
        }
        let now = self.time();
        while let Some(due) = self.lifetimes.timers.queue.pop_until(now + TOLERANCE) {
            // Records lie in the order made. Fetching several at once overlaps the cache misses.
            for next in self.lifetimes.timers.queue.next_batch() {
                if let Some(Record { is_paused, kind: Kind::Timer(timer), .. }) =
                    self.lifetimes.records.slab.get(next.token)
                {
                    black_box((*is_paused, timer.due));
                }
            }
            let mut panic = HeldPanic::default();
            self.fire(due, &mut panic);
            panic.resume();
            self.reports.stop_if_strict()?;
        }
        Ok(())
    }

    fn fire(&mut self, Due { time, token }: Due, panic: &mut HeldPanic) {
        let now = self.time();
        let Some(Record { owner, site, is_paused, kind: Kind::Timer(timer), .. }) =
            self.lifetimes.records.slab.get_mut(token)
        else {
            return;
        };
        if *is_paused {
            timer.is_queued = false;
            return;
        }
        if timer.due > time {
            return self.lifetimes.timers.queue.push(Due { time: timer.due, token });
        }
        let (owner, site) = (*owner, *site);
        let Some(repeat) = &mut timer.repeat else {
            let action = std::mem::take(&mut timer.action);
            self.end_record(token);
            return self.fire_once(owner, site, action, panic);
        };
        let mut action = timer.action.lend();
        match repeat.advance(now) {
            Ok(time) => {
                timer.due = time;
                self.lifetimes.timers.queue.push(Due { time, token });
            }
            Err(error) => {
                panic.catch(|| self.cancel(token));
                return self.report(error.context(format_args!("cancelled the timer from {site}")));
            }
        }

        // In strict mode the tick takes the failure from the reports.
        _ = self.run_callback("timer", site, panic, |world| action.run(world, owner));
        if let Some(Record { kind: Kind::Timer(timer), .. }) =
            self.lifetimes.records.slab.get_mut(token)
        {
            timer.action = action;
        } else {
            panic.catch(|| drop(action));
        }
    }

    #[inline(always)]
    fn fire_once(&mut self, owner: Scope, site: Site, mut action: Action, panic: &mut HeldPanic) {
        if let Action::Wake(task, wake) = action {
            _ = self.wake(task, wake, panic);
        } else {
            _ = self.run_callback("timer", site, panic, |world| action.run(world, owner));
            panic.catch(|| drop(action));
        }
    }
}

#[cold]
fn cannot_set(error: Error) -> Error {
    error.context("cannot set a timer")
}

#[inline(always)]
fn closure(action: impl FnMut(&mut World, Scope) -> Result<()> + Send + 'static) -> Action {
    Action::Closure(Exclusive::new(smallbox!(action)))
}

fn share_unless_nil(data: impl Payload) -> Option<Arc<dyn Payload>> {
    let is_nil = matches!((&data as &dyn Any).downcast_ref(), Some(Value::Nil));
    if is_nil { None } else { Some(Arc::new(data)) }
}

impl Default for Action {
    fn default() -> Self {
        Self::Closure(Exclusive::default())
    }
}

impl Action {
    pub(super) fn data(&self) -> Option<&Arc<dyn Payload>> {
        match self {
            Self::Callback(_, data) => data.as_ref(),
            Self::Closure(_) | Self::Wake(..) => None,
        }
    }

    /// What to run, while the record stays in the world and may be cancelled meanwhile.
    fn lend(&mut self) -> Self {
        match self {
            Self::Closure(closure) => Self::Closure(std::mem::take(closure)),
            Self::Callback(target, data) => Self::Callback(target.clone(), data.clone()),
            Self::Wake(task, wake) => Self::Wake(*task, *wake),
        }
    }

    #[inline]
    fn run(&mut self, world: &mut World, owner: Scope) -> Result<()> {
        match self {
            Self::Closure(closure) => {
                closure.get_mut().as_mut().map_or(Ok(()), |run| run(world, owner))
            }
            Self::Callback(target, data) => {
                let data = data.as_deref().unwrap_or(&Value::Nil);
                target.call(world, Call { subject: owner, source: None, data })
            }
            Self::Wake(..) => unreachable!("a task is woken, not called"),
        }
    }
}

impl Repeat {
    /// Whether it could have come from [`World::every`], so that it always moves on.
    pub(crate) fn is_sound(self) -> bool {
        const COUNTABLE: f64 = (1_u64 << 52) as f64;
        self.start.is_finite()
            && (SHORTEST_PERIOD..=f64::MAX).contains(&self.period)
            && self.periods.abs() < COUNTABLE
    }

    /// The due time after the one that has come.
    fn advance(&mut self, now: f64) -> Result<f64> {
        let due = |periods: f64| self.start + periods * self.period;
        if due(self.periods + MAX_CATCH_UP) <= now {
            let reason = format_args!("a timer may fall at most {MAX_CATCH_UP} periods behind");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        self.periods += 1.0;
        Ok(due(self.periods))
    }
}
