//! Running one tick, or one schedule beside the ticks.

use std::cell::Cell;

use undangle_storage::{Abandoned, Error, ErrorKind, Result, finally};

use super::World;
use crate::clock::non_negative;
use crate::phase::{Act, Phase};
use crate::schedule::Label;

/// # Ticks
impl World {
    /// Runs one tick of `dt` seconds. After new systems' `init`, time advances; game states change;
    /// due timers and tasks run; each system runs; shared entities that nobody holds are despawned; and
    /// [deferred](Self::defer) work is done.
    ///
    /// A system's failure is [reported](Self::report), not returned, unless in
    /// [strict mode](Self::set_strict). A `dt` that is negative or not finite is an error, and so
    /// is a step from inside a tick or a callback.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Fuel(f64);
    ///
    /// let mut world = World::new();
    /// let rocket = world.spawn((Fuel(10.0),));
    /// world.add_system("burn", |tanks: Query<&mut Fuel>, time: Time| {
    ///     tanks.for_each(|fuel| fuel.0 -= time.dt());
    /// });
    /// for _ in 0..8 {
    ///     world.step(0.25)?;
    /// }
    /// assert_eq!((world.tick(), world.time(), world.dt()), (8, 2.0, 0.25));
    /// assert_eq!(world.get::<Fuel>(rocket)?.0, 8.0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn step(&mut self, dt: f64) -> Result<()> {
        self.ensure_at_rest("step")?;
        non_negative("a tick's length", dt)?;
        let outer = self.phases.enter(Phase::Tick);
        self.schedule.ticks_run += 1;
        let began = self.storage.mark_changes();
        finally(
            self,
            |world| world.run_or_drop_deferred(0, |world| world.run_tick(dt)),
            |world| {
                world.phases.leave(outer);
                world.changes_since = began;
            },
        )?;
        self.finish_call();
        self.reports.stop_if_strict()
    }

    /// Runs the systems that are [in the schedule](crate::Order::in_schedule) called `name`. They see
    /// `dt` as the length of a tick, but no time passes and no timer fires. So a game can have a
    /// schedule for each frame beside its fixed ticks, or one that a system runs for each turn.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Fade(f64);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Fade(0.0));
    /// let fade = |mut fade: ResMut<Fade>, time: Time| fade.0 += time.dt();
    /// world.add_system_ordered("fade", Order::new().in_schedule("frame"), fade)?;
    ///
    /// world.step(1.0)?;
    /// world.run_schedule("frame", 0.25)?;
    /// assert_eq!((world.resource::<Fade>()?.0, world.time()), (0.25, 1.0));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// Failures are treated as in [`step`](Self::step). It is an error if no system is in that
    /// schedule, if that is running already, and inside a hook or a despawn listener.
    pub fn run_schedule(&mut self, name: &str, dt: f64) -> Result<()> {
        let label = Label::Named(name.to_owned());
        non_negative("a schedule's dt", dt)
            .and_then(|_| self.ensure_may_run(&label))
            .map_err(|error| error.context(format_args!("cannot run the schedule {name:?}")))?;
        // Positions must hold while any system runs, so only the outermost run may sort.
        let is_outermost = !self.phases.is_in(Phase::Tick) && self.runs.system.is_none();
        let deferred = self.deferred_count();
        let (outer, since) = (self.phases.enter(Phase::Tick), self.changes_since);
        let tick_length = std::mem::replace(&mut self.clock.dt, dt);
        self.runs.schedules.push(label.clone());
        let run = |world: &mut Self| {
            match is_outermost {
                true => world.start_new_systems(Some(&label))?,
                false => world.start_sorted_systems(Some(&label))?,
            }
            world.run_label(&label)
        };
        finally(
            self,
            |world| world.run_or_drop_deferred(deferred, run),
            |world| {
                world.runs.schedules.pop();
                world.phases.leave(outer);
                (world.changes_since, world.clock.dt) = (since, tick_length);
            },
        )?;
        if is_outermost {
            self.tidy_queues();
        }
        self.finish_call();
        self.reports.stop_if_strict()
    }

    /// Runs systems. If an error or a panic cuts them short, it drops the deferred jobs after the first
    /// `kept`, since a save of half a tick could take the place of a good one.
    fn run_or_drop_deferred(
        &mut self,
        kept: usize,
        run: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let has_finished = Cell::new(false);
        finally(
            self,
            |world| world.with_code(None, run).inspect(|()| has_finished.set(true)),
            |world| {
                if !has_finished.get() {
                    world.drop_deferred_from(kept);
                }
            },
        )
    }

    fn ensure_may_run(&mut self, label: &Label) -> Result<()> {
        const MAX_NESTING: usize = 16;
        self.phases.check(Act::Load)?;
        if self.runs.schedules.contains(label) {
            return Err(Error::invalid("it is running already"));
        }
        if self.runs.schedules.len() == MAX_NESTING {
            let reason = format_args!("schedules may nest at most {MAX_NESTING} deep");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        self.schedule.ensure_has(label)
    }

    /// Says whether no system, timer or task is left.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let firework = world.spawn(());
    /// world.after(firework, 3.0, move |world| world.despawn(firework))?;
    /// while !world.is_idle() {
    ///     world.step(1.0)?;
    /// }
    /// assert_eq!(world.time(), 3.0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn is_idle(&self) -> bool {
        self.schedule.present().next().is_none() && !self.callbacks.is_any_running()
    }

    fn run_tick(&mut self, dt: f64) -> Result<()> {
        self.changes_since = self.changes_at_next_tick.take().unwrap_or(self.changes_since);
        self.report_abandoned_commands();
        self.change_log.forget_dropped_journals(&mut self.storage);
        self.start_new_systems(None)?;
        self.clock.advance(dt)?;
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("tick", number = self.tick()).entered();

        self.change_game_states()?;
        if self.time_scale() > 0.0 {
            self.fire_due_timers()?;
        }
        self.run_steps(&self.schedule.plans.tick.clone())?;
        self.collect_after_tick();
        self.tidy_queues();
        self.reports.stop_if_strict()
    }

    /// Reports the commands that were dropped and not applied, and frees their handles.
    #[inline]
    pub(crate) fn report_abandoned_commands(&mut self) {
        for Abandoned { reserved, count, first_site } in
            self.storage.slots().reserver().take_abandoned()
        {
            for &entity in &reserved {
                self.storage.cancel_reservation(entity);
            }
            self.storage.restock_reserver(reserved.len());
            let error = Error::invalid(format_args!("{count} dropped without `World::apply`"));
            self.report(error.context(format_args!("lost the commands from {first_site} on")));
        }
    }
}
