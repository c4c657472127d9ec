use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use undangle::Error;
use undangle::prelude::*;

use crate::{Game, Health, assert_fails};

#[test]
fn a_change_in_rust_reaches_what_scripts_keep() {
    let mut game = Game::new();
    game.run("world:component('Mana', { now = 1 }); e = world:spawn { Mana = {}, Health = {} }");
    game.run("mana, health = e.Mana, e.Health");
    let entity: Entity = game.scripts.global(&game.world, "e").unwrap();
    let health: Ref<Health> = game.scripts.global(&game.world, "health").unwrap();
    game.world[health].hp = 9;
    game.run("same(health.hp, 9)");

    let place = format!("despawned at {}:{}", file!(), line!() + 1);
    game.world.despawn(entity).unwrap();
    assert_fails(
        game.try_run("return mana.now"),
        &["test.lua:1: handle is not valid", &place, "traceback"],
    );
    assert_fails(game.try_run("return health.hp"), &[&place]);
}

#[test]
fn a_component_is_copied_where_rust_asks_for_a_value() {
    let mut game = Game::new();
    let both = |world: &mut World, (copy, kept): (Health, Ref<Health>)| Ok(copy == world[kept]);
    game.scripts.add_function("both", both).unwrap();
    game.run("e = world:spawn { Health = { hp = 2, max = 5 } }; health = e.Health");
    game.run("assert(both(health, health)); function give() return { health } end");

    let expected = Health { hp: 2, max: 5 };
    assert_eq!(game.scripts.global::<Health>(&game.world, "health").unwrap(), expected);
    assert_eq!(game.scripts.call::<Vec<Health>>(&mut game.world, "give", ()).unwrap(), [expected]);
    game.run("e:despawn()");
    assert_fails(game.try_run("both(health, health)"), &["not valid", "was despawned"]);
}

#[test]
fn a_scripts_write_counts_as_a_change() {
    let mut game = Game::new();
    game.world.track_changes::<Health>();
    game.run("read, written = world:spawn { Health = {} }, world:spawn { Health = {} }");
    let mark = game.world.mark_changes();
    game.run("written.Health.hp = read.Health.hp");
    let written: Entity = game.scripts.global(&game.world, "written").unwrap();
    let changed = game.world.query::<Entity>().changed::<Health>().since(mark);
    assert_eq!(changed.into_iter().collect::<Vec<_>>(), [written]);
}

#[test]
fn sparse_components_look_the_same() {
    let mut game = Game::new();
    game.world.make_sparse::<Health>().unwrap();
    game.run(
        "local e = world:spawn { Health = { hp = 2 } }
         local kept = e.Health
         same(select(2, world:query('Health'):first()), kept)
         e:remove('Health')
         assert(not world:valid(kept) and world:query():without('Health'):first() == e)",
    );
}

#[test]
fn host_functions_check_their_receiver_and_arguments() {
    let mut game = Game::new();
    let scripts = &game.scripts;
    scripts
        .add_entity_method("hp", |world, entity, ()| Ok(world.get::<Health>(entity)?.hp))
        .unwrap();
    scripts.add_method_mut("heal", |health: &mut Health, (amount,): (Option<u8>,)| {
        health.hp =
            health.hp.checked_add(amount.unwrap_or(1)).ok_or(Error::other("too healthy"))?;
        Ok(health.hp)
    });
    scripts.add_method("length", |vector: &glam::Vec2, ()| Ok(vector.length()));
    assert_fails(scripts.add_entity_method("Loud", |_, _, ()| Ok(())), &["capitalised"]);
    game.run(
        "local e = world:spawn { Health = { hp = 1 }, Transform = { pos = { x = 3, y = 4 } } }
         local health = e.Health
         same(health:heal() + health:heal(2) + e:hp(), 10)
         same(e.Transform.pos:length(), 5.0)
         raises(function() health:heal(255) end, 'too healthy')
         raises(function() health:heal('x') end, 'bad argument 1')
         raises(function() health.heal(e.Transform) end, 'Health')
         raises(function() e.hp(health) end, 'needs an entity')
         local heal = health.heal
         e:despawn()
         raises(function() e:hp() end, 'handle is not valid')
         raises(function() heal(health) end, 'handle is not valid')",
    );
}

#[test]
fn script_components_and_storage_cross_as_serde_types() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct Quest {
        giver: Option<Entity>,
        steps: Vec<String>,
    }
    let mut game = Game::new();
    game.run("world:component('Quest', { giver = 'nobody', steps = {} }); kept = storage");
    let (Game { world, scripts, .. }, steps) = (&mut game, vec!["find".to_owned()]);
    let hero = world.spawn(());
    for quest in [Quest { giver: Some(hero), steps }, Quest { giver: None, steps: Vec::new() }] {
        scripts.set_component(world, hero, "Quest", &quest).unwrap();
        assert_eq!(scripts.component::<Quest>(world, hero, "Quest").unwrap(), quest);
        scripts.set_global(world, "storage", &quest).unwrap();
        assert_eq!(scripts.global::<Quest>(world, "kept").unwrap(), quest);
    }
    assert_fails(scripts.component::<Quest>(world, hero, "Qeust"), &["did you mean \"Quest\""]);
    game.run("storage.steps = 3");
    assert_fails(
        game.scripts.global::<Quest>(&game.world, "storage"),
        &["storage.steps: expected"],
    );
}

#[test]
fn reflected_resources_are_reachable() {
    let mut game = Game::new();
    game.run("raises(function() world:resource('Health') end, 'no resource Health')");
    game.world.insert_resource(Health { hp: 1, max: 2 });
    game.run("kept = world:resource('Health'); kept.hp = kept.max");
    assert_eq!(game.world.remove_resource(), Some(Health { hp: 2, max: 2 }));
    game.run("raises(function() return kept.hp end, 'no resource Health')");
}

#[test]
fn a_failing_system_is_reported_with_its_traceback_and_folded() {
    let mut game = Game::new();
    game.run(
        "local function inner() error('tick ' .. world.tick) end
         world:system('bad', function() inner() end)
         world:system('good', function() runs = (runs or 0) + 1 end)
         world:step(3)
         same(runs, 3)",
    );
    let [report] = &game.world.take_reports()[..] else { panic!("expected one report") };
    assert_eq!(report.count, 3);
    assert!(report.error.traceback().unwrap().contains("test.lua:1: in upvalue 'inner'"));

    game.world.set_strict(true);
    assert_fails(game.try_run("pcall(world.step, world); runs = 0"), &["strict"]);
    game.run("same(runs, 3)");
}

#[test]
fn only_repeats_of_one_fault_are_folded() {
    let mut game = Game::new();
    game.run(
        "local function stale(name) local e = world:spawn { name = name }; e:despawn(); return e.name end
         local jobs = { stale, stale, function() error('one') end, function() error('other') end }
         world:system('jobs', function() coroutine.wrap(jobs[world.tick])(('n'):rep(world.tick)) end)
         world:step(4)",
    );
    assert_eq!(
        game.world.reports().iter().map(|report| report.count).collect::<Vec<_>>(),
        [2, 1, 1]
    );
}

#[test]
fn a_panic_passes_through_pcall_and_leaves_the_scripts_usable() {
    let mut game = Game::new();
    game.scripts
        .add_function("explode", |_, ()| -> undangle::Result<()> { panic!("boom") })
        .unwrap();
    for source in [
        "pcall(explode); swallowed = true",
        "return pcall(explode)",
        "coroutine.resume(coroutine.create(explode)); swallowed = true",
        "world:system('s', function() pcall(explode) end); pcall(world.step, world); swallowed = true",
    ] {
        let payload = catch_unwind(AssertUnwindSafe(|| game.try_run(source))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"boom"));
        game.run("same(swallowed, nil); world:spawn {}");
    }
}

#[test]
fn scripts_stay_with_their_world_and_move_with_it() {
    let mut game = Game::new();
    let printed = Arc::new(Mutex::new(Vec::new()));
    let sink = printed.clone();
    game.scripts.set_print_handler(move |line| sink.lock().unwrap().extend_from_slice(line));
    game.run("world:system('count', function() print(world.tick, nil) end)");
    assert_fails(game.scripts.run(&mut World::new(), "x", ""), &["another world"]);

    let Game { mut world, scripts, .. } = game;
    drop(scripts);
    std::thread::spawn(move || world.step(1.0).unwrap()).join().unwrap();
    assert_eq!(*printed.lock().unwrap(), b"1\tnil\n");
    assert_eq!(Arc::strong_count(&printed), 1, "the scripts outlived their world");
}

#[test]
fn pairs_gives_integers_ascending_and_then_other_keys_as_they_were_added() {
    Game::new().run(
        r#"local first, second = world:spawn { name = "1st" }, world:spawn { name = "2nd", Health = {} }
           local t, seen = { [second] = 1, z = 1, [9] = 1, [true] = 1, [first] = 1, [2.5] = 1, a = 1, 1, gone = 1 }, {}
           for key in pairs(t) do
             t.gone, t.added, seen[#seen + 1] = nil, 1, type(key) == "userdata" and key.name or tostring(key)
           end
           for field in pairs(second.Health) do seen[#seen + 1] = field end
           for key in pairs(setmetatable({}, { __pairs = function() return ipairs { "x" } end })) do
             seen[#seen + 1] = key
           end
           same(table.concat(seen, " "), "1 9 2nd z true 1st 2.5 a hp max 1")"#,
    );
}

#[test]
fn what_a_called_function_gives_the_world_is_state() {
    let mut game = Game::new();
    game.run("world:save('before') function begin() timer = world:every(1, print) end");
    game.scripts.call::<()>(&mut game.world, "begin", ()).unwrap();
    game.run("world:save('s') world:restore('s') assert(timer.active)");
    game.run("local kept = timer world:restore('before') assert(not kept.active and not timer)");
}

#[test]
fn a_script_s_warnings_are_the_world_s() {
    let (mut game, (sender, warnings)) = (Game::new(), std::sync::mpsc::channel());
    game.world.set_warning_handler(move |text| sender.send(text.to_owned()).unwrap());
    game.run("warn('@on') for _ = 1, 2 do warn('low ', 'fuel') end raises(function() warn() end, 'a string')");
    assert_eq!(warnings.try_iter().collect::<Vec<_>>(), ["test.lua:1: low fuel"]);
}
