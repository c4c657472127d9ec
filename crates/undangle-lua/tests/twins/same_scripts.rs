//! With the same scripts, a twin from any tick does what the unbroken run does.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::dice::Dice;
use crate::failure::note;
use crate::game::Game;
use crate::record::{Record, assert_same_output, outputs};
use crate::{Case, LOOKAHEAD, TICKS, check, seeds};

/// Has the test executable write a record into the folder that it names, and check nothing.
const RECORD_INTO: &str = "UNDANGLE_RECORD_INTO";

#[test]
fn a_generated_game_prints_plenty_and_always_the_same() {
    check(seeds(), |case| {
        let [first, second] = [(); 2].map(|()| outputs(&case.sources, case.seed));
        for tick in 0..=TICKS {
            assert_same_output(&second[tick], &first[tick], tick);
        }
        let lines: usize = first.iter().map(|output| output.lines().count()).sum();
        assert!(lines >= 10 * TICKS, "it prints only {lines} lines");
    });
}

#[test]
fn a_new_world_goes_on_from_a_save() {
    check(seeds(), |case| {
        let record = case.record();
        for (tick, expected) in outputs(&case.sources, case.seed).iter().enumerate() {
            let _note = note(|| "in a run that has only been saved".to_owned());
            assert_same_output(&record.0[tick].output, expected, tick);
        }
        go_on_from_each_save(case, &record);
    });
}

#[test]
fn a_new_process_goes_on_from_a_save() {
    if let Some(folder) = env::var_os(RECORD_INTO) {
        return check(seeds(), |case| case.record().write(Path::new(&folder)));
    }
    check(seeds().take(2), |case| {
        let folder = tempfile::tempdir().unwrap();
        let child = Command::new(env::current_exe().unwrap())
            .args(["--exact", "same_scripts::a_new_process_goes_on_from_a_save"])
            .env(RECORD_INTO, folder.path())
            .env("UNDANGLE_SEED", case.seed.to_string())
            .output()
            .unwrap();
        assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stdout));
        go_on_from_each_save(case, &Record::read(folder.path()));
    });
}

#[test]
fn a_world_goes_back_to_its_own_save() {
    check(seeds(), |case| go_back_at_each_tick(case, Game::save, Game::restore));
}

#[test]
fn a_world_rolls_back() {
    check(seeds(), |case| {
        let take = |game: &mut Game| game.world.snapshot().unwrap();
        go_back_at_each_tick(case, take, |game, snapshot| {
            game.world.roll_back(snapshot).unwrap();
            game.assert_silent("a rollback");
        });
    });
}

#[test]
fn a_world_in_play_takes_saves_in_any_order() {
    check(seeds(), |case| {
        let (record, mut twin) = (case.record(), Game::load(&case.sources, case.other_seed()));
        twin.start();
        let mut ticks: Vec<_> = (0..=TICKS).collect();
        Dice::new(case.seed).shuffle(&mut ticks);
        for tick in ticks {
            let from = twin.tick();
            let _note = note(|| format!("with the save of tick {tick}, restored on tick {from}"));
            twin.restore(&record.0[tick].save);
            record.follow(&mut twin, 2);
        }
    });
}

#[test]
fn a_reload_of_the_same_text_changes_nothing() {
    check(seeds(), |case| {
        let (record, mut game) = (case.record(), Game::load(&case.sources, case.seed));
        game.start();
        for tick in 0..TICKS {
            let _note = note(|| format!("after a reload on each tick up to {tick}"));
            game.reload(&case.sources);
            record.assert_at(tick, &mut game);
            if tick % LOOKAHEAD == 0 {
                let mut twin = Game::load(&case.sources, case.other_seed());
                twin.restore(&game.save());
                record.follow(&mut twin, LOOKAHEAD);
            }
            record.follow(&mut game, 1);
        }
    });
}

fn go_on_from_each_save(case: &Case, record: &Record) {
    for (tick, moment) in record.0.iter().enumerate() {
        let _note = note(|| format!("with the save of tick {tick}"));
        let mut twin = Game::load(&case.sources, case.other_seed());
        twin.restore(&moment.save);
        record.assert_at(tick, &mut twin);
        record.follow(&mut twin, LOOKAHEAD);
        twin.world.check_invariants();
    }
}

/// Each run ahead starts from a state that was itself brought back, so a flaw has time to show.
fn go_back_at_each_tick<T>(case: &Case, keep: fn(&mut Game) -> T, go_back: fn(&mut Game, &T)) {
    let (record, mut game) = (case.record(), Game::load(&case.sources, case.seed));
    let mut dice = Dice::new(case.seed);
    game.start();
    for tick in 0..TICKS {
        let _note = note(|| format!("while going back to each tick up to {tick}"));
        let kept = keep(&mut game);
        for _ in 0..if dice.one_in(4) { 2 } else { 1 } {
            record.follow(&mut game, dice.below(LOOKAHEAD + 1));
            go_back(&mut game, &kept);
            record.assert_at(tick, &mut game);
        }
        game.world.check_invariants();
        assert_same_output(&game.step(), &record.0[tick + 1].output, tick + 1);
    }
}
