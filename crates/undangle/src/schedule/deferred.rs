//! Work that must wait until no tick and no callback is running, such as a save.

use std::collections::VecDeque;

use crate::exclusive::Exclusive;
use crate::unwind::finally;
use crate::{Error, ErrorKind, Outcome, Result, World};

/// How often deferred work may defer more, as a listener for a restore that restores again does.
const MAX_ROUNDS: usize = 64;

type Job = dyn FnOnce(&mut World) -> Result<()> + Send;

#[derive(Default)]
pub(crate) struct Deferred {
    jobs: VecDeque<Exclusive<Box<Job>>>,
    is_running: bool,
    /// How many calls are in progress that deferred work must not come in the middle of.
    holds: usize,
}

impl Deferred {
    pub(super) fn len(&self) -> usize {
        self.jobs.len()
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.jobs.truncate(len);
    }
}

/// # Deferring
impl World {
    /// Runs `job` at once and returns its error, unless a tick, a listener, a hook or a task is
    /// running. Then `job` runs when the outermost of those ends, and its error is
    /// [reported](Self::report). This is how a system saves or restores.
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
        if self.is_at_rest() {
            return job(self);
        }
        self.deferred.jobs.push_back(Exclusive::new(Box::new(job)));
        Ok(())
    }

    fn is_at_rest(&self) -> bool {
        !(self.schedule.ticking
            || self.is_in_callback()
            || self.is_frozen()
            || self.deferred.holds > 0)
    }

    /// Runs `work`, which makes several calls that could each run deferred work, and only then that.
    pub(crate) fn in_one_piece<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.deferred.holds += 1;
        let result = finally(self, work, |world| {
            world.deferred.holds = world.deferred.holds.saturating_sub(1)
        });
        self.run_deferred();
        result
    }

    pub(crate) fn ensure_at_rest(&self, verb: &str) -> Result<()> {
        if self.is_at_rest() {
            return Ok(());
        }
        let place = match self.is_frozen() && !self.is_in_callback() {
            true => "a reload or a migration",
            false => "a tick, a listener, a hook or a task",
        };
        Err(Error::invalid(format_args!("cannot {verb} from inside {place}")))
    }

    /// The last step of each public call that can run callbacks.
    #[inline]
    pub(crate) fn run_deferred(&mut self) {
        self.clean_up_tasks();
        if !self.deferred.jobs.is_empty() && !self.deferred.is_running && self.is_at_rest() {
            self.deferred.is_running = true;
            finally(self, Self::run_jobs, |world| world.deferred.is_running = false);
        }
    }

    #[cold]
    fn run_jobs(&mut self) {
        for _ in 0..MAX_ROUNDS {
            for _ in 0..self.deferred.len() {
                let job = self.deferred.jobs.pop_front().and_then(|mut job| job.get_mut().take());
                if let Some(Err(error)) = job.map(|job| job(self)) {
                    self.report(error);
                }
            }
            // Work that defers itself twice would otherwise double with each round.
            if self.deferred.len() > MAX_ROUNDS * MAX_ROUNDS {
                break;
            }
        }
        if !std::mem::take(&mut self.deferred.jobs).is_empty() {
            let reason = format_args!(
                "saves and restores may set one another off at most {MAX_ROUNDS} times"
            );
            self.report(Error::new(ErrorKind::Limit, reason));
        }
    }
}
