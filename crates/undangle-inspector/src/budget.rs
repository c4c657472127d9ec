//! How much of a frame the inspector may take.

use std::time::{Duration, Instant};

const TIME_WHILE_RUNNING: Duration = Duration::from_millis(2);
const TIME_WHILE_PAUSED: Duration = Duration::from_millis(10);
/// The most items read, while the game runs, of one value or of one entity's children or links.
/// Those cannot be spread over several frames.
const LONGEST_LIST_WHILE_RUNNING: usize = 50_000;
/// The items read between two looks at the clock, each of which costs about as much as an entity.
const WORK_PER_CHECK: usize = 64;

/// The time and the work that are left for one call of `serve`.
pub(crate) struct Budget {
    deadline: Instant,
    unchecked_work: usize,
    pub(crate) longest_list: usize,
}

impl Budget {
    pub(crate) fn for_frame(is_paused: bool) -> Self {
        let (time, longest_list) = match is_paused {
            true => (TIME_WHILE_PAUSED, usize::MAX),
            false => (TIME_WHILE_RUNNING, LONGEST_LIST_WHILE_RUNNING),
        };
        Self { deadline: Instant::now() + time, unchecked_work: 0, longest_list }
    }

    pub(crate) fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    /// Counts items that have been read.
    pub(crate) fn spend(&mut self, work: usize) {
        self.unchecked_work += work;
    }

    /// Whether a search must stop before its next item. Some work is allowed after each check, so
    /// every search gets somewhere.
    pub(crate) fn is_spent(&mut self) -> bool {
        self.spend(1);
        if self.unchecked_work < WORK_PER_CHECK {
            return false;
        }
        self.unchecked_work = 0;
        !self.has_time()
    }
}
