//! The tutorial's code is this crate's, and its transcript is what this crate prints.

use std::fs;
use std::process::Command;

const PAGE: &str = include_str!("../../../docs/guide/tutorial.md");
const SCRIPT: &str = include_str!("../game/main.lua");

/// The lines of the page's code blocks in one language, with an empty one between blocks.
fn blocks(language: &str) -> Vec<&'static str> {
    let fenced = PAGE.split("```").skip(1).step_by(2).map(|block| Vec::from_iter(block.lines()));
    let wanted = fenced.filter(|lines| lines[0] == language).map(|lines| lines[1..].to_vec());
    wanted.collect::<Vec<_>>().join(&"")
}

#[test]
fn the_page_shows_all_of_the_code() {
    assert_eq!(blocks("rust"), Vec::from_iter(include_str!("../src/main.rs").lines()));
    assert_eq!(blocks("lua"), Vec::from_iter(SCRIPT.lines()));
}

#[test]
fn the_game_plays_as_the_page_says() {
    let (typed, printed): (Vec<&str>, Vec<&str>) =
        blocks("text").into_iter().partition(|line| line.starts_with("> "));
    let folder = tempfile::tempdir().unwrap();
    let keys = folder.path().join("keys");
    fs::write(&keys, typed.join("\n").replace("> ", "")).unwrap();
    fs::create_dir(folder.path().join("game")).unwrap();
    fs::write(folder.path().join("game/main.lua"), SCRIPT).unwrap();

    let mut game = Command::new(env!("CARGO_BIN_EXE_cellar"));
    let output = game.current_dir(&folder).stdin(fs::File::open(keys).unwrap()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(Vec::from_iter(String::from_utf8_lossy(&output.stdout).lines()), printed);
}
