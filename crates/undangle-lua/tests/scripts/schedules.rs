//! Sets, conditions, game states, schedules and readers in scripts, also through saves and reloads.

use serde::{Deserialize, Serialize};
use undangle::NewGame;
use undangle::prelude::*;

use crate::{Game, assert_fails};

const RULES: &str = r#"
    world:component("Torch", { fuel = 2 })
    world:relation("Lit")
    world:game_states("Sky", { "day", "night" })
    local log, budget = {}, 3
    local function note(text) log[#log + 1] = text end
    function story() return table.concat(log, " ") end

    world:system("listen", function()
      for _, event in ipairs(world:read_events("spark")) do note("spark" .. event.data.size) end
      for _, torch in ipairs(world:read_removed("Torch")) do note(torch.state) end
    end, { before = "chores" })
    world:system_set("chores", { in_state = "Sky.night", run_if = function() return budget > 0 end })
    world:system("burn", function()
      budget = budget - 1
      for torch, state in world:each("Torch") do
        state.fuel = state.fuel - 1
        world:emit("spark", { size = torch:link_data("Lit", torch).heat + state.fuel })
        if state.fuel == 0 then torch:despawn() end
      end
    end, { set = "chores" })
    world:system("dusk", function()
      local torch = world:spawn { Torch = {} }
      torch:link("Lit", torch, { heat = world.tick })
      note("dusk")
    end, { on_enter = "Sky.night" })
    world:system("dawn", function() note("dawn") end, { on_exit = "Sky.night" })
    world:system("turn", function(dt) note(dt) end, { schedule = "turn" })
    world:system("sky", function()
      if world.tick % 4 ~= 1 then return end
      world:set_game_state("Sky", world:game_state("Sky") == "day" and "night" or "day")
      world:run_schedule("turn", 0.5)
    end)
"#;

const STORY: &str = "0.5 dusk spark3 spark2 dead 0.5 dawn 0.5 dusk";

fn load(text: &'static str) -> Game {
    let mut game = Game::new();
    game.scripts.load_with(&mut game.world, "main.lua", move |_: &str| Ok(text.into())).unwrap();
    game
}

#[test]
fn a_game_with_all_of_them_goes_on_from_any_tick() {
    const TICKS: usize = 11;
    for saved_at in 0..TICKS {
        let (mut game, mut twin) = (load(RULES), load(RULES));
        game.world.emit(Scope::World, NewGame).unwrap();
        (0..saved_at).for_each(|_| game.world.step(1.0).unwrap());
        twin.world.restore(&game.world.save().unwrap()).unwrap();
        let snapshot = game.world.snapshot().unwrap();
        (0..5).for_each(|_| game.world.step(1.0).unwrap());
        game.world.roll_back(&snapshot).unwrap();
        for _ in saved_at..TICKS {
            game.world.step(1.0).unwrap();
            twin.world.step(1.0).unwrap();
            assert_eq!(game.world.checksum().unwrap(), twin.world.checksum().unwrap());
        }
        twin.scripts.reload(&mut twin.world).unwrap();
        for game in [&mut game, &mut twin] {
            assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
            game.run(&format!("same(story(), {STORY:?}) same(world:game_state('Sky'), 'night')"));
        }
    }
}

#[test]
fn scripts_and_rust_share_states_sets_and_events() {
    #[derive(GameState, Clone, Copy, PartialEq, Debug)]
    enum Phase {
        Plan,
        Fight,
    }
    #[derive(Event, Serialize, Deserialize)]
    struct Shout(u8);
    #[derive(Reflect, Serialize, Deserialize)]
    struct Noise(u8);

    let mut game = Game::new();
    game.world.define_game_state::<Phase>().unwrap();
    game.world.insert_resource(Noise(0));
    let hear = |shouts: EventReader<Shout>, mut noise: ResMut<Noise>| {
        shouts.read().for_each(|it| noise.0 += it.0)
    };
    game.world.add_system_ordered("hear", Order::new().in_set("ears"), hear).unwrap();
    game.run(
        r#"
        world:system_set("ears", { after = "shout", run_if = function() return world.tick ~= 2 end })
        world:system("shout", function() world:emit("shout", 1) end, { in_state = "Phase.Fight" })
        local changes = 0
        world:system("watch", function() changes = changes + (world:is_resource_changed("Noise") and 1 or 0) end)
        world:set_game_state("Phase", "Fight")
        world:step(3)
        same(world:resource("Noise")[1], 2)
        same(changes, 2)
        "#,
    );
    assert_eq!(game.world.game_state::<Phase>().unwrap(), Phase::Fight);
}

#[test]
fn wrong_options_and_states_are_refused() {
    Game::new().run(
        r#"
        world:game_states("Sky", { "day", "night" })
        raises(function() world:system("a", print, { aftre = "b" }) end, "system option", '"after"')
        raises(function() world:system("a", print, { run_if = true }) end, "run_if", "a function")
        raises(function() world:system("a", print, { in_state = "night" }) end, '"Mode.playing"')
        raises(function() world:system("a", print, { on_enter = "Sky.nigth" }) end, 'mean "night"')
        raises(function() world:system("a", print, { on_exit = "Sky.day", schedule = "x" }) end, "only one")
        raises(function() world:system_set("a", { set = "a" }) end, "cycle")
        raises(function() world:set_game_state("Skye", "day") end, 'mean "Sky"')
        raises(function() world:game_states("Sea", {}) end, "at least one")
        raises(function() world:run_schedule("frame") end, 'unknown schedule "frame"')
        world:set_game_state("Sky", "night")
        raises(function() world:game_states("Sky", { "day" }) end, '"night"')
        same(world:remove_system("a"), false)
        "#,
    );
}

#[test]
fn the_data_of_links_and_of_unread_events_counts_towards_the_memory_limit() {
    for fill in ["e:link('Knows', world:spawn {}, text)", "world:emit('rumour', text)"] {
        let mut game = Game::with(|options| options.memory = Some(8 << 20));
        let source = format!(
            "world:relation('Knows') world:read_events('rumour')
             local e, text = world:spawn {{}}, ('x'):rep(1 << 20)
             for _ = 1, 100 do {fill} end"
        );
        assert_fails(game.try_run(&source), &["memory"]);
    }
}
