//! A watcher by itself. The tests of `undangle run --watch` save scripts under one.

#![cfg(feature = "watch")]

use std::time::Duration;
use std::{fs, thread};

use undangle::ErrorKind;
use undangle_lua::Watcher;

#[test]
fn a_game_that_is_not_there_cannot_be_watched() {
    let folder = tempfile::tempdir().unwrap();
    let error = Watcher::new(folder.path().join("gmae")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(error.to_string().contains("gmae"), "{error}");
    assert!(!Watcher::new(&folder).unwrap().take_change());
}

#[test]
fn a_folder_of_scripts_or_of_assets_that_is_moved_in_is_a_change() {
    for file in ["units/orc.lua", "units/orc.png"] {
        let root = tempfile::tempdir().unwrap();
        let (game, draft) = (root.path().join("game"), root.path().join("draft"));
        fs::create_dir(&game).and_then(|()| fs::create_dir_all(draft.join("units"))).unwrap();
        fs::write(draft.join(file), "").unwrap();

        let mut watcher = Watcher::with_assets(&game, |path| path.ends_with("orc.png")).unwrap();
        fs::rename(draft, game.join("rules")).unwrap();
        // The count only ends a test that has failed.
        assert!((0..6000).any(|_| {
            thread::sleep(Duration::from_millis(10));
            watcher.take_change()
        }));
    }
}
