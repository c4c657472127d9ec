//! Work that must wait until no tick and no callback is running, such as a save.

use std::collections::VecDeque;

use undangle_storage::{Error, ErrorKind, Result, finally};

use super::World;
use crate::exclusive::Exclusive;
use crate::outcome::Outcome;
use crate::phase::{Act, Phase};

/// How often deferred work may defer more, as a listener for a restore that restores again does.
const MAX_ROUNDS: usize = 64;
/// After a round of so many jobs, the next may not have more.
const MANY_JOBS: usize = 4096;

type Job = dyn FnOnce(&mut World) -> Result<()> + Send;

/// The work that waits.
#[derive(Default)]
pub(super) struct Deferred {
    jobs: VecDeque<Exclusive<Box<Job>>>,
    is_running: bool,
}

/// # Deferring
impl World {
    /// Runs `job` at once and returns its error, unless a tick, a listener, a hook or a task is
    /// running. Then `job` runs when the outermost of those ends, and its error is
    /// [reported](Self::report). This is how a system saves or restores. It fails while the game is drawn.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// world.add_system("autosave", |world: &mut World| {
    ///     world.defer(|world| world.save().map(|save| _ = world.insert_resource(save)))
    /// });
    /// world.step(0.1)?;
    /// assert!(world.resource::<undangle::Save>().is_ok());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn defer<O: Outcome>(
        &mut self,
        job: impl FnOnce(&mut Self) -> O + Send + 'static,
    ) -> Result<()> {
        let job = |world: &mut Self| world.with_code(None, job).into_result();
        if self.phases.allows(Act::UseWholeWorld) {
            return job(self);
        }
        self.phases.check(Act::Defer)?;
        self.deferred.jobs.push_back(Exclusive::new(Box::new(job)));
        Ok(())
    }

    /// How many jobs wait.
    pub(crate) fn deferred_count(&self) -> usize {
        self.deferred.jobs.len()
    }

    /// Drops the jobs that have been deferred since there were so many.
    pub(crate) fn drop_deferred_from(&mut self, count: usize) {
        self.deferred.jobs.truncate(count);
    }

    /// Runs `work`, which makes several calls that could each run deferred work, and only then that.
    pub(crate) fn without_deferred_work<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let result = self.during(Phase::CompoundCall, work);
        self.finish_call();
        result
    }

    /// Runs tasks' clean-ups and deferred work, if it is time. Each public call that can run
    /// callbacks ends with this.
    #[inline]
    pub(crate) fn finish_call(&mut self) {
        self.clean_up_tasks();
        if !self.deferred.jobs.is_empty()
            && !self.deferred.is_running
            && self.phases.allows(Act::UseWholeWorld)
        {
            self.deferred.is_running = true;
            finally(self, Self::run_jobs, |world| world.deferred.is_running = false);
        }
    }

    #[cold]
    fn run_jobs(&mut self) {
        for _ in 0..MAX_ROUNDS {
            let count = self.deferred.jobs.len();
            for _ in 0..count {
                let job = self.deferred.jobs.pop_front().and_then(|mut job| job.get_mut().take());
                if let Some(Err(error)) = job.map(|job| job(self)) {
                    self.report(error);
                }
            }
            // Work that defers itself twice would otherwise double with each round.
            if count > MANY_JOBS && self.deferred.jobs.len() > count {
                break;
            }
        }
        if !std::mem::take(&mut self.deferred.jobs).is_empty() {
            let reason = format_args!(
                "saves and restores may set one another off at most {MAX_ROUNDS} times, and may not multiply"
            );
            self.report(Error::new(ErrorKind::Limit, reason));
        }
    }
}
