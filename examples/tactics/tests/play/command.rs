//! The program itself.

use std::fs;
use std::process::Command;

/// Its exit code, and what it printed on stdout and stderr.
fn run(arguments: &[&str]) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tactics"));
    let output = command.args(arguments).env_remove("DISPLAY").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn headless_prints_the_same_result_for_the_same_seed() {
    let (code, result, errors) = run(&["--headless", "--seed", "2"]);
    assert_eq!((code, errors.as_str()), (Some(0), ""));
    assert!(["Victory in round ", "Defeat in round "].iter().any(|it| result.starts_with(it)));
    assert_eq!(run(&["--headless", "--seed", "2"]).1, result);
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_it_points_to_headless_and_saves_nothing() {
    let saves = tempfile::tempdir().unwrap();
    let (code, _, errors) = run(&["--new", "--saves", saves.path().to_str().unwrap()]);
    assert_eq!(code, Some(1));
    assert!(errors.contains("display") && errors.contains("--headless"), "{errors}");
    assert_eq!(fs::read_dir(&saves).unwrap().count(), 0);
}

#[test]
fn a_damaged_autosave_is_named_and_kept() {
    let saves = tempfile::tempdir().unwrap();
    let autosave = saves.path().join("autosave");
    fs::write(&autosave, "not a save").unwrap();
    let (code, _, errors) = run(&["--saves", saves.path().to_str().unwrap()]);
    assert_eq!(code, Some(1));
    assert!(errors.contains("autosave") && errors.contains("--new"), "{errors}");
    assert_eq!(fs::read(autosave).unwrap(), b"not a save");
}
