use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Run, assert_says, command, game, run};

#[test]
fn scripts_own_stdout_and_the_summary_goes_to_stderr() {
    let source = "print(#arg, arg[1], arg[2]) world:spawn {}
                  world:system('clock', function(dt) print(world.tick, dt) end)";
    let run = run(source, &["--ticks", "2", "--dt", "1/4", "--", "--é", "b"]);
    assert_eq!(run.stdout, "2\t--é\tb\n1\t0.25\n2\t0.25\n");
    assert_says(
        &run,
        0,
        &["2 ticks (0.50 s of game time)", "1 entity alive", "clock", "ms a tick"],
    );
}

#[test]
fn it_stops_when_nothing_is_left_or_at_quit() {
    assert_says(&run("", &[]), 0, &["0 ticks"]);
    assert_says(
        &run("world:system('once', function() world:remove_system('once') end)", &[]),
        0,
        &["1 tick "],
    );
    assert_says(
        &run("world:system('s', function() if world.tick == 3 then world:quit(7) end end)", &[]),
        7,
        &["3 ticks"],
    );
    assert_says(
        &run("world:system('s', function() end) world:step(5)", &["--ticks", "2"]),
        0,
        &["7 ticks"],
    );
}

#[test]
fn a_failing_system_is_reported_once_and_the_game_goes_on() {
    let source = "world:system('bad', function() error('tick ' .. world.tick) end)
                  world:system('good', function() print(world.tick) end)";
    let lenient = run(source, &["--ticks", "3"]);
    assert_says(&lenient, 1, &["system \"bad\" failed: main.lua:1: tick 1", "failed 3 times"]);
    assert_eq!((&*lenient.stdout, lenient.stderr.matches("traceback").count()), ("1\n2\n3\n", 1));

    let strict = run(source, &["--strict"]);
    assert_says(&strict, 1, &["failed 1 time,"]);
    assert_eq!((&*strict.stdout, strict.stderr.matches("traceback").count()), ("", 1));
}

#[test]
fn an_error_at_the_top_level_ends_the_run() {
    let failed = run("world:system('s', print)\nworld:spawn { Helth = {} }", &[]);
    assert_says(&failed, 1, &["main.lua:2: unknown component \"Helth\"", "traceback"]);
    assert_eq!(failed.stdout, "");
    assert_says(&run("while true do end", &["--budget", "0.05"]), 1, &["main.lua:1:", "budget"]);
    assert_says(&run("return ('x'):rep(1 << 24)", &["--memory", "8"]), 1, &["8 MiB"]);
    let missing = command(Path::new("no/such.lua"), &[]).output().unwrap().into();
    assert_says(&missing, 1, &["cannot read no/such.lua"]);
}

#[test]
fn bad_usage_exits_with_2() {
    for arguments in
        [["--dt", "0"], ["--dt", "nan"], ["--budget", "-1"], ["--ticks", "x"], ["--what", "1"]]
    {
        assert_says(&run("", &arguments), 2, &[arguments[0]]);
    }
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn a_signal_or_a_closed_pipe_ends_an_endless_game_with_its_summary() {
    let folder = game("world:system('talk', function() print(world.tick) end)");
    for signal in [Some("INT"), Some("TERM"), None] {
        let mut command = command(folder.path(), &[]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "1");
        if let Some(signal) = signal {
            let kill = format!("kill -{signal} {}", child.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
            lines.for_each(drop);
        } else {
            drop(lines);
        }
        assert_says(&child.wait_with_output().unwrap().into(), 0, &["entities alive"]);
    }
}

#[test]
fn randomseed_makes_each_run_another_game_unless_a_seed_is_asked_for() {
    let folder = game("math.randomseed() print(math.random(0))");
    let is_repeated = |arguments: &[&str]| {
        let roll = || Run::from(command(folder.path(), arguments).output().unwrap()).stdout;
        roll() == roll()
    };
    assert!(!is_repeated(&[]));
    assert!(is_repeated(&["--seed", "0"]) && is_repeated(&["--deterministic"]));
}

#[test]
fn the_arena_plays_to_its_end_the_same_way_for_one_seed() {
    let arena = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/arena");
    let play = |seed, size| {
        Run::from(command(&arena, &["--strict", "--seed", seed, "--", size]).output().unwrap())
    };
    let first = play("1", "200");
    assert_says(&first, 0, &[]);
    assert!(first.stdout.contains(" wins after "), "{}", first.stdout);
    assert_eq!(play("1", "200").stdout, first.stdout);
    assert_ne!(play("2", "200").stdout, first.stdout);
    assert_says(&play("1", "1"), 0, &[]);
    assert_says(&play("1", "many"), 1, &["whole number", "many"]);
}
