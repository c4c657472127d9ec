//! Spawns and despawns entities for a long time, and fails if memory does not stay flat.
//!
//! `cargo run --release -p undangle-lua --example soak -- [COUNT]`
//!
//! `COUNT` is 100 million at first. Resident memory is read from `/proc`, so it needs Linux.

use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs};

use serde::Deserialize;
use undangle::prelude::*;
use undangle::{Error, NewGame, Result};
use undangle_lua::Scripts;

const SQUADS_A_TICK: u64 = 50;
/// Memory is sampled in this many laps of equal length.
const LAPS: u64 = 20;
/// The laps that set the level against which the rest are held.
const WARM_UP_LAPS: u64 = 4;
/// The world remembers some thousand deaths, and the warm-up must fill that memory.
const LEAST_COUNT: u64 = 500_000;
/// Both the allocator and Lua's collector move by this much. A byte left behind by every 40th
/// entity of the full count is more.
const SLACK: usize = 2 << 20;
const DT: f64 = 1.0 / 60.0;

#[derive(Reflect, Default)]
struct Position {
    x: f32,
    y: f32,
}

/// How often the script has done each thing.
#[derive(Deserialize, Debug)]
struct Counts {
    born: u64,
    timers: u64,
    events: u64,
    tasks: u64,
    hooks: u64,
}

/// The most bytes in use during a lap.
#[derive(Clone, Copy, Default)]
struct Peak {
    resident: usize,
    lua: usize,
}

struct Soak {
    world: World,
    scripts: Scripts,
}

fn main() -> ExitCode {
    match count_argument().and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn count_argument() -> Result<u64> {
    let Some(given) = env::args().nth(1) else { return Ok(100_000_000) };
    let count = given.replace('_', "").parse().ok().filter(|&count| count >= LEAST_COUNT);
    count.ok_or_else(|| {
        Error::other(format_args!("COUNT must be a whole number from {LEAST_COUNT}, not {given:?}"))
    })
}

fn run(count: u64) -> Result<()> {
    let (mut soak, started, mut warm) = (Soak::new()?, Instant::now(), Peak::default());
    println!("    spawned   alive  resident MiB  Lua MiB  seconds");
    for lap in 1..=LAPS {
        let peak = soak.run_until(count.div_ceil(LAPS) * lap)?;
        println!(
            "{:>11} {:>7} {:>13.1} {:>8.1} {:>8.0}",
            soak.counts()?.born,
            soak.world.len(),
            mebibytes(peak.resident),
            mebibytes(peak.lua),
            started.elapsed().as_secs_f64(),
        );
        if lap <= WARM_UP_LAPS {
            warm = Peak { resident: warm.resident.max(peak.resident), lua: warm.lua.max(peak.lua) };
        } else if peak.resident > warm.resident + SLACK || peak.lua > warm.lua + SLACK {
            return Err(Error::other("memory has grown since the warm-up"));
        }
    }
    println!("memory stayed flat: {:?}", soak.wind_down()?);
    Ok(())
}

impl Soak {
    fn new() -> Result<Self> {
        let mut world = World::new();
        world.set_strict(true);
        world.add_system("march", |world: &mut World| {
            world.query::<&mut Position>().for_each(|position| position.y += position.x);
        });
        let scripts = Scripts::new(&mut world)?;
        scripts.set_global(&world, "storage.squads_a_tick", &SQUADS_A_TICK)?;
        scripts.run(&mut world, "soak.lua", include_str!("soak.lua"))?;
        world.emit(Scope::World, NewGame)?;
        Ok(Self { world, scripts })
    }

    fn counts(&self) -> Result<Counts> {
        self.scripts.global(&self.world, "storage.counts")
    }

    fn run_until(&mut self, born: u64) -> Result<Peak> {
        let mut lua = 0;
        while self.counts()?.born < born {
            self.world.step(DT)?;
            lua = lua.max(self.scripts.memory_used());
        }
        Ok(Peak { resident: peak_resident_bytes()?, lua })
    }

    /// Lets the last squads die, and checks that each has had its callbacks.
    fn wind_down(&mut self) -> Result<Counts> {
        self.world.remove_system("muster");
        (0..10).try_for_each(|_| self.world.step(DT))?;
        let counts @ Counts { born, timers, events, tasks, hooks } = self.counts()?;
        let left = self.world.len();
        // There are ten to a squad, and only the banner is never despawned.
        if left != 1 || [timers, events, tasks, hooks] != [born / 10; 4] {
            return Err(Error::other(format_args!("{left} entities are left after {counts:?}")));
        }
        Ok(counts)
    }
}

fn peak_resident_bytes() -> Result<usize> {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kibibytes = line.and_then(|line| line.trim_end_matches("kB").trim().parse::<usize>().ok());
    kibibytes.map(|it| it << 10).ok_or_else(|| Error::other("cannot read /proc/self/status"))
}

fn mebibytes(bytes: usize) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}
