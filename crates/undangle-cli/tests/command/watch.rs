use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::{assert_says, command, game, run};

/// Each step waits for the game's own output. `--ticks` ends a game that never gives it.
#[test]
fn a_saved_script_is_reloaded_however_the_editor_saves() {
    let folder = game(
        "local rules = require 'rules.text'
         world:on('new_game', function() storage.started = world:spawn {} print(rules) end)
         world:on('reloaded', function() print(rules, storage.started.valid, world:count()) end)
         world:system('s', function() if rules == 'last' then world:quit() end end)",
    );
    let (rules, temporary) =
        (folder.path().join("rules/text.lua"), folder.path().join("rules/.text.tmp"));
    fs::create_dir(folder.path().join("rules")).unwrap();
    fs::write(&rules, "return 'first'").unwrap();

    let mut command = command(folder.path(), &["--watch", "--ticks", "3600"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut errors = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "first");

    fs::write(&rules, "return 'in place'").unwrap();
    assert!(lines.any(|line| line == "in place\ttrue\t1"));
    fs::write(&rules, "return = ").unwrap();
    assert!(
        errors.any(|line| line.contains("cannot reload") && line.contains("rules/text.lua:1:"))
    );
    for text in ["renamed", "last"] {
        fs::write(&temporary, format!("return '{text}'")).unwrap();
        fs::rename(&temporary, &rules).unwrap();
        assert!(lines.any(|line| line == format!("{text}\ttrue\t1")));
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_watched_or_inspected_game_goes_on_with_nothing_to_do() {
    for option in ["--watch", "--inspect"] {
        assert_says(&run("", &["--ticks", "3", option]), 0, &["3 ticks"]);
    }
}

#[test]
fn a_saved_map_updates_the_running_game() {
    let folder = game(
        "local map = world:open_map('pond.tmx')
         world:on('new_game', function()
           map:load('pond')
           storage.frog = world:query('Placed'):first()
           print(storage.frog.Placed.x)
         end)
         world:on_any('object_edited', function(e) print(e == storage.frog, e.Placed.x) world:quit() end)",
    );
    let save_with_frog_at = |x: u32| {
        let map = format!(
            r#"<map orientation="orthogonal" width="9" height="1" tilewidth="8" tileheight="8">
               <objectgroup><object id="1" x="{x}"/></objectgroup></map>"#
        );
        fs::write(folder.path().join("pond.tmx"), map).unwrap();
    };
    save_with_frog_at(8);

    let mut command = command(folder.path(), &["--watch", "--ticks", "3600"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "8.0");
    save_with_frog_at(40);
    assert_eq!(lines.next().unwrap(), "true\t40.0");
    assert!(child.wait().unwrap().success());
}
