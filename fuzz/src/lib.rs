//! Fuzz targets on the public API. Start one with `fuzz/run`.
//!
//! Each input gets new worlds, so a finding repeats from its file alone.

pub mod datagram;
mod game;
pub mod lua_api;
pub mod maps;
mod mutation;
pub mod packet;
mod parts;
pub mod rollback;
pub mod save;
pub mod script_save;
mod tally;

use std::fs;
use std::path::Path;

use libfuzzer_sys::Corpus;

use self::mutation::Mutator;

/// One thing to fuzz.
pub struct Target {
    name: &'static str,
    seeds: fn() -> Vec<Vec<u8>>,
    /// The stages that the seeds must all get through.
    depths: fn() -> Vec<String>,
    mutate: fn(&mut Mutator, &mut Vec<u8>),
    /// Panics on a fault. Returns whether the input was accepted.
    check: fn(&[u8]) -> bool,
}

impl Target {
    /// Writes the seeds into the corpus. It panics if they fall short of a stage, since a target
    /// whose inputs are all refused at the door would pass for ever.
    pub fn sow(&self) {
        let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(self.name);
        fs::create_dir_all(&corpus).unwrap();
        for (number, seed) in (self.seeds)().iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
            (self.check)(seed);
        }
        let mut missed = (self.depths)();
        missed.retain(|stage| !tally::has_passed(stage));
        assert!(missed.is_empty(), "no seed gets through {missed:?}");
    }

    /// Panics if this input shows a fault. Only an accepted one is kept, so that every input is
    /// close to one that gets all the way.
    pub fn run(&self, input: &[u8]) -> Corpus {
        let is_accepted = (self.check)(input);
        tally::print_now_and_then();
        if is_accepted { Corpus::Keep } else { Corpus::Reject }
    }

    /// Changes the input at the start of `buffer`, and returns its new length.
    pub fn mutate(&self, buffer: &mut [u8], len: usize, max_len: usize, seed: u32) -> usize {
        let mut input = buffer[..len].to_vec();
        (self.mutate)(&mut Mutator::new(seed), &mut input);
        input.truncate(max_len);
        buffer[..input.len()].copy_from_slice(&input);
        input.len()
    }
}

/// Makes a program of a [`Target`].
#[macro_export]
macro_rules! fuzz {
    ($target:expr) => {
        use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

        fuzz_target!(init: $target.sow(), |input: &[u8]| -> Corpus { $target.run(input) });
        fuzz_mutator!(|buffer: &mut [u8], len: usize, max_len: usize, seed: u32| {
            $target.mutate(buffer, len, max_len, seed)
        });
    };
}
