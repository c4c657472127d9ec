//! How long each system takes, and what it runs beside.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Schedule;

/// The time that one system has taken; see [`World::set_timing`](crate::World::set_timing), which
/// has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SystemTiming {
    /// The system's name.
    pub name: String,
    /// The system's schedule: "tick", a schedule's name, or the change of state that runs it.
    pub schedule: String,
    /// The time spent in its `init` and `run` while timing was on.
    pub total: Duration,
    /// The number of ticks in which it was timed.
    pub ticks: u64,
    /// The most time that it took in one of those.
    pub slowest: Duration,
    /// The systems that were free to run at the same time as its last run.
    pub beside: Vec<String>,
    /// Whether they did so. Systems that are too quick to gain from threads run in turn.
    pub was_on_threads: bool,
}

/// The running figures behind a [`SystemTiming`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Times {
    total: Duration,
    ticks: u64,
    slowest: Duration,
    /// The last tick that was timed, and its time: `init` and the first `run` share a tick.
    latest: (u64, Duration),
}

impl Times {
    pub(crate) fn add(&mut self, tick: u64, time: Duration) {
        if self.latest.0 != tick {
            self.latest = (tick, Duration::ZERO);
            self.ticks += 1;
        }
        self.latest.1 += time;
        self.total += time;
        self.slowest = self.slowest.max(self.latest.1);
    }
}

/// A system's last run among others.
#[derive(Clone, Copy)]
pub(crate) struct LastWave {
    /// Tells that run of a wave from every other.
    pub(crate) number: u64,
    pub(crate) was_on_threads: bool,
    /// How long the system took, which says whether threads will be worth it next time.
    pub(crate) time: Duration,
}

impl<S> Schedule<S> {
    /// The time of each system, in the running order.
    pub(crate) fn timings(&self) -> Vec<SystemTiming> {
        let mut waves: FxHashMap<u64, Vec<&String>> = FxHashMap::default();
        for entry in self.sorted.iter().map(|&position| &self.entries[position]) {
            if let Some(wave) = entry.last_wave {
                waves.entry(wave.number).or_default().push(&entry.name);
            }
        }
        let timing = |&position: &usize| {
            let entry = &self.entries[position];
            let Times { total, ticks, slowest, .. } = entry.time;
            let wave = entry.last_wave.iter().flat_map(|wave| &waves[&wave.number]);
            SystemTiming {
                name: entry.name.clone(),
                schedule: self.label_of(position).to_string(),
                total,
                ticks,
                slowest,
                beside: wave
                    .filter(|&&name| *name != entry.name)
                    .map(|&name| name.clone())
                    .collect(),
                was_on_threads: entry.last_wave.is_some_and(|wave| wave.was_on_threads),
            }
        };
        self.sorted.iter().map(timing).collect()
    }
}
