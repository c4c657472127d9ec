//! What third-party libraries need of the standard library: `package`, `debug`, `io` and `os`.

use std::sync::{Arc, Mutex};
use std::{fs, io};

use undangle::Save;

use crate::{Game, assert_fails};

type Files = &'static [(&'static str, &'static str)];

const DATA: (&str, &str) = ("data/list.txt", "one\ntwo\n\n12 -0x1F 2.5e1 end");

/// Loads a game from memory. The first file is its main script.
fn load_into(mut game: Game, files: Files) -> Game {
    let loader = move |path: &str| match files.iter().find(|(name, _)| *name == path) {
        Some((_, text)) => Ok(text.as_bytes().to_vec()),
        None => Err(io::ErrorKind::NotFound.into()),
    };
    game.scripts.load_with(&mut game.world, files[0].0, loader).unwrap();
    game
}

fn load(files: Files) -> Game {
    load_into(Game::new(), files)
}

fn with_system_access() -> Game {
    Game::with(|options| options.system_access = true)
}

fn step(game: &mut Game) {
    game.world.step(1.0).unwrap();
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
}

/// Returns a save that has nothing but its bytes, as one from a file has.
fn save(game: &mut Game) -> Save {
    Save::from_bytes(game.world.save().unwrap().bytes()).unwrap()
}

/// Plays a game straight through, and again in a new world for each tick. Both must leave
/// `expected` in the global `log`.
#[track_caller]
fn assert_twins_log(files: Files, ticks: usize, expected: &str) {
    let (mut unbroken, mut twin) = (load(files), load(files));
    for _ in 0..ticks {
        step(&mut unbroken);
        step(&mut twin);
        let save = save(&mut twin);
        twin = load(files);
        twin.world.restore(&save).unwrap();
    }
    for game in [unbroken, twin] {
        assert_eq!(game.scripts.global::<String>(&game.world, "log").unwrap(), expected);
    }
}

#[test]
fn package_says_where_modules_come_from() {
    let main = r#"
        package.path = "./lib/?.lua;" .. package.path
        same(require "kit.list", "lib/kit/list.lua")
        package.preload.made = function(name, origin) return name .. origin end
        same(require "made", "made:preload:")
        package.loaded.given = 5
        same(require "given", 5)
        for _, name in ipairs { "debug", "io", "os", "package", "string" } do same(require(name), _G[name]) end

        same(package.searchpath("kit.list", package.path), "./lib/kit/list.lua")
        same(package.searchpath("data-list", "?.txt", "-", "/"), "data/list.txt")
        same(select(2, package.searchpath("a.b", "?.lua;?.txt")), "no file 'a/b.lua'\n\tno file 'a/b.txt'")
        raises(function() package.searchpath("a") end, "a search path must be a string")
    "#;
    load(&[("main.lua", ""), ("lib/kit/list.lua", "return (select(2, ...))"), DATA]).run(main);
}

#[test]
fn getinfo_counts_levels_as_lua_does() {
    Game::new().run(
        r#"local function probe(level) return debug.getinfo(level) end
        local function outer(level, _) local info = probe(level) return info end
        same(probe(0).what, "C")
        same(probe(1).name, "probe")
        same(outer(2).name, "outer")
        same(outer(2).nparams, 2)
        same(outer(3).currentline, 7)
        same(outer(3).what, "main")
        same(outer(3).source, "@test.lua")
        same(probe(100), nil)
        same(select(2, pcall(debug.getinfo, 2, "l")).currentline, 11)

        local thread = coroutine.create(function() coroutine.yield() end)
        coroutine.resume(thread)
        same(debug.getinfo(thread, 1, "l").currentline, 13)
        same(debug.getinfo(coroutine.running(), 1, "l").currentline, 16)
        same(debug.getinfo(outer, "S").linedefined, 2)
        same(debug.getinfo(outer, "L").activelines[2], true)
        raises(function() debug.getinfo(1, "X") end, "bad argument #2 to 'getinfo'")
        raises(function() debug.getinfo {} end, "bad argument #1 to 'getinfo'")
        "#,
    );
}

#[test]
fn require_is_one_level_at_the_top_level_and_in_play() {
    const CALLER: &str =
        "local info = debug.getinfo(3, 'Sl') return info.short_src .. ':' .. info.currentline";
    const MAIN: &str = "log = require 'early'
        world:after(0, function() log = log .. ' ' .. require 'late' end)";
    let files = &[("main.lua", MAIN), ("early.lua", CALLER), ("late.lua", CALLER)];
    assert_twins_log(files, 2, "main.lua:1 main.lua:2");
}

#[test]
fn debug_gives_nothing_that_a_script_lacks() {
    Game::new().run(
        r#"
        for level = 0, 1 do
          same(debug.getinfo(level).func, nil)
          same(debug.getinfo(level, "fSf").func, nil)
          same(debug.getinfo(tostring(level), "f").func, nil)
          same(debug.getinfo(coroutine.running(), level, "f").func, nil)
        end
        raises(function() debug.getinfo(1, "f>f") end, "invalid option")
        same(debug.getinfo(print).func, print)
        raises(function() debug.getupvalue(require, 1) end, "cannot read a function's upvalues")
        same(select(2, debug.getupvalue(debug.getinfo(1, "f").func, 1)), _G)
        same(debug.getupvalue(nil, 2), nil)

        local locked = debug.setmetatable({}, { __metatable = "locked" })
        same(debug.getmetatable(locked), "locked")
        same(debug.getmetatable(world), getmetatable(world))
        raises(function() debug.setmetatable(locked, nil) end, "protected")
        raises(function() debug.setmetatable({}, { __gc = print }) end, "__gc")
        raises(function() debug.setmetatable(world, {}) end, "only of a table")
        raises(function() debug.setmetatable("", {}) end, "only of a table")
        debug.setmetatable("", nil)
        same(("a"):upper(), "A")

        debug.sethook(debug.gethook())
        raises(function() debug.sethook(print, "l") end, "cannot set a hook")
        raises(function() debug.sethook(coroutine.running(), print, "l") end, "cannot set a hook")
        same(os.getenv("PATH"), nil)
        "#,
    );
}

#[test]
fn files_are_read_as_with_the_real_io() {
    const READ: &str = r#"
        local seen = {}
        local function see(...)
          for i = 1, select('#', ...) do seen[#seen + 1] = tostring((select(i, ...))) end
          seen[#seen + 1] = "|"
        end
        local file = assert(io.open(path, "rb"))
        see(io.type(file), io.type(io.stdout), io.type {})
        see(file:read())
        see(file:read("L", "*l", "n", "n", "n", "n", "a"))
        see(file:read(0, 2, 100, 0))
        see(file:read("a", "l"))
        see(file:seek("set", 4), file:read(1), file:seek(), file:seek("end", -3), file:read "a")
        see(file:seek("end", 5), file:read "a", file:read(1), file:read "l", file:read "n", file:seek())
        see((file:seek("set", -1)), (file:write "x"))
        see(file:seek "set", file:lines(1, "l")())
        see(file:close(), io.type(file), (pcall(file.read, file)))
        for line in io.lines(path) do see(line) end
        local step, _, _, opened = io.lines(path, "L")
        for line in step do see(line) end
        see(io.type(opened))
        io.input(path)
        see(io.read(), io.lines()(), io.input():close())
        see(select(3, io.open(path .. ".gone")))
        log = table.concat(seen, " ")
    "#;
    let log_of = |mut game: Game, path: &str| {
        game.run(&format!("local path = [[{path}]] {READ}"));
        game.scripts.global::<String>(&game.world, "log").unwrap()
    };
    let folder = tempfile::tempdir().unwrap();
    let real = folder.path().join("list.txt");
    fs::write(&real, DATA.1).unwrap();
    assert_eq!(
        log_of(load(&[("main.lua", ""), DATA]), "./data/list.txt"),
        log_of(with_system_access(), real.to_str().unwrap())
    );
}

#[test]
fn a_text_reads_the_same_wherever_it_was_saved() {
    load(&[("main.lua", ""), ("units.csv", "\u{feff}name\r\nrat\rbat\n")]).run(
        r#"same(io.open("units.csv"):read "a", "name\nrat\nbat\n")
           same(io.lines("units.csv")(), "name")
           same(io.open("units.csv", "rb"):read "a", "\u{feff}name\r\nrat\rbat\n")"#,
    );
}

#[test]
fn a_wrong_use_of_a_file_blames_its_line() {
    load(&[("main.lua", ""), DATA]).run(
        r#"
        local file = io.open "data/list.txt"
        raises(function() io.open() end, "a file's path must be a string")
        raises(function() io.open("data/list.txt", "x") end, "invalid mode x")
        raises(function() io.lines "gone.txt" end, "gone.txt: No such file")
        raises(function() for _ in file:lines "x" do end end, "a format must be")
        raises(function() file:read(-1) end, "a format must be")
        raises(function() file.read() end, "call it with ':'")
        raises(function() file:seek "start" end, "not from start")
        raises(function() file:seek("set", 0.5) end, "whole number")
        raises(function() io.write("a", nil) end, "not a nil")
        raises(function() io.input {} end, "must be a file or a path")
        raises(function() io.stdout.write = print end, "attempt to index")
        do local _ <close> = file end
        raises(function() file:read() end, "closed file")
        "#,
    );
}

#[test]
fn io_neither_writes_files_nor_leaves_the_game_folder() {
    let folder = tempfile::tempdir().unwrap();
    let (root, outside) = (folder.path().join("game"), folder.path().join("outside.txt"));
    fs::create_dir(&root).unwrap();
    fs::write(&outside, "outside").unwrap();
    fs::write(root.join("main.lua"), "").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, root.join("link.txt")).unwrap();

    let mut game = Game::new();
    game.scripts.load(&mut game.world, &root).unwrap();
    game.run(&format!("absolute = [[{}]]", outside.display()));
    game.run(
        r#"
        for _, path in ipairs { "../outside.txt", "./../outside.txt", absolute } do
          assert(select(2, io.open(path)):find "leads out of the game folder")
          raises(function() io.lines(path) end, "leads out of the game folder")
          raises(function() world:read_file(path) end, "leads out of the game folder")
          same(package.searchpath("", path), nil)
        end
        same(io.open "link.txt", nil)
        for _, mode in ipairs { "w", "wb", "a", "r+", "a+" } do
          assert(select(2, io.open("new.txt", mode)):find "cannot write files")
        end
        raises(function() io.output "new.txt" end, "cannot write files")
        same(io.read(), nil)
        "#,
    );
    assert!(!root.join("new.txt").exists());
}

#[test]
fn output_goes_to_the_hosts_handlers() {
    let mut game = Game::new();
    let (printed, warned) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(Vec::new())));
    let (print_sink, warning_sink) = (printed.clone(), warned.clone());
    game.scripts.set_print_handler(move |text| print_sink.lock().unwrap().extend_from_slice(text));
    game.world.set_warning_handler(move |text| warning_sink.lock().unwrap().push(text.to_owned()));
    game.run(
        r#"io.write("a", 1, " "):write(2.5):flush() print "b"
        io.stderr:write("@low ", "fuel\n"):write "\n"
        io.output(io.stderr) io.write "empty""#,
    );
    assert_eq!(*printed.lock().unwrap(), b"a1 2.5b\n");
    assert_eq!(*warned.lock().unwrap(), ["test.lua:2: @low fuel", "test.lua:3: empty"]);
}

#[test]
fn open_files_and_their_loops_survive_a_save() {
    const MAIN: &str = r#"
        log = ""
        local early = io.lines("data/list.txt", 1)
        world:task(function()
          world:wait(1)
          local out, file = io.stdout, io.open "data/list.txt"
          io.input "data/list.txt"
          for line in io.lines "data/list.txt" do
            world:wait(1)
            log = log .. ("%s%s%s%d "):format(early(), file:read(1), io.read(1), #line)
            same(out:write "", io.stdout)
          end
        end)
    "#;
    assert_twins_log(&[("main.lua", MAIN), DATA], 8, "ooo3 nnn3 eee0 \n\n\n18 ");
}

#[test]
fn a_library_that_keeps_standard_functions_can_be_required_in_play() {
    const LIBRARY: &str = r#"
        local getinfo, getenv, stdout, open = require("debug").getinfo, os.getenv, io.stdout, io.open
        local count, read = 0, stdout.read
        return function()
          count = count + 1
          return count .. getinfo(1, "S").short_src .. (getenv "HOME" or "") .. read(open "data/list.txt", 1)
        end
    "#;
    const MAIN: &str = r#"
        log = ""
        world:system("use", function() log = log .. require "kit" () .. " " end)
    "#;
    let files = &[("main.lua", MAIN), ("kit.lua", LIBRARY), DATA];
    assert_twins_log(files, 3, "1kit.luao 2kit.luao 3kit.luao ");
}

#[test]
fn a_save_moves_between_hosts_with_and_without_system_access() {
    const FILES: Files = &[("main.lua", "storage.gold = 1")];
    let (mut plain, mut trusted) = (load(FILES), load_into(with_system_access(), FILES));
    trusted.world.restore(&save(&mut plain)).unwrap();
    plain.world.restore(&save(&mut trusted)).unwrap();
    trusted.run("assert(io.popen and os.execute)");
    plain.run("assert(io.open and not io.popen and not os.execute)");
}

#[test]
fn with_system_access_a_save_names_nothing_that_leads_to_it() {
    for value in ["io.open", "io.stdout", "os.getenv", "debug", "debug.getupvalue"] {
        let mut game = load_into(with_system_access(), &[("main.lua", "")]);
        step(&mut game);
        game.run(&format!("storage.kept = {value}"));
        assert_fails(game.world.save(), &["kept"]);
    }
}
