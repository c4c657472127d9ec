//! Saving, restoring and rolling back a game whose state is all in Lua.

use undangle::{NewGame, Scope, World};
use undangle_lua::Scripts;

use crate::harness::{Contender, Role, Sample, timed};

/// Each entity has two components, a table of its own and a reference, and a tenth have a timer.
/// `change()` writes to 1% of them.
const GAME: &str = "
    world:component('Position', { x = 0, y = 0 })
    world:component('Unit', { hp = 10, name = '', bag = {}, target = world.none })
    world:handler('heal', function(e, data) e.Unit.hp = e.Unit.hp + data.amount end)
    world:on('new_game', function()
      storage.units = {}
      for i = 1, N do
        local e = world:spawn {
          Position = { x = i / 2, y = i },
          Unit = { name = 'unit ' .. i % 100, bag = { i, 'rope' }, target = storage.units[i // 2] },
        }
        if i % 10 == 0 then e:every(5, 'heal', { amount = 1 }) end
        storage.units[i] = e
      end
    end)
    function change()
      for i = 1, N, 100 do storage.units[i].Position.x, storage.units[i].Unit.bag[1] = -1, 0 end
    end
    function checksum()
      local sum = 0
      for _, position, unit in world:each('Position', 'Unit') do sum = sum + position.x + unit.bag[1] end
      return sum
    end";

/// A contender whose round is `work` on that game, which returns the nanoseconds for each entity.
fn playing(
    name: &'static str,
    role: Role,
    n: usize,
    mut work: impl FnMut(&mut World, &Scripts) -> f64 + 'static,
) -> Contender {
    let mut world = World::new();
    world.set_strict(true);
    let scripts = Scripts::new(&mut world).unwrap();
    scripts.set_global(&world, "N", &n).unwrap();
    scripts.run(&mut world, "game.lua", GAME).unwrap();
    world.emit(Scope::World, NewGame).unwrap();
    Contender::new(name, role, move || {
        let cost = work(&mut world, &scripts);
        Sample::new(cost, scripts.call(&mut world, "checksum", ()).unwrap())
    })
}

pub fn save(n: usize) -> Vec<Contender> {
    vec![playing("undangle", Role::Ours, n, move |world, _| timed(n, || world.save().unwrap()).0)]
}

pub fn restore(n: usize) -> Vec<Contender> {
    vec![playing("undangle", Role::Ours, n, move |world, _| {
        let save = world.save().unwrap();
        timed(n, || world.restore(&save).unwrap()).0
    })]
}

/// As in a rollback session, the last snapshot is still there when the next is taken.
pub fn rollback(n: usize) -> Vec<Contender> {
    let mut last = None;
    let by_snapshot = move |world: &mut World, scripts: &Scripts| {
        let (taking, ()) = timed(n, || last = Some(world.snapshot().unwrap()));
        scripts.call::<()>(world, "change", ()).unwrap();
        taking + timed(n, || last.iter().for_each(|it| world.roll_back(it).unwrap())).0
    };
    let by_save = move |world: &mut World, scripts: &Scripts| {
        let (saving, save) = timed(n, || world.save().unwrap());
        scripts.call::<()>(world, "change", ()).unwrap();
        saving + timed(n, || world.restore(&save).unwrap()).0
    };
    vec![
        playing("undangle", Role::Ours, n, by_snapshot),
        playing("save and restore", Role::Peer, n, by_save),
    ]
}
