//! Random operations on a world and on a naive model, which must agree after every one.
//!
//! Serials and epochs count only to three here, so slots retire all the time. Every handle and
//! `Ref` ever seen is kept and checked, so one that came back to life would be caught.

mod borrows;
mod journal;
mod lifetimes;
mod meddling;
mod naive;
mod operations;
mod rosters;
mod schedules;
mod timelines;
mod tracked;
mod trees;
mod trial;
mod twins;

use proptest::collection::vec;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Runs `trial` on so many cases for each seed. `UNDANGLE_SEEDS` says how many seeds there are.
fn check<S: Strategy>(cases: u32, strategy: &S, trial: impl Fn(S::Value)) {
    tracked::silence_planned_panics();
    let seeds = std::env::var("UNDANGLE_SEEDS").map_or(4, |count| count.parse().unwrap());
    for seed in 1..=seeds {
        let rng_seed = RngSeed::Fixed(seed);
        let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
        let outcome = TestRunner::new(config).run(strategy, |case| {
            trial(case);
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("with the seed {seed}: {failure}"));
    }
}

#[test]
fn the_world_agrees_with_a_naive_model() {
    check(64, &vec(operations::any(), 1..120), |operations| {
        let mut trial = trial::Trial::new();
        for operation in &operations {
            trial.perform(operation);
            trial.compare();
        }
        trial.finish();
    });
}

#[test]
fn lifetimes_agree_with_a_naive_model() {
    check(150, &lifetimes::any_program(), lifetimes::run);
}

#[test]
fn a_restored_twin_stays_identical() {
    let moves = (twins::moves(), twins::moves(), twins::moves());
    check(50, &moves, |(before, detour, after)| twins::run(&before, &detour, &after));
}

#[test]
fn builders_views_and_borrows_agree_with_plain_records() {
    check(60, &borrows::any_steps(), |steps| borrows::run(&steps));
}

#[test]
fn a_schedule_on_any_threads_equals_its_systems_one_by_one() {
    check(60, &schedules::any_program(), |program| schedules::run(&program));
}

#[test]
fn a_roster_stays_as_it_was_made() {
    check(25, &rosters::any_steps(), |steps| rosters::run(&steps));
}

#[test]
fn deep_trees_agree_with_plain_walks() {
    check(20, &trees::any_moves(), |moves| trees::run(&moves));
}

#[test]
fn a_journal_misses_no_change() {
    check(75, &twins::moves(), |moves| journal::run(&moves));
}

#[test]
fn no_single_call_from_inside_breaks_a_world_that_is_changing() {
    tracked::silence_planned_panics();
    meddling::each_single_call().for_each(|plan| meddling::run(&plan));
}

#[test]
fn nor_do_several() {
    check(150, &meddling::any_plan(), |plan| meddling::run(&plan));
}
