//! The manual's transcripts are true. Each is a `console` block, about the Lua block before it.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Run, game};

const PAGES: [&str; 3] =
    ["../../README.md", "../../docs/guide/lua.md", "../../docs/guide/recipes.md"];

/// Runs the commands of `transcript` in a folder with that script, and returns a transcript of that.
fn perform(script: &str, transcript: &str) -> String {
    let folder = game(script);
    let mut performed = String::new();
    for arguments in transcript.lines().filter_map(|line| line.strip_prefix("$ undangle ")) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_undangle"));
        command.current_dir(&folder).args(arguments.split(' '));
        let run = Run::from(command.output().unwrap());
        assert_eq!(run.code, Some(0), "{}", run.stderr);
        performed += &format!("$ undangle {arguments}\n{}", run.stdout);
    }
    performed
}

#[test]
fn each_transcript_is_what_its_commands_print() {
    for path in PAGES {
        let page = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
        let blocks = Vec::from_iter(page.split("```").skip(1).step_by(2));
        let pairs = Vec::from_iter(blocks.windows(2).filter_map(|pair| {
            let transcript = pair[1].strip_prefix("console\n")?;
            Some((pair[0].strip_prefix("lua\n").unwrap(), transcript))
        }));
        assert!(!pairs.is_empty(), "{path} has no transcript");
        for (script, transcript) in pairs {
            assert_eq!(perform(script, transcript), transcript, "{path}");
        }
    }
}
