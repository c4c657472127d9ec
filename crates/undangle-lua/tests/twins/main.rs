//! The twin law, on generated games: one that goes on from a save of any tick does exactly what the
//! unbroken run does.
//!
//! `UNDANGLE_SEEDS` says how many games there are, and `UNDANGLE_SEED` picks a single one. A failure
//! lists the scripts, and writes them under `target/tmp/twins`.

mod dice;
mod edited_scripts;
mod edits;
mod failure;
mod game;
mod generator;
mod grammar;
mod program;
mod record;
mod same_scripts;

use std::env;
use std::ops::RangeInclusive;

use failure::{exhibit, note};
use program::{Program, Sources, View};
use record::Record;

/// How long a game runs.
const TICKS: usize = 24;

/// How far a twin is followed from its save.
const LOOKAHEAD: usize = 6;

/// One generated game. Its seed is also that of its world.
struct Case {
    seed: u64,
    program: Program,
    sources: Sources,
}

impl Case {
    fn record(&self) -> Record {
        Record::of(&self.sources, self.seed)
    }

    /// Returns a seed for a twin's world, whose top level then draws other numbers than the game's.
    fn other_seed(&self) -> u64 {
        !self.seed
    }
}

fn seeds() -> RangeInclusive<u64> {
    let number = |name| Some(env::var(name).ok()?.parse().expect("a seed must be a number"));
    match number("UNDANGLE_SEED") {
        Some(seed) => seed..=seed,
        None => 1..=number("UNDANGLE_SEEDS").unwrap_or(3),
    }
}

/// Runs `trial` on the game of each seed.
fn check(seeds: impl Iterator<Item = u64>, trial: impl Fn(&Case)) {
    for seed in seeds {
        let program = generator::generate(seed);
        let case = Case { seed, sources: program.sources(View::New), program };
        let _note = note(|| {
            let scripts = exhibit(&format!("seed-{seed}"), &case.sources);
            format!("in {scripts}... which UNDANGLE_SEED={seed} runs alone")
        });
        trial(&case);
    }
}
