//! Saves that are loaded into edited scripts.

use std::io;

use undangle::{NewGame, Save, Scope};

use crate::{Game, assert_fails};

/// Loads a game. `main.lua` is the text up to a line of `---`, and `late.lua` is the rest.
fn load(text: &str) -> Game {
    let mut game = Game::new();
    load_into(&mut game, text);
    game
}

fn load_into(game: &mut Game, text: &str) {
    let text = text.to_owned();
    let loader = move |path: &str| {
        let (main, late) = text.split_once("---\n").unwrap_or((&text, ""));
        match path {
            "main.lua" => Ok(main.into()),
            "late.lua" => Ok(late.into()),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    };
    game.scripts.load_with(&mut game.world, "main.lua", loader).unwrap();
}

/// The save of a new game after one second.
fn saved(text: &str) -> Save {
    let mut game = load(text);
    game.world.emit(Scope::World, NewGame).unwrap();
    game.world.step(1.0).unwrap();
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
    game.world.save().unwrap()
}

/// Replaces each first text of a pair with the second.
fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old:?} is not there");
        text.replace(old, new)
    })
}

/// Loads a game's save into its edited text, plays for another second, and checks it. It returns
/// the warnings.
#[track_caller]
fn check(text: &str, edits: &[(&str, &str)], check: &str) -> Vec<String> {
    let mut game = load(&edited(text, edits));
    let warnings = game.world.restore(&saved(text)).unwrap().warnings().collect();
    game.world.step(1.0).unwrap();
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
    game.run(check);
    warnings
}

#[track_caller]
fn assert_refused(text: &str, edits: &[(&str, &str)], pieces: &[&str]) {
    let mut game = load(&edited(text, edits));
    let checksum = game.world.checksum().unwrap();
    assert_fails(game.world.restore(&saved(text)), pieces);
    assert_eq!(game.world.checksum().unwrap(), checksum);
}

#[test]
fn named_keys_go_one_by_one_and_storage_keeps_what_it_had() {
    let text = "Rules = { speed = 1, kills = 0, old = true, spent = 1 }
                storage.purse = { gold = 5 }
                world:on('new_game', function() Rules.kills, Rules.spent = 7, nil end)";
    let edits = [
        ("speed = 1, kills = 0, old = true", "speed = 2, kills = 1, new = true"),
        ("gold = 5", "gold = 9, gems = 1"),
    ];
    check(
        text,
        &edits,
        "assert(Rules.speed == 2 and Rules.kills == 7 and Rules.new and not Rules.old and not Rules.spent)
         assert(storage.purse.gold == 5 and storage.purse.gems == 1)",
    );
}

#[test]
fn a_list_goes_whole() {
    let text = "grid, walls = { { 0, 0 }, { 0, 0 } }, { { 1 } }
                world:on('new_game', function() grid[1][2] = 5 end)";
    check(
        text,
        &[(
            "{ { 0, 0 }, { 0, 0 } }, { { 1 } }",
            "{ { 1, 1, 1 }, { 1, 1, 1 }, { 1, 1, 1 } }, { { 2 }, { 3 } }",
        )],
        "assert(#grid == 2 and table.concat(grid[1]) == '05' and table.concat(grid[2]) == '00' and walls[2][1] == 3)",
    );
}

#[test]
fn an_item_of_an_edited_list_is_the_one_with_equal_content_or_a_copy() {
    let text = "Items = { { name = 'sword' }, { name = 'axe' }, { name = 'bow' } }
                world:on('new_game', function() held, lost = Items[1], Items[3] end)";
    check(
        text,
        &[(
            "{ name = 'sword' }, { name = 'axe' }, { name = 'bow' }",
            "{ name = 'axe' }, { name = 'sword' }, { name = 'club' }",
        )],
        "assert(held == Items[2] and held.name == 'sword' and lost.name == 'bow')",
    );
}

#[test]
fn a_renamed_alias_still_names_its_table_and_a_lost_variable_is_reported() {
    let text = "storage.bag = { coins = 0 }
                local bag, steps = storage.bag, 0
                world:system('earn', function() bag.coins, steps = bag.coins + 1, steps + 1 end)";
    let edits = [
        ("local bag, steps = storage.bag, 0", "local sack = storage.bag"),
        ("bag.coins, steps = bag.coins + 1, steps + 1", "sack.coins = sack.coins + 1"),
    ];
    let warnings = check(text, &edits, "same(storage.bag.coins, 2)");
    assert_eq!(warnings, ["no longer defined, and dropped: the variable main.lua: steps"]);
}

#[test]
fn an_edited_top_level_gets_the_saved_seed_and_clock() {
    let text = "local SCALE = 1
                math.randomseed()
                dice, began, hero = { math.random(1 << 40) }, os.clock(), world:spawn { name = 'hero' }
                world:on('new_game', function() storage.rolled, storage.began = dice[1], began end)
                function scale() return SCALE end";
    let (edits, checks) = (
        [("SCALE = 1", "SCALE = 2")],
        "assert(dice[1] == storage.rolled and began == storage.began and scale() == 2 and hero.name == 'hero')",
    );
    check(text, &edits, checks);

    let (mut game, save) = (Game::new(), saved(text));
    game.scripts.expect_save(&save).unwrap();
    load_into(&mut game, &edited(text, &edits));
    game.run("first = world:transient { dice }");
    game.world.restore(&save).unwrap();
    game.run(&format!("{checks} same(first[1], dice)"));
}

#[test]
fn a_late_module_takes_edited_constants_and_keeps_what_it_has_computed() {
    let text = "world:on('new_game', function() storage.level = 3 late = require 'late' end)
---
                local SPEED, level = 1, storage.level
                local RANGE = 2 * 2
                local boss = world:spawn { name = 'boss' }
                return { describe = function() return RANGE .. level .. boss.name .. SPEED end }";
    check(
        text,
        &[("RANGE = 2 * 2", "RANGE = 3 * 3"), ("return { describe", "return { new = 1, describe")],
        "same(late.describe(), '93boss1') assert(late.new == 1 and world:count() == 1)",
    );
}

#[test]
fn what_a_later_top_level_has_set_comes_back_though_the_loading_program_runs_none_or_another() {
    let set_up = |more: &[&str]| {
        let mut game = load("count, config = 0, { speed = 1 }");
        more.iter().for_each(|text| game.run(text));
        game
    };
    let save = set_up(&["count, config, extra = 3, { speed = 5 }, { 7 }"]).world.save().unwrap();
    for more in [&[][..], &["assert(count == 0)"]] {
        let mut game = set_up(more);
        game.world.restore(&save).unwrap();
        game.run("assert(count == 3 and config.speed == 5 and extra[1] == 7)");
    }
}

#[test]
fn a_later_top_level_is_patched_like_the_first() {
    let set_up = |text: &str, seed| {
        let mut game = Game::new();
        *game.world.rng() = undangle::Rng::new(seed);
        game.run(text);
        game
    };
    let mut old = set_up(
        "local STEP, luck = 1, math.random(1 << 40) function gone() end function step() return STEP, luck end",
        1,
    );
    old.world.step(1.0).unwrap();
    old.run("storage.luck = select(2, step())");
    let mut new = set_up(
        "local STEP, luck = 2, math.random(1 << 40) storage.new = 1 function step() return STEP, luck end",
        2,
    );
    new.world.restore(&old.world.save().unwrap()).unwrap();
    new.run("local size, luck = step() assert(size == 2 and luck == storage.luck and storage.new == 1 and not gone)");
}

#[test]
fn a_top_level_s_callbacks_keep_their_progress() {
    let text = "log = ''
                world:after(0.5, function() log = log .. 'a' end)
                world:after(1.5, function() log = log .. 'b' end)
                world:every(0.8, function() log = log .. 'c' end)";
    let edits = [
        ("'a'", "'A'"),
        ("'b'", "'B'"),
        (
            "world:every(0.8, function() log = log .. 'c' end)",
            "world:on('ping', function() log = log .. '!' end)",
        ),
    ];
    check(text, &edits, "world:emit('ping') same(log, 'acB!')");
}

const QUEST: &str = "log = ''
    local function note(text) log = log .. text end
    function start(name)
      storage.on_win = function() note(name) end
      world:task(function(_, data)
        note(data)
        world:wait(1.5)
        note('.')
      end, '<')
    end
    world:on('new_game', function() start('won') end)";

#[test]
fn a_task_goes_on_after_an_edit_of_literals_or_of_what_follows_its_wait() {
    check(QUEST, &[("1.5", "9"), ("'.'", "'!'")], "same(log, '<!')");
    check(QUEST, &[("note('.')", "if log then note('!') note('?') end")], "same(log, '<!?')");
    check(
        QUEST,
        &[("function start", "function begin"), ("start('won')", "begin('won')")],
        "same(log, '<.')",
    );
}

#[test]
fn a_task_that_cannot_go_on_is_refused_until_a_migration_says_what_to_do() {
    let edit = ("note(data)", "note(data) note(data)");
    assert_refused(QUEST, &[edit], &["main.lua:7", r#"save:restart("main.lua:start/task")"#]);

    let remedied = |remedy: &str, checks: &str| {
        let migration = format!(
            "world:migrate(1, function(save) save:{remedy}('main.lua:start/task') end) log = ''"
        );
        check(QUEST, &[edit, ("log = ''", &migration)], checks);
    };
    remedied("restart", "same(log, '<<<') world:step(60) same(log, '<<<.')");
    remedied("cancel", "world:step(600) same(log, '<')");
}

#[test]
fn a_line_added_to_or_taken_from_a_row_of_like_ones_moves_no_wait() {
    let text = "log = ''
                local function say(text) log = log .. text world:wait(0.6) end
                world:on('new_game', function()
                  world:task(function() say('a') say('b') say('c') say('d') end)
                end)";
    assert_refused(text, &[("say('a')", "")], &["save:restart"]);
    assert_refused(text, &[("say('a')", "say('z') say('a')")], &["save:restart"]);
    check(text, &[("say('c')", "say('x') say('c')")], "same(log, 'abx')");
}

#[test]
fn a_coroutine_that_is_no_task_is_not_told_to_start_over() {
    let text = "local function count() coroutine.yield(1) end
                world:on('new_game', function() storage.next = coroutine.wrap(count) storage.next() end)";
    let edit = ("coroutine.yield(1)", "print() coroutine.yield(1)");
    assert_refused(text, &[edit], &[r#"a migration with save:cancel("main.lua:count")"#]);
}

#[test]
fn a_closure_is_not_taken_for_a_like_one_beyond_its_neighbour() {
    let text = "local function later(action) storage[#storage + 1] = action end
                world:on('new_game', function()
                  later(function() log = 'heal' end)
                  later(function() log = 'hurt' end) -- last
                end)";
    let edits = [
        ("later(function() log = 'heal' end)", ""),
        ("-- last", "later(function() log = 'poison' end)"),
    ];
    assert_refused(text, &edits, &["save:rename_function"]);
    check(text, &[("heal", "cure")], "storage[1]() same(log, 'cure')");
}

#[test]
fn callbacks_that_share_a_function_keep_each_its_own_progress() {
    let forms = [
        "local function add(kind, left)
           world:every(1, function() left = left - 1 seen[kind] = left end)
         end",
        "local function count(_, it) it.left = it.left - 1 seen[it.kind] = it.left end
         local function add(kind, left) world:every(1, count, { kind = kind, left = left }) end",
        "local function count(_, it)
           while world:wait(1) or true do it.left = it.left - 1 seen[it.kind] = it.left end
         end
         local function add(kind, left) world:task(count, { kind = kind, left = left }) end",
    ];
    let (rat, boss, bat) = ("add('rat', 3) ", "add('boss', 100) ", "add('bat', 50) ");
    for form in forms {
        let text = format!("seen = {{}} {form} {rat}{boss}");
        let with = |lines: &[&str], checks: &str| {
            let mut game = load(&edited(&text, &[(&[rat, boss].concat(), &lines.concat())]));
            let mut old = load(&text);
            (0..3).for_each(|_| old.world.step(1.0).unwrap());
            game.world.restore(&old.world.save().unwrap()).unwrap();
            old.run("assert(seen.boss < 100)");
            game.run("before, seen = seen, {}");
            game.world.step(1.0).unwrap();
            game.run(&format!("same(seen.boss, before.boss - 1) {checks}"));
        };
        with(&[boss], "same(seen.rat, nil)");
        with(&[boss, rat], "same(seen.rat, before.rat - 1)");
        with(&[bat, rat, boss], "same(seen.rat, before.rat - 1) assert((seen.bat or 50) > 40)");
        with(&["add('boss', 200) ", bat], "same(seen.rat, nil) assert((seen.bat or 50) > 40)");
    }
}

#[test]
fn a_timer_that_has_fired_does_not_hold_back_another_in_its_place() {
    let text = "log = ''
                world:handler('hint', function() log = log .. 'h' end)
                world:handler('boss', function() log = log .. 'b' end)
                world:after(0.5, 'hint')";
    check(text, &[("0.5, 'hint'", "1.5, 'boss'")], "same(log, 'hb')");
    check(text, &[("0.5", "1.5")], "same(log, 'h')");
}

#[test]
fn a_named_task_that_cannot_go_on_starts_over() {
    let text = "log = ''
                world:handler('walk', function(_, way) log = log .. way world:wait(5) end)
                world:on('new_game', function() world:task('walk', 'n') end)";
    let warnings = check(text, &[("log .. way", "log .. way:upper()")], "same(log, 'nN')");
    assert!(
        matches!(&warnings[..], [it] if it.contains("started over") && it.contains("walk")),
        "{warnings:?}"
    );
}

#[test]
fn a_closure_without_a_sure_match_is_refused_until_a_migration_says_what_to_do() {
    let edit = (
        "storage.on_win = function() note(name) end",
        "storage.reward = function() note(name:upper()) end",
    );
    assert_refused(
        QUEST,
        &[edit],
        &["main.lua:4", r#"save:rename_function("main.lua:start/storage.on_win""#],
    );

    let remedied = |remedy: &str, checks: &str| {
        check(
            QUEST,
            &[
                edit,
                (
                    "log = ''",
                    &format!("world:migrate(1, function(save) save:{remedy} end) log = ''"),
                ),
            ],
            checks,
        );
    };
    remedied(
        "rename_function('main.lua:start/storage.on_win', 'main.lua:start/storage.reward')",
        "storage.on_win() same(log, '<.WON')",
    );
    remedied("cancel('main.lua:start/storage.on_win')", "same(storage.on_win, nil)");

    let needs_more = (
        "storage.on_win = function() note(name) end",
        "local count = 1 storage.on_win = function() note(count) end",
    );
    assert_refused(QUEST, &[needs_more], &["now uses the variable count"]);
}

#[test]
fn a_migration_can_give_plain_data_a_class() {
    let text = "world:on('new_game', function() storage.hero = { hp = 3, act = function() return 'act' end } end)";
    let class = "Hero = { name = function(self) return 'hero ' .. self.hp end }
                 Hero.__index = Hero
                 world:migrate(1, function(save) storage.player, storage.hero = setmetatable(storage.hero, Hero), nil end)
                 world:on";
    check(
        text,
        &[("world:on", class)],
        "assert(getmetatable(storage.player) == Hero and storage.player.act() == 'act')",
    );
}

#[test]
fn the_copies_of_a_prefab_share_the_game_s_classes_and_variables_and_nothing_else() {
    let text = "local Gun, shots = {}, 0
                Gun.__index = Gun
                function Gun.class() return Gun, shots end
                world:component('Armed', { gun = world.none, fire = world.none })
                world:on('new_game', function()
                  local own = 0
                  local function fire() own, shots = own + 1, shots + 1 return own end
                  storage.prefab = world:prefab(world:spawn { Armed = { gun = setmetatable({}, Gun), fire = fire } })
                end)";
    check(
        text,
        &[("own + 1", "own + 2")],
        "local a, b = world:instantiate(storage.prefab).Armed, world:instantiate(storage.prefab).Armed
         assert(a.fire() == 2 and a.fire() == 4 and b.fire() == 2 and a.gun ~= b.gun)
         local class, shots = a.gun.class()
         assert(getmetatable(b.gun) == class and shots == 3)",
    );
}
