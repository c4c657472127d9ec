//! What `undangle run` says when it stops.

use std::fmt;
use std::time::Duration;

use undangle::World;

use crate::text::counted;

/// The ticks of a run, each system's time and the failures.
pub(crate) struct Summary<'a> {
    pub(crate) world: &'a World,
    pub(crate) elapsed: Duration,
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let world = self.world;
        let ticks = counted(world.ticks_run(), "tick", "ticks");
        let game_time = format!("({:.2} s of game time)", world.time());
        let elapsed = self.elapsed.as_secs_f64();
        if world.ticks_run() == world.tick() {
            write!(f, "{ticks} {game_time} in {elapsed:.2} s")?;
        } else {
            // A restore has moved the game's clock, so that does not measure this run.
            write!(f, "{ticks} in {elapsed:.2} s, ending on tick {} {game_time}", world.tick())?;
        }
        write!(f, "; {} alive", counted(world.len() as u64, "entity", "entities"))?;

        let systems = world.system_timings();
        let width = systems.iter().map(|system| system.name.chars().count()).max().unwrap_or(0);
        for system in systems {
            let [total, slowest] = [system.total, system.slowest].map(|it| it.as_secs_f64() * 1e3);
            let mean = total / system.ticks.max(1) as f64;
            write!(f, "\n  {:width$}  {total:9.1} ms  {mean:8.3} ms a tick", system.name)?;
            write!(f, "  {slowest:8.3} ms at most")?;
        }

        for report in world.reports() {
            let error = report.error.to_string();
            let times = counted(report.count, "time", "times");
            let first_line = error.lines().next().unwrap_or_default();
            write!(f, "\nfailed {times}, first on tick {}: {first_line}", report.tick)?;
        }
        Ok(())
    }
}
