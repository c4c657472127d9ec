//! A whole game in Lua: movers follow their targets, and 1% of them are replaced in each tick.

use undangle::World;
use undangle_lua::Scripts;

use super::lua::{on_luajit, on_mlua, ours};
use crate::harness::{Contender, Role, Sample, timed};

/// How many ticks make a round. The collector has to run in it, or its cost would be left out.
const TICKS: usize = 20;

/// The rules, with a part for each `$`. They are exact in floats, and the same in any order.
const GAME: &str = "
    local movers, seed = {}, 1
    local function pick()
      seed = seed * 16807 % 2147483647
      return seed % N + 1
    end
    $define
    local function populate()
      for i = 1, N do movers[i] = spawn(i, nil) end
      for i = 1, N do movers[i].Follow.target = movers[pick()] end
    end
    local function tick()
      $each
        local target = follow.target
        if target.valid then
          local goal = target.Position
          v.x = goal.x > p.x and 1.0 or -1.0
          v.y = goal.y > p.y and 1.0 or -1.0
        end
      end
      $each
        p.x = p.x + v.x
        p.y = p.y + v.y
      end
      for _ = 1, N / 100 do
        local i, target = pick(), movers[pick()]
        despawn(movers[i])
        movers[i] = spawn(i, target)
      end
    end
    function checksum()
      local sum = 0
      for i = 1, N do sum = sum + movers[i].Position.x + movers[i].Position.y end
      return sum
    end";

const ON_UNDANGLE: [&str; 3] = [
    "world:component('Position', { x = 0, y = 0 })
    world:component('Heading', { x = 0, y = 0 })
    world:component('Follow', { target = world.none })
    local function spawn(i, target)
      return world:spawn {
        Position = { x = i % 1024 + 0.0, y = i % 77 + 0.0 },
        Heading = { x = 1.0, y = 0.0 },
        Follow = { target = target },
      }
    end
    local function despawn(e) e:despawn() end",
    "for _, p, v, follow in world:each('Position', 'Heading', 'Follow') do",
    "for _, p, v in world:each('Position', 'Heading') do",
];

const ON_TABLES: [&str; 3] = [
    "local function spawn(i, target)
      return {
        valid = true,
        Position = { x = i % 1024 + 0.0, y = i % 77 + 0.0 },
        Heading = { x = 1.0, y = 0.0 },
        Follow = { target = target },
      }
    end
    local function despawn(e) e.valid, e.Follow = false, nil end",
    "for i = 1, #movers do
        local e = movers[i]
        local p, v, follow = e.Position, e.Heading, e.Follow",
    "for i = 1, #movers do
        local e = movers[i]
        local p, v = e.Position, e.Heading",
];

fn rules([define, steering, moving]: [&str; 3]) -> String {
    GAME.replace("$define", define).replacen("$each", steering, 1).replace("$each", moving)
}

/// The cost is for each mover in each tick.
pub fn game(n: usize) -> Vec<Contender> {
    let play = |parts| {
        // After 200 ticks the share of dead targets, a half, hardly grows.
        format!(
            "{}
            populate()
            for _ = 1, 200 do tick() end
            function round() for _ = 1, {TICKS} do tick() end end",
            rules(parts)
        )
    };
    let mut all = vec![
        ours("undangle", Role::Ours, n, &play(ON_UNDANGLE)),
        on_mlua("Lua tables", Role::Peer, n, mlua::Lua::new(), &play(ON_TABLES)),
    ];
    all.extend(on_luajit(n, &play(ON_TABLES)));
    all.into_iter().map(|contender| contender.for_each_of(TICKS)).collect()
}

/// The worst of a round's ticks against their median, in nanoseconds for each mover.
pub fn pauses(n: usize) -> Vec<Contender> {
    // Enough for more than a whole cycle of the collector.
    const TICKS: usize = 150;
    let ticks = |name, role, pick: fn(&[f64]) -> f64| {
        let mut world = World::new();
        world.set_strict(true);
        let scripts = Scripts::new(&mut world).unwrap();
        scripts.set_global(&world, "N", &n).unwrap();
        let source = rules(ON_UNDANGLE) + " populate() world:system('play', tick)";
        scripts.run(&mut world, "game.lua", source).unwrap();
        Contender::new(name, role, move || {
            let mut costs = [(); TICKS].map(|()| timed(n, || world.step(1.0).unwrap()).0);
            costs.sort_by(f64::total_cmp);
            Sample::new(pick(&costs), scripts.call(&mut world, "checksum", ()).unwrap())
        })
    };
    vec![
        ticks("undangle", Role::Ours, |sorted| sorted[TICKS - 1]),
        ticks("the median tick", Role::Peer, |sorted| sorted[TICKS / 2]),
    ]
}
