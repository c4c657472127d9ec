//! Having the world time its systems for as long as a page is open, and no longer.

use std::time::{Duration, Instant};

use undangle::World;

/// A page that has not asked for the status in this time counts as closed.
pub(crate) const PAGE_TIMEOUT: Duration = Duration::from_secs(3);

/// Turns the world's timing on and off as pages come and go.
#[derive(Default)]
pub(crate) struct Timing(Option<OpenPage>);

struct OpenPage {
    last_asked: Instant,
    /// The number of ticks that had run when it first asked.
    first_tick: u64,
    was_timing: bool,
}

impl Timing {
    /// Notes that a page is open, and returns how many ticks had run when it was opened.
    pub(crate) fn renew(&mut self, world: &mut World) -> u64 {
        let (now, first_tick, was_timing) = (Instant::now(), world.ticks_run(), world.is_timing());
        let page = self.0.get_or_insert(OpenPage { last_asked: now, first_tick, was_timing });
        page.last_asked = now;
        world.set_timing(true);
        page.first_tick
    }

    /// Says whether a page has asked, and [`expire`](Self::expire) has not yet given up on it.
    pub(crate) fn has_open_page(&self) -> bool {
        self.0.is_some()
    }

    /// Stops timing if the page has stopped asking.
    pub(crate) fn expire(&mut self, world: &mut World) {
        if self.0.as_ref().is_some_and(|page| page.last_asked.elapsed() > PAGE_TIMEOUT) {
            self.stop(world);
        }
    }

    /// Gives the world back the setting that the host had chosen.
    pub(crate) fn stop(&mut self, world: &mut World) {
        if let Some(page) = self.0.take() {
            world.set_timing(page.was_timing);
        }
    }
}
