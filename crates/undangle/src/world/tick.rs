//! Running one tick.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;
use std::time::Instant;

use undangle_storage::{Abandoned, Error, HeldPanic, Result, Storage, finally, rarely};

use super::{System, World};
use crate::clock::non_negative;
use crate::code::Code;
use crate::phase::Phase;
use crate::schedule::{Entry, Kind, Stage};

/// # Ticks
impl World {
    /// Runs one tick of `dt` seconds. After new systems' `init`, time advances; due timers and tasks
    /// run; each system runs; shared entities that nobody holds are despawned; and
    /// [deferred](Self::defer) work is done.
    ///
    /// A system's failure is [reported](Self::report), not returned, unless in
    /// [strict mode](Self::set_strict). A `dt` that is negative or not finite is an error, and so
    /// is a step from inside a tick or a callback.
    pub fn step(&mut self, dt: f64) -> Result<()> {
        self.ensure_at_rest("step")?;
        non_negative("a tick's length", dt)?;
        let outer = self.phases.enter(Phase::Tick);
        self.schedule.ticks_run += 1;
        let began = self.storage.mark_changes();
        finally(
            self,
            |world| world.with_code(None, |world| world.run_tick(dt)),
            |world| {
                world.phases.leave(outer);
                world.changes_since = began;
            },
        )
        // A save of the tick that has been cut short could take the place of a good one.
        .inspect_err(|_| self.drop_deferred_from(0))?;
        self.finish_call();
        self.reports.stop_if_strict()
    }

    /// Whether no system, timer or task is left.
    pub fn is_idle(&self) -> bool {
        self.schedule.present().next().is_none() && !self.callbacks.is_any_running()
    }

    fn run_tick(&mut self, dt: f64) -> Result<()> {
        self.changes_since = self.changes_at_next_tick.take().unwrap_or(self.changes_since);
        self.report_abandoned_commands();
        self.change_log.forget_dropped_journals(&mut self.storage);
        self.start_new_systems()?;
        self.clock.advance(dt)?;
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("tick", number = self.tick()).entered();

        if self.time_scale() > 0.0 {
            self.fire_due_timers()?;
        }
        self.run_systems()?;
        self.collect_after_tick();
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

    #[inline(never)]
    fn run_systems(&mut self) -> Result<()> {
        let mut next = 0;
        while let Some(&position) = self.schedule.sorted.get(next) {
            self.timed(position, |world| world.run_system(position));
            self.reports.stop_if_strict()?;
            next += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn run_system(&mut self, position: usize) {
        self.call_system(
            position,
            |system, world| system.run(world),
            |entry, storage| entry.last_run = storage.mark_changes(),
        );
    }

    /// Runs the `init` of each new system. One that an `init` adds waits for the next tick, so that
    /// this always ends.
    fn start_new_systems(&mut self) -> Result<()> {
        if self.schedule.changed {
            for error in self.schedule.sort() {
                self.report(error);
            }
        }
        self.reports.stop_if_strict()?;
        while let Some(position) = self.schedule.awaiting_init.pop() {
            self.start_system(position);
            self.reports.stop_if_strict()?;
        }
        Ok(())
    }

    /// Runs a system's `init`, if that is still to run. What a script's does is play, and what any
    /// other's defines is code of its own.
    pub(crate) fn start_system(&mut self, position: usize) {
        let entry = &mut self.schedule.entries[position];
        if entry.stage != Stage::AwaitsInit {
            return;
        }
        entry.stage = Stage::Ready;
        entry.init_code = match entry.kind {
            Kind::Script => None,
            _ if entry.code == Code::HOST => Some(Code::unique_of_host()),
            _ => Some(entry.code),
        };
        let (code, added_at_time) = (entry.init_code, entry.added_at_time.take());
        let init = |system: &mut dyn System, world: &mut Self| {
            let mut init = |world: &mut Self| world.with_code(code, |world| system.init(world));
            match added_at_time {
                Some(time) => world.backdating(time, init),
                None => init(world),
            }
        };
        self.timed(position, |world| world.call_system(position, init, |_, _| {}));
    }

    /// Runs an `init` whose timers are to count from `earlier`, when its system was added. A restore has
    /// moved the clock since.
    fn backdating<R>(&mut self, earlier: f64, init: impl FnOnce(&mut Self) -> R) -> R {
        let first_serial = self.callbacks.records.next_serial();
        let (result, mut panic) = (init(self), HeldPanic::default());
        self.backdate_timers(earlier, first_serial, &mut panic);
        panic.resume();
        result
    }

    #[inline(always)]
    fn timed(&mut self, position: usize, work: impl FnOnce(&mut Self)) {
        if !self.schedule.timing {
            return work(self);
        }
        rarely();
        let (tick, started) = (self.schedule.ticks_run, Instant::now());
        work(self);
        if let Some(entry) = self.schedule.ready_entry(position) {
            entry.time.add(tick, started.elapsed());
        }
    }

    /// Calls a system, if it is ready. It is taken out while it runs, and may replace or remove
    /// itself meanwhile, and then is neither put back nor given to `on_return`.
    #[inline(always)]
    fn call_system(
        &mut self,
        position: usize,
        call: impl FnOnce(&mut dyn System, &mut Self) -> Result<()>,
        on_return: impl FnOnce(&mut Entry<Box<dyn System>>, &mut Storage),
    ) {
        let Some(entry) = self.schedule.ready_entry(position) else { return };
        let Some(mut system) = entry.system().take() else { return };
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("system", name = entry.name).entered();
        self.changes_since = entry.last_run;

        let failure = match catch_unwind(AssertUnwindSafe(|| call(&mut *system, self))) {
            Ok(Ok(())) => None,
            Ok(Err(error)) => Some(boxed(Ok(error))),
            Err(panic) => Some(boxed(Err(panic))),
        };
        match self.schedule.ready_entry(position) {
            Some(entry) => {
                if let Some(other) = entry.system().replace(system) {
                    discard(other);
                }
                on_return(entry, &mut self.storage);
            }
            None => self.schedule.take_back(position, system).into_iter().for_each(discard),
        }
        if let Some(failure) = failure {
            self.pass_on_failure(position, failure);
        }
    }

    #[cold]
    #[allow(clippy::boxed_local, reason = "unboxing it is cold work too")]
    fn pass_on_failure(&mut self, position: usize, failure: Failure) {
        let error = failure.unwrap_or_else(|panic| resume_unwind(panic));
        let name = self.schedule.entries.get(position).map_or("", |entry| &entry.name);
        self.report(error.context(format_args!("system {name:?} failed")));
    }
}

/// A system's error or its panic. It is one word, so that a success need write no memory.
type Failure = Box<thread::Result<Error>>;

#[cold]
fn boxed(failure: thread::Result<Error>) -> Failure {
    Box::new(failure)
}

#[cold]
#[inline(never)]
fn discard(system: Box<dyn System>) {
    drop(system);
}
