//! Running a [`Batch`] of systems with typed parameters, wave by wave, on several threads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use undangle_storage::{ChangeMark, HeldPanic};

use super::runner::{Effect, Form, Output, TypedSystem};
use super::{Runner, World};
use crate::lender::Lender;
use crate::schedule::{Batch, LastWave, Step, Wave};

/// The least time that threads must save a wave. Waking them costs about as much.
const WORTH_THREADS: Duration = Duration::from_micros(40);

/// When systems that do not conflict run on several threads; see [`World::set_parallelism`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Parallelism {
    /// Unless they were too quick to gain from it when they last ran.
    #[default]
    WhenFaster,
    /// Always, as a test may want.
    Always,
    /// Never: each system runs on the calling thread, and is done with before the next begins.
    Never,
}

/// One system's turn in a batch.
#[derive(Default)]
pub(super) struct Turn {
    /// The system, while it is out of the schedule.
    system: Option<Box<dyn TypedSystem>>,
    /// The moment from which changes count for it, once it has been found to run.
    since: Option<ChangeMark>,
    /// The stamp of its own changes.
    now: ChangeMark,
    /// How long it has taken; or, before it runs, how long it took last time.
    time: Option<Duration>,
    output: Output,
    panic: HeldPanic,
    #[cfg(feature = "tracing")]
    span: Option<tracing::Span>,
}

impl Turn {
    /// Calls the system, on any thread.
    fn run(&mut self, lender: Lender<'_>, is_timed: bool) {
        let Some(system) = self.system.as_mut().filter(|_| !self.panic.is_held()) else { return };
        #[cfg(feature = "tracing")]
        let _span = self.span.take().map(tracing::Span::entered);
        let started = is_timed.then(Instant::now);
        self.output.errors.extend(self.panic.catch(|| system.run(lender)).and_then(Result::err));
        self.time = started.map(|started| started.elapsed());
    }
}

/// # Systems on several threads
impl World {
    /// Chooses when systems that do not conflict run at once, on rayon's threads. The game is the same
    /// either way. Without the feature `parallel`, and in strict mode, they never do.
    ///
    /// ```
    /// # use undangle::{prelude::*, Parallelism};
    /// let mut world = World::new();
    /// world.set_parallelism(Parallelism::Always);
    /// world.add_system("age", |ages: Query<&mut u32>| ages.for_each(|age| *age += 1));
    /// world.add_system("cool", |heats: Query<&mut f32>| heats.for_each(|heat| *heat *= 0.9));
    /// world.step(0.1)?;
    /// assert_eq!(world.system_timings()[0].beside, ["cool"]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn set_parallelism(&mut self, parallelism: Parallelism) {
        self.runs.parallelism = parallelism;
    }

    /// Runs the batch that these steps begin with, and returns its length.
    pub(super) fn run_batch(&mut self, steps: &[Step], deferred: &mut Vec<Effect>) -> usize {
        let batch = self.batch_at(steps);
        let mut turns = std::mem::take(self.runs.spare_turns.get_mut()).unwrap_or_default();
        if turns.len() < batch.len {
            turns.resize_with(batch.len, Turn::default);
        }
        turns[..batch.len].iter_mut().for_each(|turn| turn.now = self.storage.mark_changes());
        // One by one, nothing would begin after a panic.
        let mut end = batch.len;
        for wave in &batch.waves {
            for &member in wave.members.iter().filter(|&&member| member < end) {
                self.begin_turn(&steps[member], &mut turns[member]);
            }
            self.run_wave(wave, steps, &mut turns);
            let panicked = wave.members.iter().filter(|&&member| turns[member].panic.is_held());
            end = panicked.fold(end, |end, &member| end.min(member));
        }

        let mut panic = HeldPanic::default();
        for (step, turn) in steps.iter().zip(&mut turns[..batch.len]) {
            self.finish_turn(step, turn, deferred, &mut panic);
        }
        *self.runs.spare_turns.get_mut() = Some(turns);
        panic.resume();
        batch.len
    }

    /// The batch that these steps begin with. It is kept until one of its events gets a listener.
    fn batch_at(&mut self, steps: &[Step]) -> Arc<Batch> {
        // Strict mode stops at the first failure, so nothing later may have begun.
        let is_one_by_one = !cfg!(feature = "parallel")
            || self.runs.parallelism == Parallelism::Never
            || self.is_strict();
        let key = (steps[0].position, is_one_by_one);
        let mut is_heard = |event| self.callbacks.may_be_heard(event);
        if let Some(batch) = self.schedule.batches.get(&key)
            && !batch.unheard.iter().any(|&event| is_heard(event))
        {
            return batch.clone();
        }
        let batch =
            Arc::new(Batch::plan(if is_one_by_one { &steps[..1] } else { steps }, is_heard));
        self.schedule.batches.insert(key, batch.clone());
        batch
    }

    /// Takes a system out of the schedule, if it is to run.
    fn begin_turn(&mut self, step: &Step, turn: &mut Turn) {
        if !step.conditions.is_empty() {
            match turn.panic.catch(|| self.takes_turn(step)) {
                Some(Ok(true)) => {}
                Some(Err(error)) => return turn.output.errors.push(error),
                Some(Ok(false)) | None => return,
            }
            if step.has_exclusive_condition() {
                // What that has changed must lie before the system's own changes.
                turn.now = self.storage.mark_changes();
            }
        }
        let Some(entry) = self.schedule.ready_entry(step.position) else { return };
        if let Some(Runner(Form::Typed(system))) =
            entry.system().take_if(|it| matches!(it.0, Form::Typed(_)))
        {
            (turn.system, turn.since) = (Some(system), Some(entry.last_run));
            turn.time = entry.last_wave.map(|wave| wave.time);
            #[cfg(feature = "tracing")]
            turn.span.replace(tracing::info_span!("system", name = entry.name));
        }
    }

    /// Runs the systems of a wave that have been taken out, and puts them back.
    fn run_wave(&mut self, wave: &Wave, steps: &[Step], turns: &mut [Turn]) {
        for &member in &wave.members {
            let Turn { system: Some(system), output, panic, .. } = &mut turns[member] else {
                continue;
            };
            panic.catch(|| system.take(self, &steps[member].reader, output));
        }

        let running = || wave.members.iter().map(|&it| &turns[it]).filter(|it| it.system.is_some());
        let has_company = running().nth(1).is_some();
        let on_threads = has_company
            && (self.runs.parallelism == Parallelism::Always
                || may_gain(running().map(|it| it.time)));
        self.call_wave(wave, turns, on_threads, has_company || self.schedule.timing);

        self.runs.waves += 1;
        for &member in &wave.members {
            let turn = &mut turns[member];
            let Some(mut system) = turn.system.take() else { continue };
            system.give_back(self, turn.now, &mut turn.output);
            let entry = &mut self.schedule.entries[steps[member].position];
            *entry.system() = Some(Runner(Form::Typed(system)));
            entry.last_run = turn.now;
            let last_wave =
                |time| LastWave { number: self.runs.waves, was_on_threads: on_threads, time };
            entry.last_wave = turn.time.map(last_wave);
            if let Some(time) = turn.time.filter(|_| self.schedule.timing) {
                entry.time.add(self.schedule.ticks_run, time);
            }
        }
    }

    /// Lends each system of a wave its part of the world, and calls them.
    fn call_wave(&mut self, wave: &Wave, turns: &mut [Turn], on_threads: bool, is_timed: bool) {
        let (meta, clock) = (&self.meta, &self.clock);
        let (mut turns, mut passed) = (turns.iter_mut(), 0);
        let members = wave
            .members
            .iter()
            .map_while(|&member| turns.nth(member - std::mem::replace(&mut passed, member + 1)));
        let calls =
            members.zip(self.storage.lease_group(&wave.claims)).filter_map(|(turn, lease)| {
                let lender = Lender { lease, meta, clock, since: turn.since?, now: turn.now };
                Some(move || turn.run(lender, is_timed))
            });
        match on_threads {
            true => call_at_once(calls),
            false => calls.for_each(|call| call()),
        }
    }

    /// Reports a system's errors, and does what it has left to be done. Its turn is then as good as new.
    fn finish_turn(
        &mut self,
        step: &Step,
        turn: &mut Turn,
        deferred: &mut Vec<Effect>,
        panic: &mut HeldPanic,
    ) {
        let Turn { since, output, panic: own_panic, .. } = turn;
        panic.catch(|| std::mem::take(own_panic).resume());
        self.changes_since = since.take().unwrap_or(self.changes_since);
        if output.is_empty() {
            return;
        }
        for error in std::mem::take(&mut output.errors) {
            panic.catch(|| self.report_failure(step.position, error));
        }
        for effect in output.take_prompt_effects() {
            panic.catch(|| effect(self));
        }
        deferred.append(&mut output.deferred);
    }
}

/// Whether systems that last took these times may gain from threads. At best, all but the slowest
/// then take no time.
fn may_gain(times: impl Iterator<Item = Option<Duration>>) -> bool {
    let (mut total, mut slowest) = (Duration::ZERO, Duration::ZERO);
    for time in times {
        let Some(time) = time else { return true };
        (total, slowest) = (total + time, slowest.max(time));
    }
    total - slowest >= WORTH_THREADS
}

/// Makes the first call on this thread, and the others on rayon's.
#[cfg(feature = "parallel")]
fn call_at_once(mut calls: impl Iterator<Item = impl FnOnce() + Send>) {
    rayon::in_place_scope(|scope| {
        let first = calls.next();
        calls.for_each(|call| scope.spawn(|_| call()));
        if let Some(call) = first {
            call();
        }
    });
}

#[cfg(not(feature = "parallel"))]
fn call_at_once(calls: impl Iterator<Item = impl FnOnce()>) {
    calls.for_each(|call| call());
}
