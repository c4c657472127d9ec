//! Pausing and stepping. The host does the ticking; this only says whether it may.

#[derive(Default)]
pub(crate) struct Pause {
    is_paused: bool,
    steps_owed: u32,
    last_tick: u64,
}

impl Pause {
    pub(crate) fn set(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
        self.steps_owed = 0;
    }

    pub(crate) fn step(&mut self) {
        self.is_paused = true;
        self.steps_owed = self.steps_owed.saturating_add(1);
    }

    /// A step is paid by a tick that is seen to have happened, not by leave to make one.
    pub(crate) fn note_tick(&mut self, tick: u64) {
        if std::mem::replace(&mut self.last_tick, tick) != tick {
            self.steps_owed = self.steps_owed.saturating_sub(1);
        }
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub(crate) fn allows_tick(&self) -> bool {
        !self.is_paused || self.steps_owed > 0
    }
}
