use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use undangle::{NewGame, Result, Scope, World};

use crate::{Game, assert_fails};

/// A game whose files can be edited while it runs.
struct Editor {
    game: Game,
    files: Arc<Mutex<HashMap<&'static str, String>>>,
}

impl Editor {
    fn start(main: &str, rules: &str) -> Self {
        let files = HashMap::from([("main.lua", main.to_owned()), ("rules.lua", rules.to_owned())]);
        let (files, mut game) = (Arc::new(Mutex::new(files)), Game::new());
        let disk = files.clone();
        let loader = move |path: &str| {
            disk.lock()
                .unwrap()
                .get(path)
                .map(|text| text.clone().into_bytes())
                .ok_or(io::ErrorKind::NotFound.into())
        };
        game.scripts.load_with(&mut game.world, "main.lua", loader).unwrap();
        game.world.emit(Scope::World, NewGame).unwrap();
        Self { game, files }
    }

    fn reload(&mut self, file: &'static str, text: &str) -> Result<()> {
        self.files.lock().unwrap().insert(file, text.to_owned());
        let outcome = self.game.scripts.reload(&mut self.game.world);
        self.game.world.check_invariants();
        outcome
    }

    /// What one tick and one event write into `log`.
    fn second(&mut self) -> String {
        self.game.run("log = {}");
        self.game.world.step(1.0).unwrap();
        self.game.run(
            r#"storage.hero:emit("hit") world:spawn { Stats = {} }:despawn() table.sort(log)"#,
        );
        self.game.scripts.global::<Vec<String>>(&self.game.world, "log").unwrap().join(" ")
    }
}

const MAIN: &str = r#"
local rules = require "rules"
local function noting(what) return function() log[#log + 1] = what .. rules.version end end
world:component("Stats", rules.defaults, { version = function() return rules.version end })
world:relation("Likes")
world:handler("named", noting "named")
world:system("system", { run = noting "system", init = function() world:every(1, noting "init") end })
world:every(1, noting "timer")
world:on_any("hit", noting "any")
world:watch(world:find("hero") or world, "never", error)
world:on_add("Stats", function() if log then noting "hook" () end end)
world:task(function() while true do world:wait(1) noting "task" () end end)
if rules.version == 1 then world:system("dropped", noting "dropped") end
world:on("reloaded", function() storage.reloads = storage.reloads + 1 end)
world:on("new_game", function()
  storage.hero, storage.reloads = world:spawn { uid = "hero", Stats = { hp = 3 } }, 0
  storage.hero:every(1, "named")
  storage.hero:on("hit", noting "own")
  storage.hero:link("Likes", storage.hero)
  stats = storage.hero.Stats
end)
"#;
const FIRST: &str = "return { version = 1, defaults = { hp = 1, old = true } }";
const AT_FIRST: &str = "any1 dropped1 hook1 init1 named1 own1 system1 task1 timer1";

#[test]
fn three_reloads_keep_the_state_and_double_nothing() {
    let mut editor = Editor::start(MAIN, FIRST);
    assert_eq!(editor.second(), AT_FIRST);

    editor.reload("rules.lua", "return { version = 2, defaults = { hp = 1, bag = {} } }").unwrap();
    let second_version = "any2 hook2 init2 named2 own2 system2 task2 timer2";
    assert_eq!(editor.second(), second_version);

    assert_fails(
        editor.reload("rules.lua", "return {\nversion = = 3 }"),
        &["cannot reload", "rules.lua:2:"],
    );
    assert_eq!(editor.second(), second_version);

    editor
        .reload("rules.lua", "return { version = 4, defaults = { hp = 1, bag = { 1 }, mp = 5 } }")
        .unwrap();
    assert_eq!(editor.second(), "any4 hook4 init4 named4 own4 system4 task4 timer4");
    editor.game.run(
        r#"assert(stats == storage.hero.Stats and stats:version() == 4 and storage.reloads == 2)
           assert(stats.hp == 3 and stats.mp == 5 and #stats.bag == 0)
           raises(function() return stats.old end, "old")
           assert(storage.hero:links("Likes")[1] == storage.hero and world:count() == 1)"#,
    );
    assert!(editor.game.world.reports().is_empty(), "{:?}", editor.game.world.reports());
}

#[test]
fn a_reload_that_fails_late_or_changes_entities_leaves_all_as_it_was() {
    let faults = [
        ("world:quit() error('late')", "late"),
        ("pcall(world.spawn, world, {})", "during a reload"),
        ("world:find('hero'):despawn()", "during a reload"),
        ("world:find('hero'):add('Stats')", "during a reload"),
        ("world:find('hero'):every(1, print)", "during a reload"),
        ("world:step()", "cannot step"),
        ("world:component('Stats')", "defined already"),
        ("world:system('a', { run = print, before = 'host' })", "cycle"),
    ];
    for (fault, reason) in faults {
        let mut editor = Editor::start(MAIN, FIRST);
        let order = undangle::Order::new().before("a");
        editor.game.world.add_system_ordered("host", order, |_: &mut World| {}).unwrap();
        let checksum = editor.game.world.checksum().unwrap();
        editor
            .files
            .lock()
            .unwrap()
            .insert("rules.lua", "return { version = 2, defaults = { new = 1 } }".into());
        let meddling =
            "stats, storage.reloads, world.time_scale = nil, math.random(9), 2 world:refer('x')";
        assert_fails(editor.reload("main.lua", &format!("{MAIN} {meddling} {fault}")), &[reason]);

        assert_eq!(editor.game.world.checksum().unwrap(), checksum, "{fault}");
        assert_eq!(
            (&*editor.second(), editor.game.scripts.exit_code()),
            (AT_FIRST, None),
            "{fault}"
        );
        editor
            .game
            .run("assert(stats.old and stats:version() == 1 and require 'rules'.version == 1)");
        editor.reload("main.lua", MAIN).unwrap();
    }
}

#[test]
fn only_a_reload_that_succeeds_changes_the_tables_that_the_game_holds() {
    let main = |version, ending| {
        format!(
            "Rules = {{ costs = {{ wall = {version} }}, built = 0 }}
             function Rules.version() return {version} end
             alarm = world:every({version}, print)
             {ending}"
        )
    };
    let mut editor = Editor::start(&main(1, ""), "");
    editor.game.world.step(0.5).unwrap();
    editor.game.run("Rules.built, storage.held = 5, { Rules, Rules.costs, alarm }");
    let check = |version| {
        format!(
            "local rules, costs, token = table.unpack(storage.held)
             assert(rules == Rules and rules.version() == {version} and costs.wall == {version} and rules.built == 5)
             same(token.remaining, {version} - 0.5)"
        )
    };

    assert_fails(editor.reload("main.lua", &main(2, "error('late')")), &["late"]);
    editor.game.run(&check(1));
    editor.reload("main.lua", &main(2, "")).unwrap();
    editor.game.run(&check(2));
    editor.game.run("storage.held[3]:cancel()");
    assert!(editor.game.world.is_idle());
}

#[test]
fn a_closure_takes_an_edit_that_uses_another_local() {
    let main = |call| {
        format!(
            "local function note(text) log[#log + 1] = text end
             world:component('Stats')
             world:on('new_game', function()
               log, storage.hero = {{}}, world:spawn {{}}
               note('start')
               world:every(1, function() {call} end)
             end)"
        )
    };
    let mut editor = Editor::start(&main("log[1] = 'old'"), "");
    editor.reload("main.lua", &main("note('new')")).unwrap();
    assert_eq!(editor.second(), "new");
}

#[test]
fn a_transient_keeps_its_content_and_a_transient_timer_starts_over() {
    let main = |defaults| {
        format!(
            "settings = world:transient {{ {defaults} }}
             world:transient(world:every(1, function() settings.beats = settings.beats + 1 end))"
        )
    };
    let mut editor = Editor::start(&main("beats = 0"), "");
    (0..3).for_each(|_| editor.game.world.step(1.0).unwrap());
    editor.reload("main.lua", &main("beats = 0, volume = 7")).unwrap();
    editor.game.world.step(1.0).unwrap();
    editor.game.run("same(settings.beats, 4) same(settings.volume, 7)");
}

#[test]
fn a_rollback_to_before_a_reload_keeps_the_new_code() {
    let main = |step| {
        format!(
            "count = 0 world:task(function() while true do world:wait(1) count = count + {step} end end)"
        )
    };
    let mut editor = Editor::start(&main(1), "");
    editor.game.world.step(1.0).unwrap();
    let snapshot = editor.game.world.snapshot().unwrap();
    editor.reload("main.lua", &main(10)).unwrap();
    for _ in 0..2 {
        editor.game.world.step(1.0).unwrap();
        editor.game.run("same(count, 11)");
        editor.game.world.roll_back(&snapshot).unwrap();
    }
    assert!(editor.game.world.reports().is_empty(), "{:?}", editor.game.world.reports());
}

#[test]
fn a_traceback_shows_the_game_s_own_lines_only() {
    let mut editor = Editor::start("\nrequire 'rules'", "");
    let error = editor.reload("rules.lua", "\n\nerror('wrong')").unwrap_err();
    let traceback = error.traceback().unwrap();
    assert!(traceback.contains("rules.lua:3:") && traceback.contains("main.lua:2:"), "{traceback}");
    assert!(!traceback.contains("[undangle]"), "{traceback}");
}

#[test]
fn systems_take_the_order_of_the_new_source_among_the_host_s() {
    let system = |name| format!("world:system('{name}', function() end) ");
    let mut editor = Editor::start(&(system("a") + &system("c")), "");
    editor.game.world.add_system("host", |_: &mut World| {});
    editor.reload("main.lua", &["c", "b", "a"].map(system).concat()).unwrap();
    let names: Vec<String> =
        editor.game.world.system_timings().into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["c", "b", "a", "host"]);
}

#[test]
fn a_reload_needs_a_loaded_game_at_rest() {
    let mut game = Game::new();
    assert_fails(game.scripts.reload(&mut game.world), &["no game"]);
    let Editor { mut game, .. } = Editor::start("", "");
    let scripts = game.scripts.clone();
    game.world.add_system("eager", move |world: &mut World| scripts.reload(world));
    game.world.step(1.0).unwrap();
    assert!(game.world.reports()[0].error.to_string().contains("inside a tick"));
}

#[test]
fn a_module_that_a_callback_requires_is_replaced_like_any_other() {
    let main = "world:system('lazy', function() require 'rules' end)";
    let rules = "world:component('Late') world:relation('Late')
                 world:on_add('Late', function() calls = calls + 1 end)
                 world:on('ping', function() calls = calls + 1 end)";
    let mut editor = Editor::start(main, rules);
    for _ in 0..3 {
        editor.game.world.step(1.0).unwrap();
        editor.game.run("calls = 0 world:spawn { Late = {} } world:emit('ping') same(calls, 2)");
        editor.reload("main.lua", main).unwrap();
    }
    assert!(editor.game.world.reports().is_empty(), "{:?}", editor.game.world.reports());
}

#[test]
fn an_unloaded_entity_s_components_follow_a_reload_too() {
    let mut editor = Editor::start(MAIN, FIRST);
    editor.game.run("storage.hero.level = 'cave' world:unload_level('cave')");
    editor.reload("rules.lua", "return { version = 2, defaults = { hp = 1, mp = 5 } }").unwrap();
    editor.game.run(
        r#"world:load_level("cave")
           local now = storage.hero.Stats
           assert(now.hp == 3 and now.mp == 5 and now:version() == 2 and rawget(now, "old") == nil)
           assert(now ~= stats and not world:valid(stats))"#,
    );
}

#[test]
fn a_task_that_the_top_level_no_longer_has_is_discarded() {
    let main = r#"world:task(function()
        local _ <close> = setmetatable({}, { __close = function() storage.closed = true end })
        world:wait(10)
    end)"#;
    let mut editor = Editor::start(main, "");
    editor.reload("main.lua", "").unwrap();
    editor.game.run("assert(not storage.closed)");
    assert!(editor.game.world.is_idle());
}

#[test]
fn a_variable_that_nothing_uses_any_more_is_dropped_with_a_warning() {
    let mut editor =
        Editor::start("local score = 0 world:every(1, function() score = score + 1 end)", "");
    let (sender, warnings) = std::sync::mpsc::channel();
    editor.game.world.set_warning_handler(move |it| sender.send(it.to_owned()).unwrap());
    editor.game.world.step(1.0).unwrap();

    editor.reload("main.lua", "local score = 0").unwrap();
    let warnings: Vec<String> = warnings.try_iter().collect();
    assert_eq!(warnings, ["no longer in use, and dropped: the variable main.lua: score"]);
}
