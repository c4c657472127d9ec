//! What `undangle run` says when it stops.

use std::fmt;
use std::time::Duration;

use undangle::World;

pub(crate) struct Summary<'a> {
    pub(crate) world: &'a World,
    pub(crate) elapsed: Duration,
    /// The ticks that were played before this run, in the game that it has loaded.
    pub(crate) earlier_ticks: u64,
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (world, ticks) = (self.world, self.world.tick().saturating_sub(self.earlier_ticks));
        write!(
            f,
            "{} ({:.2} s of game time) in {:.2} s; {} alive",
            counted(ticks, "tick", "ticks"),
            world.time(),
            self.elapsed.as_secs_f64(),
            counted(world.len() as u64, "entity", "entities"),
        )?;

        let systems = world.system_timings();
        let width = systems.iter().map(|system| system.name.chars().count()).max().unwrap_or(0);
        for system in systems {
            let total = system.total.as_secs_f64() * 1000.0;
            let per_tick = total / ticks.max(1) as f64;
            write!(f, "\n  {:width$}  {total:9.1} ms  {per_tick:8.3} ms a tick", system.name)?;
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

pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
