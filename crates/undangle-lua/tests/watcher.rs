//! Starting a watcher. The tests of `undangle run --watch` save scripts under one.

#![cfg(feature = "watch")]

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
