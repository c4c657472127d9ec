use std::time::Duration;

use crate::{Game, assert_fails};

fn hurried_game() -> Game {
    // Long enough that no ordinary call is stopped on a busy machine.
    let mut game = Game::with(|options| options.budget = Some(Duration::from_millis(300)));
    game.run("function spin() while true do end end");
    game
}

fn cramped_game(mebibytes: usize) -> Game {
    let mut game = Game::with(|options| options.memory = Some(mebibytes << 20));
    game.run("world:component('Bag', { items = { 1, 2, 3 } }) world:relation('Likes')");
    game
}

/// Runs `body` in a system for one tick. It must fail with each piece, and the next system run.
#[track_caller]
fn assert_stopped(game: &mut Game, body: &str, pieces: &[&str]) {
    let systems = format!(
        "ticked = false
         world:system('runaway', function() {body} end)
         world:system('next', function() ticked = true end)"
    );
    game.scripts.run(&mut game.world, "test.lua", systems).unwrap();
    game.world.step(1.0).unwrap();
    let reports = game.world.take_reports();
    let has_all = |text: String| pieces.iter().all(|piece| text.contains(piece));
    assert!(reports.iter().any(|it| has_all(it.error.to_string())), "{body}: {reports:?}");
    assert!(game.scripts.global::<bool>(&game.world, "ticked").unwrap(), "{body}");
}

#[test]
fn the_budget_stops_endless_loops_that_try_to_survive() {
    let mut game = hurried_game();
    assert_stopped(&mut game, "while true do end", &["runaway", "test.lua:2:", "budget"]);
    for body in [
        "while true do pcall(spin) end",
        "return pcall(spin)",
        "repeat local _ = ticked until ticked",
        "for _ = 1, math.huge do end",
        "::again:: goto again",
        "local function on() return on() end on()",
        "local function on(...) return on(...) end on()",
        "local function both(n) if n > 0 then both(n - 1) both(n - 1) end end both(99)",
        "while true do coroutine.resume(coroutine.create(spin)) end",
        "coroutine.wrap(function() while true do pcall(coroutine.wrap(spin)) end end)()",
        "while true do world:task(spin) end",
        "xpcall(spin, spin)",
        "xpcall(error, spin)",
        "error(setmetatable({}, { __tostring = spin }))",
        "local _ <close> = setmetatable({}, { __close = spin }); spin()",
        "world:spawn {}; world:query():where(spin):count()",
    ] {
        assert_stopped(&mut game, body, &["budget"]);
    }
}

#[test]
fn the_budget_stops_a_top_level_and_every_kind_of_callback() {
    let mut game = hurried_game();
    for source in ["spin()", "world:step(math.maxinteger)"] {
        assert_fails(game.try_run(source), &["budget"]);
    }
    game.run("gone = world:spawn {} gone:despawn()");
    for setting in [
        "world:after(0, spin)",
        "world:task(function() world:wait() spin() end)",
        "world:task(function() world:wait() while true do world:wait_for(gone, 'x') end end)",
        "local e = world:spawn {} e:on('despawn', spin) world:hold(e) world:release(e)",
    ] {
        game.run(setting);
        assert_stopped(&mut game, "", &["budget"]);
        game.run("same(world:count(), 0)");
    }
}

#[test]
fn the_budget_stops_the_loops_of_lua_s_own_library() {
    let mut game = hurried_game();
    game.run(
        "function list(length)
           return setmetatable({}, { __len = function() return length end, __index = rawlen })
         end
         local keys = {}
         for power = 0, 60 do keys[#keys + 1] = ('[%d] = 1'):format(1 << power) end
         scattered = load('return {' .. table.concat(keys, ',') .. '}')()
         same(#scattered, 1 << 60)",
    );
    for body in [
        "table.move({}, 1, 1 << 60, 2)",
        "table.move({}, -(1 << 60), 0, 1, {})",
        "table.move({}, 1, '1e18', 2)",
        "while true do assert((''):rep(1 << 60) == (''):rep('1e18', '')) end",
        "table.insert(list(1 << 60), 1, 1)",
        "table.insert(scattered, 1, 1)",
        "table.remove(scattered, 1)",
        "table.concat(setmetatable({}, { __index = table.concat }), '', 1, 1 << 60)",
    ] {
        assert_stopped(&mut game, body, &["budget"]);
    }
    assert_stopped(&mut game, "table.sort(list(1 << 30))", &["not enough memory"]);
    assert_stopped(&mut game, "table.unpack(list(1 << 60))", &["too many results"]);
}

/// Lua turns hooks off while one runs, and the guards raise their errors from a hook.
#[test]
fn no_error_handler_loops_unseen_after_a_guard_has_struck() {
    let mut game = hurried_game();
    assert_stopped(&mut game, "getmetatable('').__tostring = spin spin()", &["budget"]);

    // One spawn copies so much that the heap is past the limit and its reserve at once.
    let mut game = cramped_game(1);
    game.run("world:component('Sack', { items = {} })");
    let source = "local items = {} for i = 1, 30000 do items[i] = i end
        local both = { Bag = { items = items }, Sack = { items = items } }
        xpcall(function() while true do world:spawn(both) end end, function() handled = true end)";
    _ = game.try_run(source);
    assert_eq!(game.world.len(), 1);
    game.world.clear();
    game.run("collectgarbage() same(handled, nil)");
}

#[test]
fn the_budget_stops_the_closing_of_a_coroutine_that_it_has_stopped() {
    let mut game = hurried_game();
    let source = "stopped = coroutine.create(function() local _ <close> = setmetatable({}, { __close = spin }); spin() end)
        coroutine.resume(stopped)";
    assert_fails(game.try_run(source), &["budget"]);
    assert_fails(game.try_run("coroutine.close(stopped)"), &["budget"]);
}

#[test]
fn the_memory_limit_stops_a_script_at_its_line() {
    let mut game = cramped_game(2);
    for body in [
        "local t = {} while true do t[#t + 1] = true end",
        "local t = {} while true do table.insert(t, {}) end",
        "local t while true do t = { t } end",
        "local text = 'x' while true do text = text .. text end",
        "return ('x'):rep(1 << 30)",
        "local e, t = world:spawn { name = ('x'):rep(1e5) }, {} for i = 1, 1e9 do t[i] = world:prefab(e) end",
    ] {
        assert_stopped(&mut game, body, &["test.lua:2:", "not enough memory", "2 MiB"]);
    }
    assert_stopped(&mut game, "local function f() return 1 + f() end f()", &["not enough memory"]);
}

#[test]
fn garbage_does_not_keep_a_string_from_being_built() {
    cramped_game(8).run(
        "collectgarbage('stop')
         for _ = 1, 20 do assert(#('x'):rep(3 << 20) == 3 << 20) end",
    );
}

#[test]
fn a_script_at_the_memory_limit_can_free_memory() {
    let cases = [
        ("world:spawn { Bag = {} }", "for e in world:each('Bag') do e:despawn() end"),
        ("world:spawn {}", "for e in world:each() do e:despawn() end"),
        ("storage.chain = { storage.chain }", "storage.chain = nil"),
        ("owner:after(9, print, {})", "owner:despawn()"),
    ];
    for (growing, freeing) in cases {
        let mut game = cramped_game(1);
        game.run("owner = world:spawn {}");
        let body = format!("while true do {growing} end");
        assert_stopped(&mut game, &body, &["test.lua:2:", "not enough memory"]);
        for source in [freeing, "world:spawn { Bag = {}, name = ('x'):rep(1e4) }"] {
            let outcome = game.try_run(source);
            assert!(outcome.is_ok(), "{source} after {growing}: {outcome:?}");
        }
    }
}

#[test]
fn what_a_script_adds_to_the_world_is_bounded_though_it_is_not_on_the_lua_heap() {
    let mut game = cramped_game(1);
    game.run("world:handler('idle', function() world:wait(9) end) long = ('x'):rep(1e4)");
    game.run("local root = world:spawn {} for _ = 1, 99 do world:spawn { parent = root } end crowd = world:prefab(root)");
    for making in [
        "e:after(9, 'idle')",
        "e:on('never', 'idle')",
        "world:instantiate(crowd)",
        "world:spawn { name = long }",
        "others[n].name = long",
        "others[n // 200 + 1]:link('Likes', others[n % 200 + 1])",
        "others[n // 200 + 1]:hold(others[n % 200 + 1])",
        "world:refer(tostring(n))",
    ] {
        let body = format!(
            "local e, others = world:spawn {{}}, {{}} \
             for n = 1, 200 do others[n] = world:spawn {{}} end \
             for n = 1, 1e9 do {making} end"
        );
        assert_stopped(&mut game, &body, &["test.lua:2:", "the world has too many", "1 MiB"]);
        game.world.clear();
    }
}

#[test]
fn saves_that_wait_for_the_end_of_a_tick_are_bounded() {
    let mut game = Game::new();
    let body = "done = 0 while true do world:restore('none', function() done = done + 1 end) end";
    for _ in 0..2 {
        assert_stopped(&mut game, body, &["at most 64 saves and restores may wait"]);
        game.run("same(done, 64)");
    }
}

#[test]
fn runaway_recursion_is_an_error() {
    let mut game = Game::new();
    game.run("e = world:spawn { Health = {} } world:component('Echo')");
    for body in [
        "local function f() return 1 + f() end f()",
        "local function f() return e.Health.hp + f() end f()",
        "local function f() coroutine.wrap(f)() end f()",
        "local function f() return ('x'):gsub('.', f) end f()",
        "local function f() table.sort({ 1, 2 }, f) end f()",
        "local q q = world:query():where(function() q:count() end) q:count()",
    ] {
        assert_stopped(&mut game, body, &["stack overflow"]);
    }
    for body in [
        "e:on('echo', function() e:emit('echo') e:emit('echo') end) e:emit('echo')",
        "local function f() world:task(f) end f()",
        "world:on_add('Echo', function() world:spawn { Echo = {} } end) e:add('Echo')",
    ] {
        assert_stopped(&mut game, body, &["nest at most 64 deep"]);
    }
}

#[test]
fn a_host_can_lift_the_restrictions() {
    Game::with(|options| options.system_access = true)
        .run("assert(os.execute and io.popen and getmetatable(io.stdout) == 'file')");
}

#[test]
fn the_budget_follows_the_scripts_from_thread_to_thread() {
    let mut game = hurried_game();
    let spin = |game: &mut Game| assert_fails(game.try_run("while true do end"), &["budget"]);
    for _ in 0..2 {
        std::thread::scope(|scope| scope.spawn(|| spin(&mut game)).join().unwrap());
        spin(&mut game);
    }
}

#[test]
fn waiting_loops_share_their_memory_and_the_limit_counts_what_they_cannot() {
    cramped_game(16).run(
        "for _ = 1, 4000 do world:spawn { Bag = {} } end
         local function wait_in(query, count)
           local waiting = {}
           for i = 1, count do
             waiting[i] = coroutine.wrap(function() for _ in query:each() do coroutine.yield() end end)
             waiting[i]()
             world:spawn { Bag = {} }
           end
         end
         wait_in(world:query('Bag'), 2000)
         local listed = world:query('Bag'):unlinked('Likes')
         assert(select(2, pcall(wait_in, listed, 1000)):find('too many loops are unfinished'))
         wait_in(listed, 100)",
    );
}

#[test]
fn a_timer_that_a_patch_adds_to_an_ancient_game_does_not_fire_for_ever() {
    let (mut old, mut patched) = (Game::new(), Game::new());
    old.world.step(1e19).unwrap();
    patched.run("fired = 0 world:every(0.75, function() fired = fired + 1 end)");
    patched.world.restore(&old.world.save().unwrap()).unwrap();
    let save = patched.world.save().unwrap();
    patched.world.restore(&save).unwrap();
    patched.world.step(1.0).unwrap();
    patched.run("assert(fired > 0 and fired < 10000)");
}
