//! Random operations on a world and on a naive model, which must agree after every one.
//!
//! Serials and epochs count only to three here, so slots retire all the time. Every handle and
//! `Ref` ever seen is kept and checked, so one that came back to life would be caught.

mod naive;
mod operations;
mod tracked;
mod trial;

use proptest::collection::vec;
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[test]
fn the_world_agrees_with_a_naive_model() {
    tracked::silence_planned_panics();
    let config =
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&vec(operations::any(), 1..120), |operations| {
        let mut trial = trial::Trial::new();
        for operation in &operations {
            trial.perform(operation);
            trial.compare();
        }
        trial.finish();
        Ok(())
    });
    outcome.unwrap();
}
