//! Having the world time its systems for as long as a page is open, and no longer.

use std::time::{Duration, Instant};

use undangle::World;

/// An open page asks for the status several times in this time.
const LEASE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Timing(Option<Lease>);

struct Lease {
    renewed: Instant,
    first_tick: u64,
    was_timing: bool,
}

impl Timing {
    /// Returns the tick since which systems have been timed without a break.
    pub(crate) fn renew(&mut self, world: &mut World) -> u64 {
        let (renewed, first_tick, was_timing) = (Instant::now(), world.tick(), world.is_timing());
        let lease = self.0.get_or_insert(Lease { renewed, first_tick, was_timing });
        lease.renewed = renewed;
        world.set_timing(true);
        lease.first_tick
    }

    pub(crate) fn expire(&mut self, world: &mut World) {
        if let Some(lease) = self.0.take_if(|lease| lease.renewed.elapsed() > LEASE) {
            world.set_timing(lease.was_timing);
        }
    }
}
