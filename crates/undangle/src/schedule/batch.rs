//! Which systems may run at once, so that the result is that of running them one by one.
//!
//! A *batch* is a run of systems with typed parameters, in which none could notice what an earlier
//! one leaves to be done: its commands, its events and its errors. So all of that can wait until
//! the batch has ended, and is then done in the declared order.
//!
//! Within a batch, each system is in the first *wave* after all those that it conflicts with or is
//! told to follow. The systems of one wave run at once.

use undangle_storage::ClaimGroup;

use super::plan::Step;

/// The most systems in a batch. Planning compares each with all those before it.
const LONGEST: usize = 256;

/// Systems that follow one another in a schedule.
#[derive(Default)]
pub(crate) struct Batch {
    /// How many steps it has.
    pub(crate) len: usize,
    pub(crate) waves: Vec<Wave>,
    /// The events that its systems write, and that it takes to have no listeners.
    pub(crate) unheard: Vec<&'static str>,
}

/// Systems of one batch that do not conflict.
#[derive(Default)]
pub(crate) struct Wave {
    /// Their places in the batch, in order.
    pub(crate) members: Vec<usize>,
    pub(crate) claims: ClaimGroup,
}

impl Batch {
    /// The longest batch that these steps begin with. `is_heard` says whether an event has listeners,
    /// which could do anything.
    pub(crate) fn plan(steps: &[Step], mut is_heard: impl FnMut(&'static str) -> bool) -> Self {
        let (mut batch, mut wave_of) = (Self::default(), Vec::new());
        for (place, step) in steps.iter().enumerate().take(LONGEST) {
            let Some(access) = &step.access else { break };
            let needs_earlier_done = step.has_exclusive_condition()
                || access.events_read.iter().any(|event| batch.unheard.contains(event));
            if needs_earlier_done && place > 0 {
                break;
            }
            let awaited = steps.iter().zip(&wave_of).filter(|(earlier, _)| step.waits_for(earlier));
            let wave = awaited.map(|(_, wave)| wave + 1).max().unwrap_or(0);
            wave_of.push(wave);
            batch.waves.resize_with(batch.waves.len().max(wave + 1), Wave::default);
            batch.waves[wave].members.push(place);
            batch.waves[wave].claims.push(access.claims.clone());
            batch.len += 1;

            // Such a condition could change anything, and so make the plan of the later ones untrue.
            let changes_world = access.has_commands || step.has_exclusive_condition();
            if changes_world || access.events_written.iter().any(|event| is_heard(event)) {
                break;
            }
            batch.unheard.extend(&access.events_written);
        }
        batch
    }
}
