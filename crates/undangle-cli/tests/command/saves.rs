use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::{Run, assert_says, command, game, inspect};

const HUNT: &str = r#"
world:component("Target", { who = world.none })
world:on("new_game", function()
  print("new game")
  local prey = world:spawn {}
  local hunter = world:spawn { uid = "hunter", name = "Åsa", Target = { who = prey } }
  world:spawn { Target = { who = hunter } }
  storage.route, storage.gold = { hunter, world:refer("camp") }, 0
  hunter:after(9, print)
  prey:despawn()
end)
world:on("restored", function() print("restored", world.tick) end)
world:system("earn", function() storage.gold = storage.gold + 1 end)
"#;

/// Runs the game in `folder`, from inside it.
fn play(folder: &Path, arguments: &[&str]) -> Run {
    command(Path::new("."), arguments).current_dir(folder).output().unwrap().into()
}

#[test]
fn the_arena_resumed_in_a_new_process_ends_as_an_unbroken_run_does() {
    let arena = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/arena");
    let folder = tempfile::tempdir().unwrap();
    let play = |arguments: &[&str]| {
        let mut command = command(&arena, arguments);
        let run = Run::from(
            command.args(["--strict", "--", "150"]).current_dir(&folder).output().unwrap(),
        );
        assert!(run.code == Some(0) && !run.stderr.contains("warning"), "{}", run.stderr);
        run.stdout
    };
    let unbroken = play(&["--seed", "5", "--save", "unbroken"]);
    let parts = [
        play(&["--seed", "5", "--ticks", "70", "--save", "part"]),
        play(&["--load", "part", "--ticks", "45", "--save", "part"]),
        play(&["--load", "part", "--save", "part"]),
    ];
    assert!(parts[2].contains(" wins after "));
    assert_eq!(parts.concat(), unbroken);
    let dump = |name| inspect(&folder.path().join(name), &["--dump"]).stdout;
    assert!(dump("part") == dump("unbroken") && dump("part").contains("Soldier"));
}

#[test]
fn load_takes_the_place_of_a_new_game() {
    let folder = game(HUNT);
    let first = play(folder.path(), &["--ticks", "3", "--save", "s"]);
    assert_says(&first, 0, &["3 ticks"]);
    let second = play(folder.path(), &["--ticks", "2", "--load", "s"]);
    assert_eq!((&*first.stdout, &*second.stdout), ("new game\n", "restored\t3\n"));
    assert_says(&second, 0, &["2 ticks"]);
}

#[test]
fn a_run_that_fails_writes_no_save_over_an_earlier_one() {
    let folder = game(&format!("{HUNT} world:system('bad', function() assert(not arg[1]) end)"));
    play(folder.path(), &["--ticks", "3", "--save", "s"]);
    let earlier = fs::read(folder.path().join("s")).unwrap();
    assert_says(
        &play(folder.path(), &["--load", "main.lua", "--save", "s"]),
        1,
        &["cannot read main.lua", "not a save"],
    );
    assert_says(
        &play(folder.path(), &["--strict", "--save", "s", "--", "fail"]),
        1,
        &["assertion"],
    );
    assert_says(&play(folder.path(), &["--save", "no/s"]), 1, &["no/s", "folder"]);
    assert_eq!(fs::read(folder.path().join("s")).unwrap(), earlier);
}

#[test]
fn save_overwrites_only_a_save_or_an_empty_file() {
    let folder = game(HUNT);
    let slip = play(folder.path(), &["--ticks", "1", "--save", "main.lua"]);
    assert_says(&slip, 1, &["cannot write main.lua", "cannot be read as a save"]);
    assert_eq!(slip.stdout, "");
    assert_eq!(fs::read_to_string(folder.path().join("main.lua")).unwrap(), HUNT);

    let file = folder.path().join("s");
    fs::write(&file, "").unwrap();
    for ticks in ["1", "2"] {
        assert_says(&play(folder.path(), &["--ticks", ticks, "--save", "s"]), 0, &[]);
        assert!(inspect(&file, &[]).stdout.contains(&format!("from tick {ticks}")));
    }
}

/// A limit on the size of files fails a write halfway, as a full disk does; or, if its signal is not
/// ignored, kills the process there.
#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn a_full_disk_or_a_kill_in_mid_write_leaves_the_earlier_save_whole() {
    let folder = game(
        "storage.text = ('x'):rep(arg[1]) world:save('slot') print(table.unpack((world:saves())))",
    );
    assert_says(&play(folder.path(), &["--", "10"]), 0, &[]);
    let slot = folder.path().join("saves/slot");
    let earlier = fs::read(&slot).unwrap();
    for (trap, code) in [("trap '' XFSZ", Some(1)), ("ulimit -c 0", None)] {
        let script = format!(r#"{trap}; ulimit -f 8; exec "$0" run . -- 100000"#);
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_undangle")]).current_dir(&folder);
        let run = Run::from(shell.output().unwrap());
        assert!(
            run.code == code && (code.is_none() || run.stderr.contains("cannot write")),
            "{}",
            run.stderr
        );
        assert_eq!(fs::read(&slot).unwrap(), earlier);
    }
    assert_eq!(play(folder.path(), &["--", "10"]).stdout, "slot\n");
}

#[test]
fn scripts_save_into_the_folder_that_is_given() {
    let folder = game("world:save('slot')");
    let run = play(folder.path(), &["--saves", "other/place"]);
    assert_says(&run, 0, &[]);
    assert!(
        folder.path().join("other/place/slot").is_file() && !folder.path().join("saves").exists()
    );
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn a_link_cannot_lead_a_script_s_saves_out_of_the_game_folder() {
    let (folder, outside) = (game("world:save('slot')"), tempfile::tempdir().unwrap());
    let link =
        Command::new("ln").arg("-s").arg(outside.path()).arg(folder.path().join("saves")).status();
    assert!(link.unwrap().success());
    assert_says(&play(folder.path(), &[]), 1, &["no folder for saves"]);
    assert_eq!(fs::read_dir(outside).unwrap().count(), 0);
}

#[test]
fn inspect_counts_and_names_each_broken_reference_with_its_holder() {
    let folder = game(HUNT);
    let [one, two] = ["1", "2"].map(|ticks| {
        play(folder.path(), &["--seed", "1", "--ticks", ticks, "--save", ticks]);
        folder.path().join(ticks)
    });
    let text = inspect(&one, &[]).stdout;
    for piece in [
        "2  Target",
        "4 references, 2 broken",
        "\"Åsa\"",
        "Target.who leads to a dead entity",
        "the world: storage.route[2]",
    ] {
        assert!(text.contains(piece), "{text:?} lacks {piece:?}");
    }
    let mut figures: Value = serde_json::from_str(&inspect(&one, &["--json"]).stdout).unwrap();
    for broken in figures["broken_references"].as_array_mut().unwrap() {
        assert!(text.contains(broken["message"].take().as_str().unwrap()));
    }
    let hunter = undangle::Uid::named("hunter");
    let expected = json!({
        "kind": "save", "version": 0, "tick": 1, "time": 1.0 / 60.0,
        "entities": 2, "components": { "Target": 2 }, "references": 4, "broken": 2,
        "broken_references": [
            { "holder": hunter, "path": "Target.who", "message": null },
            { "holder": null, "path": "storage.route[2]", "message": null },
        ],
        "waiting": [],
    });
    assert_eq!(figures, expected);
    assert_says(&inspect(&one, &["--json", "--dump"]), 2, &["cannot be used with"]);

    let dumps = [&one, &two].map(|file| inspect(file, &["--dump"]).stdout);
    let changed = dumps[0].lines().zip(dumps[1].lines()).filter(|(a, b)| a != b);
    let keys: Vec<&str> = changed.filter_map(|(line, _)| line.split('"').nth(1)).collect();
    assert_eq!(keys, ["tick", "time", "time", "tick", "time", "gold"]);

    assert_says(&inspect(&folder.path().join("main.lua"), &[]), 1, &["main.lua", "not a save"]);
}

#[test]
fn a_top_level_that_restores_takes_the_place_of_a_new_game() {
    let folder = game(
        r#"local ticks = 0
           world:on("new_game", function() print("new game") end)
           world:system("count", function()
             ticks = ticks + 1
             print(ticks)
             world:save("auto")
           end)
           if #world:saves() > 0 then world:restore("auto") end"#,
    );
    assert_eq!(play(folder.path(), &["--ticks", "1"]).stdout, "new game\n1\n");
    assert_eq!(play(folder.path(), &["--ticks", "1"]).stdout, "2\n");
}
