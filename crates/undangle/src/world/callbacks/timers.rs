//! Setting timers, and firing them.

use std::sync::Arc;

use undangle_storage::{Entity, Error, HeldPanic, Result, Site, SmallClosure, small_closure};

use super::{Action, Call, Callback, NO_DATA, Payload, Runs};
use crate::callbacks::{Firing, Record, Repeat, Token};
use crate::clock::non_negative;
use crate::code::Code;
use crate::exclusive::Exclusive;
use crate::outcome::Outcome;
use crate::phase::Act;
use crate::scope::Scope;
use crate::side_table::TableBit;
use crate::world::World;

/// A timer's function. One that captures a handle or two needs no allocation.
pub(crate) type Closure = SmallClosure<World, Scope, Result<()>>;

#[derive(Clone, Copy)]
enum Timing {
    After(f64),
    Every(f64),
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
        let mut action = Some(action);
        let mut once = move |world: &mut Self| match action.take() {
            Some(action) => action(world).into_result(),
            None => Ok(()),
        };
        self.add_timer(owner.into(), Timing::After(seconds), Site::caller(), Runs::Closure, || {
            closure(move |world, _| once(world))
        })
    }

    /// Runs `action` once for each `period` that passes, without drift. The period is at least
    /// 0.0001 seconds.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let troll = world.spawn((Health(1),));
    /// world.every(troll, 0.5, move |world| world.get_mut::<Health>(troll).map(|hp| hp.0 += 1))?;
    /// world.step(2.0)?;
    /// assert_eq!(world.get::<Health>(troll)?.0, 5);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn every<O: Outcome>(
        &mut self,
        owner: impl Into<Scope>,
        period: f64,
        mut action: impl FnMut(&mut Self) -> O + Send + 'static,
    ) -> Result<Token> {
        let action = || closure(move |world, _| action(world).into_result());
        self.add_timer(owner.into(), Timing::Every(period), Site::caller(), Runs::Closure, action)
    }

    /// Runs a [`Callback`] once, with data, as [`after`](Self::after) runs a closure.
    /// [`Callback`] has an example.
    pub fn after_callback(
        &mut self,
        owner: impl Into<Scope>,
        seconds: f64,
        callback: Callback,
        data: impl Payload,
    ) -> Result<Token> {
        self.add_callback_timer(owner.into(), Timing::After(seconds), callback, data)
    }

    /// Runs a [`Callback`] again and again, with data, as [`every`](Self::every) runs a closure.
    ///
    /// ```
    /// # use undangle::{prelude::*, reflect::Value, Call, Callback};
    /// # let mut world = World::new();
    /// world.define_handler("spawn wave", |world, call: Call| {
    ///     let size: usize = call.data.read(world)?;
    ///     world.spawn_batch(vec![(); size]);
    ///     Ok(())
    /// });
    /// let portal = world.spawn(());
    /// world.every_callback(portal, 10.0, Callback::named("spawn wave"), Value::Int(3))?;
    /// let save = world.save()?; // A closure would have failed this.
    /// world.restore(&save)?;
    /// world.step(20.0)?;
    /// assert_eq!(world.len(), 1 + 6);
    /// # Ok::<(), undangle::Error>(())
    /// ```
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
        callback: Callback,
        data: impl Payload,
    ) -> Result<Token> {
        let Callback { target, site } = callback;
        target.ensure_known(self).map_err(cannot_set)?;
        let data = (!<dyn Payload>::is_nil(&data)).then(|| Arc::new(data) as _);
        self.add_timer(owner, timing, site, target.kind(), || Action::Call(target, data))
    }

    #[inline(always)]
    fn add_timer(
        &mut self,
        owner: Scope,
        timing: Timing,
        site: Site,
        runs: Runs,
        action: impl FnOnce() -> Action,
    ) -> Result<Token> {
        let start = match owner {
            Scope::Entity(owner) if !self.is_alive(owner) => self.admit_unloaded(owner),
            _ => self.mark(owner, TableBit::CALLBACKS).map(|()| self.time()),
        };
        let start = start.map_err(cannot_set)?;
        let (delay, repeat) = match timing {
            Timing::After(delay) => (non_negative("a delay", delay).map_err(cannot_set)?, None),
            Timing::Every(period) => {
                (period, Some(Repeat::new(start, period).map_err(cannot_set)?))
            }
        };
        Ok(self.callbacks.add_timer(self.origin(owner, site, runs), start + delay, repeat, action))
    }

    /// Lets an entity that is kept with its level own a timer. Returns the time to count from: its
    /// timers stand still, and are moved on by the whole pause when it is loaded.
    #[cold]
    fn admit_unloaded(&mut self, owner: Entity) -> Result<f64> {
        let since = self.paused_since(owner).ok_or_else(|| self.lookup().explain_absence(owner))?;
        self.phases.check(Act::ChangeEntities)?;
        self.marks.set(owner, TableBit::CALLBACKS);
        Ok(since)
    }

    /// Fires the timers that are due, by due time and then as made.
    #[inline]
    pub(crate) fn fire_due_timers(&mut self) -> Result<()> {
        self.callbacks.admit_fresh_timers();
        while let Some((token, firing)) = self.callbacks.next_due(self.time()) {
            let mut panic = HeldPanic::default();
            // In strict mode the tick takes a failure from the reports.
            match firing {
                Firing::Once => self.fire_once(token, &mut panic),
                Firing::Again => self.fire_again(token, &mut panic),
                Firing::Failed(error) => self.cancel_late_timer(token, error, &mut panic),
            }
            panic.resume();
            self.reports.stop_if_strict()?;
        }
        Ok(())
    }

    #[inline]
    fn fire_once(&mut self, token: Token, panic: &mut HeldPanic) {
        let Some(Record { owner, site, mut action, .. }) = self.callbacks.end(token) else {
            return;
        };
        if let Action::Wake(task, wake) = action {
            _ = self.wake(task, wake, panic);
        } else {
            _ = self.run_callback("timer", site, panic, |world| run(&mut action, world, owner));
            panic.catch(|| drop(action));
        }
    }

    /// Fires a repeating timer. Its record stays in the world meanwhile, and may be cancelled.
    fn fire_again(&mut self, token: Token, panic: &mut HeldPanic) {
        let Some(record) = self.callbacks.records.get_mut(token) else { return };
        let (owner, site) = (record.owner, record.site);
        let mut action = match &mut record.action {
            Action::Closure(closure) => Action::Closure(std::mem::take(closure)),
            Action::Call(target, data) => Action::Call(target.clone(), data.clone()),
            _ => return,
        };
        _ = self.run_callback("timer", site, panic, |world| run(&mut action, world, owner));
        match self.callbacks.records.get_mut(token) {
            Some(record) => record.action = action,
            None => {
                panic.catch(|| drop(action));
            }
        }
    }

    #[cold]
    fn cancel_late_timer(&mut self, token: Token, error: Error, panic: &mut HeldPanic) {
        let Some(record) = self.callbacks.end(token) else { return };
        self.report(error.context(format_args!("cancelled the timer from {}", record.site)));
        panic.catch(|| drop(record));
    }

    /// Fits the timers that a restore has kept to the time that it has brought.
    pub(crate) fn follow_clock_jump(&mut self, earlier: f64, panic: &mut HeldPanic) {
        self.callbacks.follow_clock_jump(earlier, self.time(), keeps_delay);
        self.drop_ended_callbacks(panic);
    }

    /// Has the timers from this serial on count from `earlier`.
    pub(crate) fn backdate_timers(
        &mut self,
        earlier: f64,
        first_serial: u64,
        panic: &mut HeldPanic,
    ) {
        self.callbacks.backdate(earlier, self.time(), first_serial, keeps_delay);
        self.drop_ended_callbacks(panic);
    }
}

/// Whether a timer keeps what is left of its delay when the clock jumps: a task's, or a transient one.
fn keeps_delay(record: &Record<Action>) -> bool {
    record.action.is_wait() || record.code == Some(Code::TRANSIENT)
}

#[cold]
fn cannot_set(error: Error) -> Error {
    error.context("cannot set a timer")
}

#[inline]
fn closure(action: impl FnMut(&mut World, Scope) -> Result<()> + Send + 'static) -> Action {
    Action::Closure(Exclusive::new(small_closure(action)))
}

/// Runs a timer's action.
#[inline]
fn run(action: &mut Action, world: &mut World, owner: Scope) -> Result<()> {
    match action {
        Action::Closure(closure) => match closure.get_mut().as_mut() {
            Some(run) => run(world, owner),
            None => Ok(()),
        },
        Action::Call(target, data) => target.call(
            world,
            Call { subject: owner, source: None, data: data.as_deref().unwrap_or(NO_DATA) },
        ),
        _ => Ok(()),
    }
}
