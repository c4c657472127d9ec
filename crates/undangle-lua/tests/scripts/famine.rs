//! Lua's allocator fails at each allocation in turn, and the world must stay whole.

use crate::Game;

/// Lua collects garbage and tries again, so a failure that a script sees takes two refusals.
const MOMENT: u64 = 2;
const FOR_GOOD: u64 = 1 << 32;

fn call(game: &mut Game, step: &str) -> undangle::Result<()> {
    game.scripts.call(&mut game.world, &format!("famine.{step}"), ())
}

fn prepared(steps: &[&str]) -> Game {
    let mut game = Game::new();
    game.run(include_str!("famine.lua"));
    steps.iter().for_each(|step| call(&mut game, step).unwrap());
    game
}

/// `examine` is given the game after each failure, and the checksum that it had before.
fn starve(earlier_steps: &[&str], step: &str, examine: impl Fn(&mut Game, u128)) {
    let mut game = prepared(earlier_steps);
    game.scripts.fail_allocations(0..0);
    call(&mut game, step).unwrap();
    let allocations = game.scripts.fail_allocations(0..0);

    let mut failures = 0;
    for first in 1..=allocations {
        for length in [MOMENT, FOR_GOOD] {
            let mut game = prepared(earlier_steps);
            let before = game.world.checksum().unwrap();
            game.scripts.fail_allocations(first..first + length);
            let outcome = call(&mut game, step);
            game.scripts.fail_allocations(0..0);

            let reported = game.world.take_reports().into_iter().map(|report| report.error);
            for error in outcome.err().into_iter().chain(reported) {
                assert!(error.to_string().contains("not enough memory"), "at {first}: {error}");
                failures += 1;
            }
            examine(&mut game, before);
            assert_goes_on(&mut game);
        }
    }
    println!("{step}: {allocations} allocations, {failures} failures");
    assert!(failures >= allocations / 2, "{failures} failures in {allocations} allocations");
}

fn assert_goes_on(game: &mut Game) {
    for step in ["check", "spawn", "loops", "events", "check"] {
        game.world.check_invariants();
        call(game, step).unwrap();
    }
    let (save, checksum) = (game.world.save().unwrap(), game.world.checksum().unwrap());
    game.world.restore(&save).unwrap();
    assert_eq!(game.world.checksum().unwrap(), checksum);
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
}

#[test]
fn during_spawns() {
    starve(&[], "spawn", |_, _| {});
}

#[test]
fn during_loops() {
    starve(&["spawn"], "loops", |game, _| assert_eq!(game.world.len(), 3));
}

#[test]
fn during_events_timers_and_tasks() {
    starve(&["spawn"], "events", |_, _| {});
}

#[test]
fn during_a_restore_which_happens_wholly_or_not_at_all() {
    starve(&["spawn", "save", "spawn"], "restore", |game, before| match game.world.len() {
        6 => assert_eq!(game.world.checksum().unwrap(), before),
        restored => assert_eq!(restored, 3),
    });
}
