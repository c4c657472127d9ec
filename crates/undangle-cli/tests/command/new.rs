use std::fs;

use crate::{assert_says, names_in, undangle};

#[test]
fn the_starter_survives_its_saves_and_has_current_types() {
    let outer = tempfile::tempdir().unwrap();
    let game = outer.path().join("games/Größe 城");
    assert_says(&undangle("new", &game, &[]), 0, &["Größe 城"]);
    let files = [
        ".gitignore",
        ".luacheckrc",
        ".luarc.json",
        "chime.wav",
        "glade.tmx",
        "main.lua",
        "pop.wav",
        "sprites.png",
        "undangle.d.lua",
        "zap.wav",
    ];
    assert_eq!(names_in(&game), files);

    assert_says(&undangle("run", &game, &["--ticks", "200", "--verify"]), 0, &["200 ticks"]);

    let made = fs::read(game.join("undangle.d.lua")).unwrap();
    assert_says(&undangle("types", &game, &[]), 0, &[]);
    assert_eq!(fs::read(game.join("undangle.d.lua")).unwrap(), made);
}

#[test]
fn nothing_is_overwritten() {
    for taken in ["main.lua", "Main.LUA", ".gitignore", "undangle.d.lua"] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(taken);
        fs::write(&file, "mine").unwrap();
        assert_says(&undangle("new", folder.path(), &[]), 1, &["would overwrite", taken]);
        assert_says(&undangle("new", &file, &[]), 1, &["cannot make a game", taken]);
        assert_eq!(names_in(folder.path()), [taken]);
        assert_eq!(fs::read_to_string(&file).unwrap(), "mine");

        fs::rename(&file, folder.path().join("notes.txt")).unwrap();
        assert_says(&undangle("new", folder.path(), &[]), 0, &[]);
    }
}

/// The shell's limit on the size of a file stands in for a full disk: the last file is the one too large.
#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn a_failure_midway_leaves_nothing() {
    let outer = tempfile::tempdir().unwrap();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$0" new "$1""#]);
    shell.arg(env!("CARGO_BIN_EXE_undangle")).arg(outer.path().join("games/first"));
    assert_says(&shell.output().unwrap().into(), 1, &["cannot make a game", "too large"]);
    assert_eq!(names_in(outer.path()), [""; 0]);
}
