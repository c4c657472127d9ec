//! Events, despawns and failures as they cross between Rust and scripts.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Call, Despawn};

use crate::{Game, assert_fails};

#[derive(Event, Serialize, Deserialize, Clone, PartialEq, Debug)]
struct Hit {
    by: Option<Entity>,
    damage: u8,
}

fn reports(game: &mut Game) -> Vec<String> {
    game.world.take_reports().iter().map(|report| report.error.to_string()).collect()
}

#[test]
fn events_cross_both_ways_with_their_references() {
    let mut game = Game::new();
    game.world.queue_events::<Hit>();
    game.run(
        "orc = world:spawn {}
         orc:on('hit', function(self, hit) hit.by:emit('hit', { by = self, damage = hit.damage + 1 }) end)",
    );
    let (orc, elf): (Entity, _) =
        (game.scripts.global(&game.world, "orc").unwrap(), game.world.spawn(()));
    game.world.emit(orc, Hit { by: Some(elf), damage: 1 }).unwrap();
    let expected = [
        (orc.into(), Hit { by: Some(elf), damage: 1 }),
        (elf.into(), Hit { by: Some(orc), damage: 2 }),
    ];
    assert_eq!(game.world.drain_events().unwrap(), expected);

    game.run("world:emit('hit', { damage = 'lots' })");
    assert!(reports(&mut game)[0].contains("bad data: damage: expected u8"));
}

#[test]
fn handlers_serve_both_sides() {
    let mut game = Game::new();
    game.world.define_handler("count", |world, call: Call<'_>| {
        call.data.read::<u8>(world).map(|number| _ = world.insert_resource(number))
    });
    game.run("world:after(0, 'count', 7); world:step()");
    assert_eq!(game.world.remove_resource(), Some(7_u8));
}

/// Each entity's death despawns the next, by a Rust listener and by a script's in turn.
fn dominoes() -> (Game, Entity) {
    let mut game = Game::new();
    let row: Vec<_> = game.world.spawn_batch((0..300).map(|_| ())).collect();
    game.scripts.set_global(&game.world, "row", &row).unwrap();
    game.scripts
        .add_function("despawn_in_rust", |world, (entity,): (Entity,)| world.despawn(entity))
        .unwrap();
    game.run(
        "world:component('Mark', { n = 0 })
         heard = 0
         for n = 1, #row, 2 do
           local mark = row[n]:add('Mark', { n = n })
           row[n]:on('despawn', function() heard = heard + 1; row[mark.n + 1]:despawn() end)
         end",
    );
    for pair in row[1..].chunks_exact(2) {
        let next = pair[1];
        game.world.on(pair[0], move |world, _: &Despawn| world.despawn(next)).unwrap();
    }
    (game, row[0])
}

#[test]
fn a_despawn_runs_through_rust_and_scripts_wherever_it_starts() {
    let starts = [
        None,
        Some("row[1]:despawn()"),
        Some("coroutine.wrap(function() row[1]:despawn(); coroutine.yield() end)()"),
        Some("coroutine.wrap(despawn_in_rust)(row[1])"),
        Some(
            "world:task(function() world:wait(0); despawn_in_rust(row[1]); world:wait(0) end); world:step(2)",
        ),
    ];
    for start in starts {
        let (mut game, first) = dominoes();
        match start {
            None => game.world.despawn(first).unwrap(),
            Some(source) => game.run(source),
        }
        game.run("same(heard, 150); same(world:count(), 0)");
        assert_eq!(reports(&mut game), [""; 0]);
    }
}

#[test]
fn each_kind_of_callback_is_reported_with_its_traceback_and_stops_nothing() {
    let mut game = Game::new();
    game.run(
        "local function fail() error('oops') end
         world:after(0, function() fail() end)
         world:on_add('Health', function() fail() end)
         world:on_any('despawn', function() fail() end)
         world:task(function() local _ <close> = setmetatable({}, { __close = function() closed = true end }); fail() end)
         for _ = 1, 3 do assert(world:spawn { Health = {} }:despawn()) end
         world:step()
         assert(closed and world:count() == 0)",
    );
    let kinds = [
        "task from test.lua:5",
        "hook from test.lua:3",
        "\"despawn\" listener from test.lua:4",
        "timer from test.lua:2",
    ];
    let reports = reports(&mut game);
    assert_eq!(reports.len(), kinds.len(), "{reports:?}");
    for (report, kind) in reports.iter().zip(kinds) {
        assert!(
            report.starts_with(&format!("the {kind} failed: test.lua:1: oops\nstack traceback:")),
            "{report}"
        );
        assert!(report.contains("in upvalue 'fail'"), "{report}");
    }
}

#[test]
fn strict_mode_stops_every_script_at_the_first_failure() {
    let mut game = Game::new();
    game.world.set_strict(true);
    game.run(
        "world:on('x', error)
         world:system('a', function() pcall(world.emit, world, 'x', 'first'); went_on = true end)
         world:system('b', function() went_on = true end)",
    );
    assert_fails(game.world.step(1.0), &["\"x\" listener"]);
    game.run("same(went_on, nil)");
    assert_eq!(reports(&mut game).len(), 1);
}

#[test]
fn runaway_events_and_tasks_are_stopped_and_named() {
    let mut game = Game::with(|options| options.budget = Some(Duration::from_millis(300)));
    for (source, named) in [
        (
            "world:on('x', function() world:emit('x'); world:emit('x') end); world:emit('x')",
            "at most 64 deep",
        ),
        ("local function again() world:task(again) end again()", "at most 64 deep"),
        (
            "world:task(function() world:wait(0)\n while true do end end)",
            "test.lua:2: the script ran past",
        ),
        (
            "local e = world:spawn {} e:despawn() world:task(function() world:wait(0) while true do world:wait_for(e, 'x') end end)",
            "budget",
        ),
    ] {
        game.run(source);
        game.world.step(1.0).unwrap();
        let reports = reports(&mut game);
        assert!(reports[0].contains(named) && game.world.is_idle(), "{reports:?}");
    }
}
