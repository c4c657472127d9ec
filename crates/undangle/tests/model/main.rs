//! Random operations on a world and on a naive model, which must agree after every one.
//!
//! Serials and epochs count only to three here, so slots retire all the time. Every handle and
//! `Ref` ever seen is kept and checked, so one that came back to life would be caught.

mod journal;
mod lifetimes;
mod naive;
mod operations;
mod timelines;
mod tracked;
mod trial;
mod twins;

use proptest::collection::vec;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn seeded_runner(cases: u32) -> TestRunner {
    let seed = RngSeed::Fixed(1);
    TestRunner::new(Config {
        cases,
        rng_seed: seed,
        failure_persistence: None,
        ..Config::default()
    })
}

#[test]
fn the_world_agrees_with_a_naive_model() {
    tracked::silence_planned_panics();
    let outcome = seeded_runner(256).run(&vec(operations::any(), 1..120), |operations| {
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

#[test]
fn lifetimes_agree_with_a_naive_model() {
    let outcome = seeded_runner(600).run(&lifetimes::any_program(), |program| {
        lifetimes::run(program);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_restored_twin_stays_identical() {
    let outcome = seeded_runner(200).run(
        &(twins::moves(), twins::moves(), twins::moves()),
        |(before, detour, after)| {
            twins::run(&before, &detour, &after);
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn a_journal_misses_no_change() {
    let outcome = seeded_runner(300).run(&twins::moves(), |moves| {
        journal::run(&moves);
        Ok(())
    });
    outcome.unwrap();
}
