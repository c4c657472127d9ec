//! Pausing and stepping. The host does the ticking; this only says whether it may.

/// Whether the page has paused the game, and how many ticks it has asked for since.
#[derive(Default)]
pub(crate) struct Pause {
    is_paused: bool,
    pending_steps: u64,
    ticks_run: u64,
}

impl Pause {
    pub(crate) fn set(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
        self.pending_steps = 0;
    }

    pub(crate) fn step(&mut self) {
        self.is_paused = true;
        self.pending_steps += 1;
    }

    /// Counts one step as done for each tick that has run since the last call.
    pub(crate) fn note_ticks(&mut self, ticks_run: u64) {
        let done = ticks_run.abs_diff(self.ticks_run);
        self.pending_steps = self.pending_steps.saturating_sub(done);
        self.ticks_run = ticks_run;
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub(crate) fn allows_tick(&self) -> bool {
        !self.is_paused || self.pending_steps > 0
    }
}
