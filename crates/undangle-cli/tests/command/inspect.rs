//! `undangle inspect` on a save whose state is in closures and coroutines.

use std::fs;

use serde_json::{Value, json};

use crate::{assert_says, command, game, inspect};

const UNITS: &str = "local queue = {}
return { add = function(unit) queue[#queue + 1] = { target = unit } end }";

const MAIN: &str = "local units = require 'units'
local function chase(prey)
  world:wait(100)
end
local function count()
  pcall(coroutine.yield)
end
world:on('new_game', function()
  local orc, guard = world:spawn {}, world:spawn { name = 'guard', uid = 'guard' }
  units.add(guard)
  units.add(orc)
  guard:task(function(_, order) chase(table.remove(order)) end, { orc })
  storage.counter = coroutine.create(count)
  coroutine.resume(storage.counter)
  local victim = orc
  world:every(5, function() print(victim) end)
  orc:despawn()
end)";

/// Plays that game for a tick, and returns what `inspect` prints of its save.
fn inspected(arguments: &[&str]) -> String {
    let folder = game(MAIN);
    fs::write(folder.path().join("units.lua"), UNITS).unwrap();
    let file = folder.path().join("slot");
    let played = command(folder.path(), &["--ticks", "1", "--save"]).arg(&file).output();
    assert_says(&played.unwrap().into(), 0, &[]);
    let run = inspect(&file, arguments);
    assert_says(&run, 0, &[]);
    run.stdout
}

#[test]
fn it_says_where_each_task_and_coroutine_waits() {
    let guard = undangle::Uid::named("guard");
    let lines = [
        "the world: storage.counter waits at main.lua:6, in main.lua:count".to_owned(),
        format!(
            "entity \"guard\" ({guard}): (task from main.lua:12) waits at main.lua:3, in main.lua:chase"
        ),
    ];
    let text = inspected(&[]);
    let ending = format!("2 tasks or coroutines wait\n  {}\n", lines.join("\n  "));
    assert!(text.ends_with(&ending), "{text}");

    let figures: Value = serde_json::from_str(&inspected(&["--json"])).unwrap();
    let expected = json!([
        {
            "holder": null, "path": "storage.counter",
            "function": "main.lua:count", "site": "main.lua:6", "message": lines[0],
        },
        {
            "holder": guard, "path": "(task from main.lua:12)",
            "function": "main.lua:chase", "site": "main.lua:3", "message": lines[1],
        },
    ]);
    assert_eq!(figures["waiting"], expected);
}

#[test]
fn it_names_the_variables_that_hold_broken_references() {
    let figures: Value = serde_json::from_str(&inspected(&["--json"])).unwrap();
    let broken = figures["broken_references"].as_array().unwrap();
    let paths: Vec<_> = broken.iter().map(|it| it["path"].as_str().unwrap()).collect();
    let expected =
        ["main.lua: local prey", "units.lua: local queue[2].target", "main.lua: local victim"];
    assert_eq!(paths, expected);
}

#[test]
fn a_dump_has_the_variables_of_closures_and_coroutines() {
    let dump = serde_json::from_str::<Value>(&inspected(&["--dump"])).unwrap().to_string();
    for piece in [r#""prey":{"$entity":"dead 1"}"#, r#""victim":{"value":{"$entity":"dead 1"}}"#] {
        assert!(dump.contains(piece), "{dump} lacks {piece}");
    }
}
