//! Running one tick.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;
use std::time::Instant;

use super::clock::non_negative;
use super::systems::Stage;
use crate::unwind::finally;
use crate::{Result, System, World};

#[derive(PartialEq)]
enum Turn {
    Init,
    Run,
}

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
        self.schedule.ticking = true;
        let began = self.storage.mark_changes();
        finally(
            self,
            |world| world.with_code(None, |world| world.run_tick(dt)),
            |world| {
                world.schedule.ticking = false;
                world.changes_since = began;
            },
        )?;
        self.run_deferred();
        self.reports.stop_if_strict()
    }

    /// Whether no system, timer or task is left.
    pub fn is_idle(&self) -> bool {
        self.schedule.present().next().is_none() && !self.has_timers_or_tasks()
    }

    fn run_tick(&mut self, dt: f64) -> Result<()> {
        self.report_abandoned_commands();
        self.start_new_systems()?;
        self.clock.advance(dt)?;
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("tick", number = self.tick()).entered();

        if self.time_scale() > 0.0 {
            self.fire_due_timers()?;
        }
        self.run_systems()?;
        self.sweep();
        self.reports.stop_if_strict()
    }

    #[inline(never)]
    fn run_systems(&mut self) -> Result<()> {
        let mut next = 0;
        while let Some(&position) = self.schedule.sorted.get(next) {
            if self.schedule.entries[position].stage == Stage::Ready {
                self.call_system(position, Turn::Run, |system, world| system.run(world));
                self.reports.stop_if_strict()?;
            }
            next += 1;
        }
        Ok(())
    }

    /// A system that an `init` adds waits for the next tick, so that this always ends.
    fn start_new_systems(&mut self) -> Result<()> {
        if self.schedule.changed {
            for error in self.schedule.sort() {
                self.report(error);
            }
        }
        self.reports.stop_if_strict()?;
        while let Some(position) = self.schedule.awaiting_init.pop() {
            let entry = &mut self.schedule.entries[position];
            if entry.stage == Stage::AwaitsInit {
                entry.stage = Stage::Ready;
                let (code, overtaken_at) = (Some(entry.code), entry.overtaken_at);
                self.call_system(position, Turn::Init, |system, world| {
                    let mut init =
                        |world: &mut Self| world.with_code(code, |world| system.init(world));
                    match overtaken_at {
                        Some(time) => world.backdating(time, init),
                        None => init(world),
                    }
                });
                self.reports.stop_if_strict()?;
            }
        }
        Ok(())
    }

    /// Takes the system out while it runs. It may replace or remove itself meanwhile, and then is
    /// not put back.
    #[inline(always)]
    fn call_system(
        &mut self,
        position: usize,
        turn: Turn,
        call: impl FnOnce(&mut dyn System, &mut Self) -> Result<()>,
    ) {
        let entry = &mut self.schedule.entries[position];
        let Some(mut system) = entry.system().take() else { return };
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("system", name = entry.name).entered();
        self.changes_since = entry.last_run;
        let started = self.schedule.timing.then(now);

        let outcome = catch_unwind(AssertUnwindSafe(|| call(&mut *system, self)));
        match self.schedule.ready_entry(position) {
            Some(entry) => {
                if let Some(other) = entry.system().replace(system) {
                    discard(other);
                }
                if turn == Turn::Run {
                    entry.last_run = self.storage.mark_changes();
                }
                if let Some(started) = started {
                    entry.time += now() - started;
                }
            }
            None => discard(system),
        }
        if !matches!(outcome, Ok(Ok(()))) {
            self.pass_on_failure(position, outcome);
        }
    }

    #[cold]
    fn pass_on_failure(&mut self, position: usize, outcome: thread::Result<Result<()>>) {
        if let Err(error) = outcome.unwrap_or_else(|panic| resume_unwind(panic)) {
            let name = self.schedule.entries.get(position).map_or("", |entry| &entry.name);
            self.report(error.context(format_args!("system {name:?} failed")));
        }
    }
}

#[cold]
fn now() -> Instant {
    Instant::now()
}

#[cold]
#[inline(never)]
fn discard(system: Box<dyn System>) {
    drop(system);
}
