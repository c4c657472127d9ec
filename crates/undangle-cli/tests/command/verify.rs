//! `undangle run --verify`.

use std::path::Path;

use crate::{Run, assert_says, command, game, names_in, run};

#[test]
fn games_that_were_written_with_no_thought_of_saves_pass() {
    for example in ["colony", "dungeon"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(example);
        let play = |more: &[&str]| {
            Run::from(
                command(&path, &["--seed", "3", "--ticks", "240", "--strict"])
                    .args(more)
                    .output()
                    .unwrap(),
            )
        };
        let verified = play(&["--verify"]);
        assert_says(&verified, 0, &[]);
        assert_eq!(verified.stdout, play(&[]).stdout);
    }
}

#[test]
fn the_first_difference_is_named_with_its_tick_and_its_path() {
    let source = "local cache, queue = world:transient { hits = 0 }, { { hp = 0 } }
                  world:system('cheat', function()
                    cache.hits = cache.hits + 1
                    queue[1].hp = cache.hits
                  end)";
    let difference = "the twin from the save of tick 4 differs on tick 5: main.lua: local queue[1].hp is 5, in the twin 1";
    assert_says(&run(source, &["--ticks", "20", "--verify", "4"]), 1, &[difference]);
}

#[test]
fn the_twin_has_saves_of_its_own() {
    let folder = game(
        "world:system('save', function()
           if world.tick == 1 then world:save('first') end
           if world.tick == 3 then storage.names = world:saves() world:delete_save('first') world:save('second') end
         end)",
    );
    let verified =
        command(folder.path(), &["--ticks", "5", "--strict", "--verify", "2"]).output().unwrap();
    assert_says(&verified.into(), 0, &[]);
    assert_eq!(names_in(&folder.path().join("saves")), ["second"]);
}
