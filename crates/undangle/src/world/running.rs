//! Running the systems of one schedule in their order. Those with typed parameters go by batches.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use undangle_storage::{Error, HeldPanic, Result, Storage, rarely};

use super::batches::Turn;
use super::runner::{Effect, Form};
use super::{Parallelism, Runner, System, World};
use crate::code::Code;
use crate::exclusive::Exclusive;
use crate::lender::Lender;
use crate::schedule::{Entry, Kind, Label, Order, RunCondition, Stage, Step};

/// What is running now, and how.
#[derive(Default)]
pub(super) struct Runs {
    /// The position of the innermost system that has the whole world.
    pub(super) system: Option<usize>,
    /// The named schedules, the outermost first.
    pub(super) schedules: Vec<Label>,
    pub(super) parallelism: Parallelism,
    /// How many waves have run.
    pub(super) waves: u64,
    /// Those of the last batch, for the next.
    pub(super) spare_turns: Exclusive<Vec<Turn>>,
}

/// What [`Order::run_if_world`] has been given.
struct ExclusiveCondition(Box<Test>);

type Test = dyn Fn(&mut World) -> Result<bool> + Send + Sync;

impl Order {
    /// Works like [`run_if`](Self::run_if), for a condition that needs the whole world. The system
    /// then runs alone.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let when_hero_lives = Order::new().run_if_world(|world| Ok(world.find("hero").is_some()));
    /// world.add_system_ordered("cheer", when_hero_lives, || println!("Hooray"))?;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[must_use]
    pub fn run_if_world(
        mut self,
        condition: impl Fn(&mut World) -> Result<bool> + Send + Sync + 'static,
    ) -> Self {
        let test = ExclusiveCondition(Box::new(condition));
        self.conditions.push(RunCondition::Exclusive(Arc::new(test)));
        self
    }
}

impl World {
    /// Runs the systems of a schedule, if it has any.
    pub(super) fn run_label(&mut self, label: &Label) -> Result<()> {
        match self.schedule.plans.get(label).cloned() {
            Some(steps) => self.run_steps(&steps),
            None => Ok(()),
        }
    }

    /// Runs a schedule's systems, and then what they have left for its end.
    #[inline(never)]
    pub(super) fn run_steps(&mut self, mut steps: &[Step]) -> Result<()> {
        let (id, mut deferred, mut outcome) = (self.id(), Vec::<Effect>::new(), Ok(()));
        // The steps mean nothing to a world that a system has put in this one's place.
        while let Some(step) = steps.first().filter(|_| outcome.is_ok() && self.id() == id) {
            let count = match step.access {
                Some(_) => self.run_batch(steps, &mut deferred),
                None => {
                    self.run_exclusive(step);
                    1
                }
            };
            steps = &steps[count..];
            outcome = self.reports.stop_if_strict();
        }
        deferred.into_iter().for_each(|effect| effect(self));
        outcome.and_then(|()| self.reports.stop_if_strict())
    }

    #[inline(always)]
    fn run_exclusive(&mut self, step: &Step) {
        let position = step.position;
        if !step.conditions.is_empty() {
            rarely();
            match self.takes_turn(step) {
                Ok(true) => {}
                Ok(false) => return,
                Err(error) => return self.report_failure(position, error),
            }
        }
        self.timed(position, |world| {
            world.call_system(
                position,
                |system, world| system.run(world),
                |entry, storage| entry.last_run = storage.mark_changes(),
            );
        });
    }

    /// Says whether a system is ready and all its conditions hold. If one does not, the system misses
    /// what it has not read.
    pub(super) fn takes_turn(&mut self, step: &Step) -> Result<bool> {
        let Some(entry) = self.schedule.ready_entry(step.position) else { return Ok(false) };
        let (since, now, id) = (entry.last_run, self.storage.now(), self.id());
        for condition in &step.conditions {
            let holds = match condition {
                RunCondition::InState(machine, state) => {
                    self.meta.game_states.current(machine).map(|current| *current == **state)
                }
                RunCondition::Function(function) => {
                    let lease = self.storage.lease(&function.access.claims);
                    (function.test)(Lender {
                        lease,
                        meta: &self.meta,
                        clock: &self.clock,
                        since,
                        now,
                    })
                }
                RunCondition::Exclusive(test) => {
                    let ExclusiveCondition(test) =
                        test.downcast_ref().expect("only this type is put there");
                    self.changes_since = since;
                    test(self)
                }
            };
            if !matches!(holds, Ok(true)) {
                self.skip_unread(step.position);
                return holds.map_err(|error| error.context("cannot ask its condition"));
            }
        }
        // A condition that has had the whole world may have removed the system.
        Ok(self.id() == id && self.schedule.ready_entry(step.position).is_some())
    }

    /// Sorts the systems, and tracks the types whose changes they filter by. That is done here and not
    /// at their first turn, so that it cannot depend on which run at once.
    fn sort_systems(&mut self) {
        for error in self.schedule.sort() {
            self.report(error);
        }
        for access in self.schedule.plans.steps().flat_map(Step::accesses) {
            self.storage.track_watched(&access.claims);
        }
    }

    /// Runs the `init` of each new system, or of those in one schedule. One that an `init` adds waits
    /// for the next tick, so that this always ends.
    pub(super) fn start_new_systems(&mut self, only: Option<&Label>) -> Result<()> {
        if self.schedule.changed {
            self.sort_systems();
        }
        self.reports.stop_if_strict()?;
        self.start_sorted_systems(only)
    }

    /// The same for those that the last sort has found, which is all that a running system may ask for.
    pub(crate) fn start_sorted_systems(&mut self, only: Option<&Label>) -> Result<()> {
        while let Some(position) = self.schedule.next_to_start(only) {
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
        if entry.access.is_some() {
            return;
        }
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
        on_return: impl FnOnce(&mut Entry<Runner>, &mut Storage),
    ) {
        let Some(entry) = self.schedule.ready_entry(position) else { return };
        let Some(mut system) = entry.system().take() else { return };
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("system", name = entry.name).entered();
        self.changes_since = entry.last_run;

        let outer = self.runs.system.replace(position);
        let call = || match &mut system.0 {
            Form::Exclusive(system) => call(&mut **system, self),
            Form::Typed(_) => Ok(()),
        };
        let failure = match catch_unwind(AssertUnwindSafe(call)) {
            Ok(Ok(())) => None,
            Ok(Err(error)) => Some(boxed(Ok(error))),
            Err(panic) => Some(boxed(Err(panic))),
        };
        self.runs.system = outer;
        match self.schedule.ready_entry(position) {
            Some(entry) => {
                if let Some(other) = entry.system().replace(system) {
                    discard(other);
                }
                on_return(entry, &mut self.storage);
            }
            None => {
                if let Some(system) = self.schedule.take_back(position, system) {
                    discard(system);
                }
            }
        }
        if let Some(failure) = failure {
            self.pass_on_failure(position, failure);
        }
    }

    #[cold]
    #[allow(clippy::boxed_local, reason = "unboxing it is cold work too")]
    fn pass_on_failure(&mut self, position: usize, failure: Failure) {
        self.report_failure(position, failure.unwrap_or_else(|panic| resume_unwind(panic)));
    }

    #[cold]
    pub(super) fn report_failure(&mut self, position: usize, error: Error) {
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
fn discard(system: Runner) {
    drop(system);
}
