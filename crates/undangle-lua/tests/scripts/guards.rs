use std::time::Duration;

use crate::{Game, assert_fails};

fn hurried_game() -> Game {
    // Long enough that no ordinary call is stopped on a busy machine.
    Game::with(|options| options.budget = Some(Duration::from_millis(300)))
}

#[test]
fn the_budget_stops_endless_loops_that_try_to_survive() {
    let mut game = hurried_game();
    game.run("function spin() while true do end end");
    for source in [
        "spin()",
        "while true do pcall(spin) end",
        "return pcall(spin)",
        "while true do coroutine.resume(coroutine.create(spin)) end",
        "coroutine.wrap(function() while true do pcall(coroutine.wrap(spin)) end end)()",
        "xpcall(spin, spin)",
        "xpcall(error, spin)",
        "error(setmetatable({}, { __tostring = spin }))",
        "local _ <close> = setmetatable({}, { __close = spin }); spin()",
        "world:step(math.maxinteger)",
        "table.move({}, 1, 1 << 60, 2)",
        "table.move({}, -(1 << 60), 0, 1, {})",
        "while true do assert((''):rep(1 << 60) == '') end",
        "world:spawn {}; world:query():where(spin):count()",
    ] {
        assert_fails(game.try_run(source), &["budget"]);
        game.run("for _ = 1, 1000 do end");
    }
}

#[test]
fn a_coroutine_that_the_budget_has_stopped_runs_no_more() {
    let mut game = hurried_game();
    let source = "local function spin() while true do end end
        stopped = coroutine.create(function() local _ <close> = setmetatable({}, { __close = spin }); spin() end)
        coroutine.resume(stopped)";
    assert_fails(game.try_run(source), &["budget"]);
    game.run("same(coroutine.close(stopped), false)");
}

#[test]
fn the_game_goes_on_after_a_system_runs_out_of_time() {
    let mut game = hurried_game();
    game.run("world:system('stuck', function()\n while true do end\n end)");
    game.run("world:system('next', function() ran = true end)");
    game.world.step(1.0).unwrap();
    assert_fails::<()>(
        Err(game.world.reports()[0].error.clone()),
        &["stuck", "test.lua:2:", "budget"],
    );
    game.run("assert(ran)");
}

#[test]
fn the_memory_limit_stops_scripts_and_the_runtimes_own_allocations() {
    let mut game = Game::with(|options| options.memory = Some(4 << 20));
    game.run("world:component('Bag', { items = { 1, 2, 3 } })");
    for source in [
        "local t = {} while true do t[#t + 1] = {} end",
        "return ('x'):rep(1 << 30)",
        "local bag = { Bag = {} } while true do world:spawn(bag) end",
    ] {
        assert_fails(game.try_run(source), &["not enough memory", "4 MiB"]);
        game.world.clear();
        game.run("collectgarbage(); world:spawn { Bag = {} }");
    }
}

#[test]
fn what_a_script_adds_to_the_world_is_bounded_though_it_is_not_on_the_lua_heap() {
    let mut game = Game::with(|options| options.memory = Some(1 << 20));
    game.run("world:handler('idle', function() world:wait(9) end)");
    game.run("local root = world:spawn {} for _ = 1, 99 do world:spawn { parent = root } end crowd = world:prefab(root)");
    for making in [
        "e:after(9, 'idle')",
        "e:on('never', 'idle')",
        "world:instantiate(crowd)",
        "world:refer(tostring(n))",
    ] {
        let source = format!("local e = world:spawn {{}} for n = 1, 1e9 do {making} end");
        let outcome = game.scripts.run(&mut game.world, "test.lua", source);
        assert_fails(outcome, &["too many entities, timers", "1 MiB"]);
        game.world.clear();
    }
}

#[test]
fn runaway_recursion_is_an_error() {
    let mut game = Game::new();
    game.run("e = world:spawn { Health = {} }");
    assert_fails(
        game.try_run("local function f() return e.Health.hp + f() end f()"),
        &["stack overflow"],
    );
    assert_fails(
        game.try_run("local q q = world:query():where(function() q:count() end) q:count()"),
        &["overflow"],
    );
}

#[test]
fn a_host_can_lift_the_restrictions() {
    Game::with(|options| options.system_access = true)
        .run("assert(os.getenv and getmetatable(io.stdout) == 'file')");
}
