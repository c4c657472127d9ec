//! Scripts' state in snapshots.

use crate::{Game, assert_fails};

const RULES: &str = r#"
    world:component("Mob", { hp = 3, foe = world.none, loot = {} })
    storage.mobs, storage.log = {}, {}
    world:handler("bite", function(mob, data)
      local foe = mob.Mob.foe
      if world:valid(foe) then foe.hp = foe.hp - data.damage end
      data.damage = data.damage + 1
      storage.log[#storage.log % 20 + 1] = mob
    end)
    world:system("life", function()
      for mob, state in world:each("Mob") do
        if state.hp <= 0 then mob:despawn() end
      end
      local other = storage.mobs[math.random(10)]
      local mob = world:spawn { Mob = { foe = world:valid(other) and other.Mob or nil } }
      mob.Mob.loot.shared = storage.log
      mob:every(math.random() / 10 + 0.01, "bite", { damage = 1 })
      storage.mobs[math.random(10)] = mob
      if world.tick % 7 == 3 then mob.level = "cave" world:unload_level("cave") end
      if world.tick % 7 == 6 then world:load_level("cave") end
    end)
"#;

#[test]
fn a_game_that_is_rolled_back_at_every_tick_stays_the_same_as_one_that_is_not() {
    let [mut straight, mut rolled] = [(); 2].map(|()| Game::new());
    straight.run(RULES);
    rolled.run(RULES);
    for tick in 0..60 {
        let snapshot = rolled.world.snapshot().unwrap();
        assert_eq!(snapshot.skipped(), [""; 0]);
        for _ in 0..2 {
            (0..tick % 9).for_each(|_| rolled.world.step(0.03).unwrap());
            rolled.world.roll_back(&snapshot).unwrap();
            rolled.world.check_invariants();
        }
        for game in [&mut straight, &mut rolled] {
            game.world.step(0.02).unwrap();
            assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
        }
        assert_eq!(rolled.world.checksum().unwrap(), straight.world.checksum().unwrap());
    }
}

#[test]
fn what_a_script_has_kept_outside_follows_a_rollback_or_ends() {
    let mut game = Game::new();
    game.run(
        r#"world:component("Mob", { hp = 3 })
    orc = world:spawn { Mob = {} } mob = orc.Mob outside = world:transient {}"#,
    );
    let snapshot = game.world.snapshot().unwrap();
    game.run("mob.hp = 1 outside.ghost = world:spawn { Mob = {} } outside.mob, inside = outside.ghost.Mob, true");
    game.world.roll_back(&snapshot).unwrap();
    game.run("same(mob.hp, 3) same(inside, nil) world:spawn { Mob = {} } same(outside.ghost.valid, false)");
    assert_fails(
        game.try_run("return outside.mob.hp"),
        &["handle is not valid", "snapshot that lacks it"],
    );
}
