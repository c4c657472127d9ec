//! The command, as a user calls it.

mod budget;
mod inspect;
mod inspector;
mod manual;
mod maps;
mod new;
mod online;
mod play;
mod run;
mod saves;
mod summary;
mod types;
mod verify;
mod watch;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

fn command(path: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_undangle"));
    command.arg("run").arg(path).args(arguments);
    command
}

fn game(source: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.lua"), source).unwrap();
    folder
}

fn run(source: &str, arguments: &[&str]) -> Run {
    command(game(source).path(), arguments).output().unwrap().into()
}

#[track_caller]
fn assert_says(run: &Run, code: i32, pieces: &[&str]) {
    assert_eq!(run.code, Some(code), "{}", run.stderr);
    for piece in pieces {
        assert!(run.stderr.contains(piece), "{:?} lacks {piece:?}", run.stderr);
    }
}

fn inspect(file: &Path, arguments: &[&str]) -> Run {
    undangle("inspect", file, arguments)
}

fn undangle(subcommand: &str, path: &Path, arguments: &[&str]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_undangle"));
    command.arg(subcommand).arg(path).args(arguments).output().unwrap().into()
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
