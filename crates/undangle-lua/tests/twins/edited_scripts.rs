//! With edited scripts, a restore is right or refused, and never wrong.
//!
//! Checksums are not compared between texts, only what the game prints.

use undangle::Save;

use crate::dice::Dice;
use crate::edits::{Edit, HARMLESS, OTHERS, Verdict};
use crate::failure::{exhibit, note};
use crate::game::Game;
use crate::generator::NAMED_TASK;
use crate::program::{SWITCH, Sources, View};
use crate::record::{assert_same_output, outputs};
use crate::{Case, LOOKAHEAD, TICKS, check, seeds};

/// A game's scripts after some edits, which are made after `tick`.
struct Revision {
    tick: usize,
    names: Vec<&'static str>,
    verdict: Verdict,
    sources: Sources,
    oracle: Sources,
}

impl Revision {
    /// Makes one edit, and now and then harmless ones on top.
    fn new(case: &Case, tick: usize, edit: &Edit, dice: &mut Dice) -> Self {
        let mut program = case.program.clone();
        let (verdict, mut names) = ((edit.apply)(&mut program, dice), vec![edit.name]);
        for extra in HARMLESS {
            if extra.name != edit.name && dice.one_in(5) {
                (extra.apply)(&mut program, dice);
                names.push(extra.name);
            }
        }
        let [sources, oracle] = [View::New, View::Oracle].map(|view| program.sources(view));
        Self { tick, names, verdict, sources, oracle }
    }

    /// Returns the oracle after the tick of the edit, changed over to the new text.
    fn oracle(&self, seed: u64) -> Game {
        let mut oracle = Game::load(&self.oracle, seed);
        oracle.start();
        (0..self.tick).for_each(|_| drop(oracle.step()));
        oracle.scripts.run(&mut oracle.world, "switch.lua", SWITCH).unwrap();
        oracle
    }
}

/// Runs `trial` once for each tick. The edits take turns.
fn check_revisions(case: &Case, edits: &[&[Edit]], mut trial: impl FnMut(&Revision)) {
    let mut dice = Dice::new(case.seed);
    let mut edits: Vec<_> = edits.iter().copied().flatten().collect();
    dice.shuffle(&mut edits);
    for (tick, edit) in (0..=TICKS).zip(edits.iter().cycle()) {
        let revision = Revision::new(case, tick, edit, &mut dice);
        let _note = note(|| {
            let name = format!("seed-{}-{}-at-{tick}", case.seed, edit.name);
            format!(
                "with {:?} after tick {tick}: {}",
                revision.names,
                exhibit(&name, &revision.sources)
            )
        });
        trial(&revision);
    }
}

#[test]
fn an_oracle_is_the_old_game_until_its_edit() {
    check(seeds(), |case| {
        let expected = outputs(&case.sources, case.seed);
        check_revisions(case, &[HARMLESS, OTHERS], |revision| {
            if matches!(revision.verdict, Verdict::Refused(_)) {
                return;
            }
            let mut oracle = Game::load(&revision.oracle, case.seed);
            assert_same_output(&oracle.start(), &expected[0], 0);
            for (tick, expected) in expected.iter().enumerate().skip(1).take(revision.tick) {
                assert_same_output(&oracle.step(), expected, tick);
            }
        });
    });
}

#[test]
fn an_oracle_is_the_new_game_after_its_edit() {
    check(seeds(), |case| {
        check_revisions(case, &[OTHERS], |revision| {
            // A new game has the new defaults, which no restored one has.
            if matches!(revision.verdict, Verdict::Refused(_))
                || revision.names[0] == "change_defaults"
            {
                return;
            }
            let [mut new, mut oracle] =
                [&revision.sources, &revision.oracle].map(|sources| Game::load(sources, case.seed));
            oracle.scripts.run(&mut oracle.world, "switch.lua", SWITCH).unwrap();
            assert_same_output(&oracle.start(), &new.start(), 0);
            assert_same_future(&mut oracle, &mut new);
        });
    });
}

#[test]
fn a_restore_into_edited_scripts_is_right_or_refused() {
    check(seeds(), |case| {
        let record = case.record();
        check_revisions(case, &[HARMLESS, OTHERS], |revision| {
            restore(revision, &record.0[revision.tick].save, case.seed, case.seed);
        });
    });
}

#[test]
fn an_edited_top_level_draws_the_numbers_of_the_saved_game() {
    check(seeds().take(1), |case| {
        let record = case.record();
        check_revisions(case, &[HARMLESS], |revision| {
            restore(revision, &record.0[revision.tick].save, case.seed, case.other_seed());
        });
    });
}

#[test]
fn a_reload_after_harmless_edits_changes_nothing() {
    check(seeds(), |case| {
        let expected = outputs(&case.sources, case.seed);
        let mut game = Game::load(&case.sources, case.seed);
        game.start();
        check_revisions(case, &[HARMLESS], |revision| {
            game.reload(&revision.sources);
            if let Some(expected) = expected.get(revision.tick + 1) {
                assert_same_output(&game.step(), expected, revision.tick + 1);
            }
        });
    });
}

#[test]
fn a_named_task_starts_over_after_an_edit_before_its_wait() {
    let sources = |first_words: &str| {
        let main = format!(
            "world:handler('patrol', function(_, route)
               {first_words}
               for step = 1, math.huge do world:wait() print(route.name, step) end
             end)
             world:on('new_game', function() world:task('patrol', {{ name = 'wall' }}) end)"
        );
        Sources::from([("main.lua".to_owned(), main)])
    };
    let mut game = Game::load(&sources(""), 1);
    game.start();
    assert_eq!(game.step() + &game.step(), "wall\t1\nwall\t2\n");

    let mut twin = Game::load(&sources("route.name = route.name:upper()"), 1);
    let report = twin.world.restore(&game.save()).unwrap();
    assert!(report.warnings().any(|warning| warning.contains("patrol")), "{report:?}");
    assert_eq!(twin.step(), "WALL\t1\n");
}

/// Restores the save of a game with `seed` into edited scripts that have started with `twin_seed`.
fn restore(revision: &Revision, save: &Save, seed: u64, twin_seed: u64) {
    let mut twin = Game::load(&revision.sources, twin_seed);
    let before = twin.checksum();
    let report = match twin.world.restore(save) {
        Ok(report) => report,
        Err(error) => {
            assert_may_be_refused(&revision.verdict, &error.to_string());
            twin.assert_silent("a refused restore");
            assert_eq!(twin.checksum(), before, "a refused restore has changed the world");
            return assert_same_future(&mut twin, &mut Game::load(&revision.sources, twin_seed));
        }
    };

    let warnings: Vec<_> = report.warnings().collect();
    match revision.verdict {
        Verdict::Refused(_) => panic!("the restore has succeeded, with {warnings:?}"),
        // A task that starts over changes the game in ways that the oracle does not know.
        Verdict::MayLoad if warnings.iter().any(|warning| warning.contains(NAMED_TASK)) => {
            return (0..LOOKAHEAD).for_each(|_| drop(twin.step()));
        }
        _ => assert_eq!(warnings, [""; 0]),
    }
    twin.assert_silent("a restore");
    let mut oracle = revision.oracle(seed);
    assert_same_future(&mut twin, &mut oracle);

    // What has come through an edit can be saved again.
    let mut heir = Game::load(&revision.sources, twin_seed);
    heir.restore(&twin.save());
    assert_same_future(&mut heir, &mut oracle);
}

fn assert_may_be_refused(verdict: &Verdict, error: &str) {
    match verdict {
        Verdict::Loads => panic!("the restore is refused: {error}"),
        Verdict::MayLoad => assert!(error.contains(".lua"), "{error:?} names no script"),
        Verdict::Refused(words) => {
            words.iter().for_each(|word| assert!(error.contains(word), "{error:?} lacks {word:?}"));
        }
    }
}

fn assert_same_future(twin: &mut Game, model: &mut Game) {
    for _ in 0..LOOKAHEAD {
        assert_same_output(&twin.step(), &model.step(), model.tick());
    }
}
