use std::fs;

use crate::{assert_says, game, names_in, undangle};

#[test]
fn it_runs_only_the_top_level_and_writes_beside_the_script() {
    let game = game(
        r#"print("hello")
           world:component(arg[1], { hp = 10 })
           world:on("new_game", error)
           world:system("never", error)"#,
    );
    let run = undangle("types", &game.path().join("main.lua"), &["--", "Health"]);
    assert_says(&run, 0, &["wrote", "undangle.d.lua"]);
    assert_eq!(run.stdout, "");
    let text = fs::read_to_string(game.path().join("undangle.d.lua")).unwrap();
    for piece in ["function world:spawn(", "@field Health Health", "@field Placed Placed"] {
        assert!(text.contains(piece), "it lacks {piece}");
    }
}

#[test]
fn the_players_saves_are_out_of_reach() {
    let game = game("world:delete_save('old') world:save('new')");
    let saves = game.path().join("saves");
    fs::create_dir(&saves).and_then(|()| fs::write(saves.join("old"), "")).unwrap();
    assert_says(&undangle("types", game.path(), &[]), 0, &[]);
    assert_eq!(names_in(&saves), ["old"]);

    assert_says(&undangle("run", game.path(), &[]), 0, &[]);
    assert_eq!(names_in(&saves), ["new"]);
}

#[test]
fn a_failure_leaves_the_file_that_is_there() {
    let game = game("world:component('Health')");
    let file = game.path().join("undangle.d.lua");
    fs::write(&file, "-- mine").unwrap();
    assert_says(&undangle("types", game.path(), &[]), 1, &["undangle.d.lua", "did not write"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), "-- mine");

    fs::remove_file(&file).unwrap();
    assert_says(&undangle("types", game.path(), &[]), 0, &[]);
    let earlier = fs::read(&file).unwrap();
    fs::write(game.path().join("main.lua"), "\nerror('broken')").unwrap();
    assert_says(&undangle("types", game.path(), &[]), 1, &["main.lua:2: broken"]);
    assert_eq!(fs::read(&file).unwrap(), earlier);

    assert_says(&undangle("types", &game.path().join("gone"), &[]), 1, &["cannot read", "gone"]);
}
