//! All of playing that needs no display. `.ci/player` has the rest.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Run, assert_says, game, names_in, run, undangle};

const COUNTER: &str =
    "function undangle.update() storage.sum = (storage.sum or arg[1]) + math.random(9) end";

fn without_display(program: &Path, arguments: &[&Path]) -> Run {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .env_remove("WAYLAND_SOCKET");
    command.output().unwrap().into()
}

#[test]
fn a_recording_replays_with_its_own_settings_until_the_game_is_edited() {
    let folder = game(COUNTER);
    let file = folder.path().join("bug.replay");
    let (game, file) = (folder.path(), file.to_str().unwrap());
    let recorded = undangle(
        "run",
        game,
        &["--ticks", "70", "--dt", "0.5", "--checksum", "--record", file, "--", "4"],
    );
    let checksum = recorded.stderr.lines().find(|line| line.starts_with("checksum")).unwrap();
    let replayed = undangle("run", game, &["--replay", file, "--checksum", "--verify", "20"]);
    assert_says(&replayed, 0, &["ends as the recording did", "70 ticks (35.00 s", checksum]);

    fs::write(game.join("main.lua"), COUNTER.replace("(9)", "(8)")).unwrap();
    assert_says(&undangle("run", game, &["--replay", file]), 1, &["differs", "ticks 0 and 60"]);
}

#[test]
fn a_recording_or_a_screenshot_replaces_no_other_kind_of_file() {
    let folder = game(COUNTER);
    let main = folder.path().join("main.lua");
    for option in ["--record", "--screenshot"] {
        let refused = undangle("run", folder.path(), &[option, main.to_str().unwrap()]);
        assert_says(&refused, 1, &["cannot write", "main.lua"]);
    }
    assert_says(
        &undangle("run", folder.path(), &["--replay", main.to_str().unwrap()]),
        1,
        &["not a recording"],
    );
    assert_eq!(fs::read_to_string(main).unwrap(), COUNTER);
}

#[test]
fn a_screenshot_needs_no_window() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("frame.png");
    let arguments = ["--screenshot", file.to_str().unwrap()];
    assert_says(&run("undangle.window.setMode(3, 2)", &arguments), 0, &[]);
    assert_eq!(fs::read(&file).unwrap()[12..24], *b"IHDR\0\0\0\x03\0\0\0\x02");
    assert_says(&run("function undangle.draw() oops() end", &arguments), 1, &["main.lua:1:"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "there is always a display")]
fn without_a_display_a_game_stops_with_a_clear_message_packed_or_not() {
    let (folder, command) = (game(COUNTER), Path::new(env!("CARGO_BIN_EXE_undangle")));
    let pieces = ["cannot open a window", "no display"];
    assert_says(&without_display(command, &["play".as_ref(), folder.path()]), 1, &pieces);
    let packed = folder.path().join("game");
    assert_says(&undangle("pack", folder.path(), &["-o", packed.to_str().unwrap()]), 0, &[]);
    assert_says(&without_display(&packed, &[]), 1, &pieces);
}

#[test]
fn a_packed_game_has_its_files_and_nothing_private() {
    let folder = game(COUNTER);
    let path = |name: &str| folder.path().join(name);
    for name in ["art/saves/hero.txt", "saves/mine", ".git/config", "art/.env", "dist/old"] {
        fs::create_dir_all(path(name).parent().unwrap()).unwrap();
        fs::write(path(name), format!("<{name}>")).unwrap();
    }
    let pack =
        |output: &str| undangle("pack", folder.path(), &["-o", path(output).to_str().unwrap()]);
    for _ in 0..2 {
        assert_says(&pack("out/game"), 0, &["packed 2 files"]);
    }
    let program_len = fs::metadata(env!("CARGO_BIN_EXE_undangle")).unwrap().len() as usize;
    let added =
        String::from_utf8_lossy(&fs::read(path("out/game")).unwrap()[program_len..]).into_owned();
    assert!(added.contains(COUNTER) && added.contains("<art/saves/hero.txt>"));

    assert_says(&pack("main.lua"), 1, &["main.lua exists"]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("nowhere", path(".#main.lua")).unwrap();
        assert_says(&pack("out/game"), 0, &["packed 2 files"]);
        std::os::unix::fs::symlink(env!("CARGO_MANIFEST_DIR"), path("link")).unwrap();
        assert_says(&pack("out/other"), 1, &["link leads out of the game folder"]);
    }
    fs::write(path("main.lua"), "oops(").unwrap();
    assert_says(&pack("out/other"), 1, &["main.lua:1:"]);
    assert_eq!(names_in(&path("out")), ["game"]);
}
