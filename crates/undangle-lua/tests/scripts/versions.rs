//! Saves that another version of the scripts, or another program, has made.

use undangle::{Save, World};

use crate::{Brain, Game, Health, Plan, assert_fails};

fn old_save() -> Save {
    let mut game = Game::new();
    game.run(
        r#"world:component("Purse", { coins = 0, lucky = world.none, log = {} })
           world:component("Cursed", { by = world.none })
           world:handler("tax", print)
           local hero = world:spawn { uid = "hero", Purse = { coins = 250 }, Cursed = {}, Health = { hp = 3 }, Brain = {} }
           hero.Cursed.by, hero.Brain.plan = { hero.Purse.log }, { Walk = { x = 1, y = 2 } }
           hero:after(1, "tax", { purse = hero.Purse })
           storage.coins, storage.purse, storage.log = 7, hero.Purse, hero.Purse.log"#,
    );
    game.world.save().unwrap()
}

#[test]
fn fields_come_and_go_and_an_unknown_component_is_kept() {
    let mut game = Game::new();
    game.run(r#"world:component("Purse", { lucky = "default", gems = { 1 }, log = {} })"#);
    assert_fails(game.world.restore(&old_save()), &[r#"rename_field("Purse", "coins", "gems")"#]);
    game.run(r#"world:migrate(1, function(save) save:remove_field("Purse", "coins") end)"#);
    let report = game.world.restore(&old_save()).unwrap();
    assert_eq!(report.kept, ["the component Cursed"]);
    game.run(
        r#"local purse = world:find("hero").Purse
           assert(purse == storage.purse and purse.lucky == nil and purse.gems[1] == 1)
           raises(function() return purse.coins end, "coins")"#,
    );
}

#[test]
fn a_field_that_has_gone_is_reported_and_a_misspelt_one_is_refused() {
    let mut game = Game::new();
    game.run(r#"world:component("Purse", { lucky = world.none, log = {} })"#);
    assert_eq!(game.world.restore(&old_save()).unwrap().dropped, ["the field coins of Purse"]);
    game.run(r#"world:migrate(1, function(save) save:rename_field("Purse", "conis", "log") end)"#);
    assert_fails(game.world.restore(&old_save()), &["conis", r#"did you mean "coins""#]);
}

#[test]
fn a_program_without_scripts_writes_theirs_back() {
    let mut plain = World::new();
    plain.restore(&old_save()).unwrap();
    let mut game = Game::new();
    game.run(
        r#"world:component("Purse", { coins = 0, lucky = world.none, log = {} })
           world:component("Cursed", { by = world.none })
           world:handler("tax", function(_, data) data.purse.coins = data.purse.coins - storage.coins end)"#,
    );
    game.world.restore(&old_save()).unwrap();
    let checksum = game.world.checksum().unwrap();
    game.world.restore(&plain.save().unwrap()).unwrap();
    assert_eq!(game.world.checksum().unwrap(), checksum);
    game.run(
        r#"world:step(60)
           local hero = world:find("hero")
           assert(hero.Purse.coins == 243 and hero.Cursed.by[1] == storage.log)"#,
    );
}

#[test]
fn a_script_s_migration_upgrades_storage_and_both_kinds_of_component() {
    let mut game = Game::new();
    game.run(
        r#"world:component("Wallet", { gold = 0, lucky = "default", log = {} })
           world:component("Rich")
           world:handler("levy", function(_, data) data.purse.gold = 0 end)
           storage.running, kept = true, world:transient {}
           world:migrate(1, function(save)
             assert(storage.running == nil and #save:entities() == 1)
             storage.gold, storage.coins = storage.coins / 100, nil
             save:rename("Purse", "Wallet")
             save:rename_field("Wallet", "coins", "gold")
             save:rename_handler("tax", "levy")
             save:remove("Cursed")
             save:update("Wallet", function(e, wallet)
               wallet.gold, wallet.log[1] = wallet.gold / 100, { "converted" }
               if wallet.gold > 2 then save:add(e, "Rich") end
             end)
             save:update("Health", function(_, health) return { hp = health.hp * 2, max = 6 } end)
             save:update("Brain", function(_, brain) brain.plan.Walk.x = 5 end)
             kept.save = save
           end)"#,
    );
    let report = game.world.restore(&old_save()).unwrap();
    assert_eq!(report.warnings().count(), 0);
    let hero = game.world.find("hero").unwrap();
    assert_eq!(*game.world.get::<Health>(hero).unwrap(), Health { hp: 6, max: 6 });
    assert!(matches!(game.world.get::<Brain>(hero).unwrap().plan, Plan::Walk { x: 5, y: 2 }));
    game.run(
        r#"local hero = world:find("hero")
           assert(hero.Rich and hero.Wallet == storage.purse and hero.Wallet.gold == 2.5 and hero.Wallet.lucky == nil)
           assert(storage.gold == 0.07 and storage.log == hero.Wallet.log and storage.log[1][1] == "converted")
           world:step(60)
           same(hero.Wallet.gold, 0)
           raises(function() kept.save:remove("Rich") end, "over")"#,
    );
    assert_eq!(game.world.save().unwrap().version(), 1);
}

#[test]
fn a_script_s_migration_that_fails_loses_nothing() {
    let faults = [
        ("error('no')", "test.lua:2: no"),
        ("pcall(world.spawn, world, {})", "during a migration"),
        ("storage = 5", "storage must be a table"),
        ("save:update('Health', function() return { hp = 300 } end)", "Health.hp"),
        ("save:add(save:entities()[1], 'Health', {})", "Health twice"),
    ];
    for (step, reason) in faults {
        let mut game = Game::new();
        game.run(&format!("storage.mine = world:spawn {{}}\nworld:migrate(1, function(save) storage.mine = 1 {step} end)"));
        let checksum = game.world.checksum().unwrap();
        assert_fails(game.world.restore(&old_save()), &[reason]);
        assert_eq!(game.world.checksum().unwrap(), checksum);
    }
}

#[test]
fn timers_from_an_init_that_a_restore_has_overtaken_fire_as_in_an_unbroken_run() {
    let source = "storage.ticks = {}
                  local function note() table.insert(storage.ticks, world.tick) end
                  world:system('s', { init = function() world:every(1, note) world:after(0.2, note) world:after(1.5, note) end })";
    let [mut first, mut second] = [Game::new(), Game::new()];
    first.run(&format!("{source} world:step(30)"));
    second.run(source);
    second.world.restore(&first.world.save().unwrap()).unwrap();
    for mut game in [first, second] {
        game.run("world:step(100) same(table.concat(storage.ticks, ' '), '12 60 90 120')");
    }
}

#[test]
fn what_was_kept_of_a_component_goes_once_the_entity_has_had_the_real_one() {
    let mut game = Game::new();
    game.world.restore(&old_save()).unwrap();
    game.run(
        r#"world:component("Purse", { coins = 0 })
           world:component("Cursed", { by = world.none })
           local hero = world:find("hero")
           hero:add("Purse")
           hero:remove("Purse")
           world:save("s")
           world:restore("s")
           assert(hero.Cursed and not hero.Purse)"#,
    );
}

#[test]
fn a_migration_cannot_touch_the_running_game() {
    let mut game = Game::new();
    game.world.insert_resource(Health { hp: 1, max: 1 });
    game.run(
        r#"world:component("Purse", { coins = 1 })
           local hero = world:spawn { uid = "hero", Purse = {}, Health = { hp = 1 } }
           local health, timer = hero.Health, world:after(9, print)
           storage.health = health
           world:save("old")
           world:migrate(1, function(save)
             local e = save:entities()[1]
             for _, write in ipairs {
               function() e.Purse.coins = 2 end,
               function() e:components().Purse.coins = 2 end,
               function() for _, purse in world:each("Purse") do purse.coins = 2 end end,
               function() health.hp = 2 end,
               function() world:resource("Health").hp = 2 end,
               function() e.name = "changed" end,
               function() e:emit("hit") end,
               function() timer:cancel() end,
               function() world.time_scale = 0 end,
             } do
               local _, message = pcall(write)
               assert(message:find "a migration cannot use the running game", message)
             end
             assert(e == world:refer("hero") and e.uid)
             error("all refused")
           end)
           world:restore("old", function(_, message) refusal = message end)
           assert(refusal:find "all refused", refusal)
           assert(hero.Purse.coins == 1 and health.hp == 1 and timer.active)
           health.hp = 3"#,
    );
}
