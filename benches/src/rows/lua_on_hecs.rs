//! Rows that run one script both on undangle and on a plain binding of hecs with mlua.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mlua::{
    AnyUserData, AppDataRefMut, Function, Lua, Table, UserData, UserDataFields, UserDataMethods,
};

use super::lua::{Health, Position, Velocity, on_mlua, ours};
use crate::harness::{Contender, Role};

/// What the binding keeps. Unlike undangle, it gives an entity a new object each time, accepts
/// misspelt keys, and cannot cancel a timer.
#[derive(Default)]
struct Game {
    world: hecs::World,
    builder: hecs::EntityBuilder,
    time: f64,
    /// The bits of each timer's due time, and its key among `timers`.
    queue: BinaryHeap<Reverse<(u64, slotmap::DefaultKey)>>,
    timers: slotmap::SlotMap<slotmap::DefaultKey, (hecs::Entity, AnyUserData, Function)>,
}

fn game(lua: &Lua) -> AppDataRefMut<'_, Game> {
    lua.app_data_mut().expect("it is set before any script runs")
}

struct WorldObject;
struct Handle(hecs::Entity);
struct HealthOf(hecs::Entity);

impl UserData for WorldObject {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("spawn", |lua, _, template: Table| {
            let Game { world, builder, .. } = &mut *game(lua);
            if let Some(fields) = template.raw_get::<Option<Table>>("Point")? {
                builder.add(Position { x: fields.raw_get("x")?, y: fields.raw_get("y")? });
            }
            if let Some(fields) = template.raw_get::<Option<Table>>("Velocity")? {
                builder.add(Velocity { x: fields.raw_get("x")?, y: fields.raw_get("y")? });
            }
            if let Some(fields) = template.raw_get::<Option<Table>>("Health")? {
                builder.add(Health { hp: fields.raw_get("hp")? });
            }
            Ok(Handle(world.spawn(builder.build())))
        });
        methods.add_method("count", |lua, _, ()| Ok(game(lua).world.len()));
        methods.add_method("step", |lua, _, ticks: usize| (0..ticks).try_for_each(|_| tick(lua)));
    }
}

fn tick(lua: &Lua) -> mlua::Result<()> {
    game(lua).time += 1.0 / 60.0;
    loop {
        let mut game = game(lua);
        let is_due = |&&Reverse((due, _)): &&_| f64::from_bits(due) <= game.time;
        let Some(&Reverse((_, key))) = game.queue.peek().filter(is_due) else { return Ok(()) };
        game.queue.pop();
        let (owner, handle, callback) = game.timers.remove(key).expect("it is in the queue");
        if game.world.contains(owner) {
            drop(game);
            callback.call::<()>(handle)?;
        }
    }
}

impl UserData for Handle {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("Health", |lua, &Self(entity)| {
            Ok(game(lua).world.satisfies::<&Health>(entity).then_some(HealthOf(entity)))
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods
            .add_method("despawn", |lua, handle, ()| Ok(game(lua).world.despawn(handle.0).is_ok()));
        methods.add_function(
            "after",
            |lua, (handle, seconds, callback): (AnyUserData, f64, Function)| {
                let (owner, game) = (handle.borrow::<Self>()?.0, &mut *game(lua));
                let key = game.timers.insert((owner, handle, callback));
                game.queue.push(Reverse(((game.time + seconds).to_bits(), key)));
                Ok(())
            },
        );
    }
}

impl UserData for HealthOf {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("hp", |lua, health| {
            game(lua)
                .world
                .query_one_mut::<&Health>(health.0)
                .map(|it| it.hp)
                .map_err(mlua::Error::external)
        });
    }
}

fn on_both(n: usize, source: &str) -> Vec<Contender> {
    let lua = Lua::new();
    lua.set_app_data(Game::default());
    lua.globals().set("world", WorldObject).unwrap();
    vec![
        ours("undangle", Role::Ours, n, source),
        on_mlua("mlua and hecs", Role::Peer, n, lua, source),
    ]
}

/// One spawn from a template of three Rust components, and one despawn.
pub fn spawn(n: usize) -> Vec<Contender> {
    on_both(
        n,
        "local template = { Point = { x = 1, y = 2 }, Velocity = { x = 0.5, y = 0 }, Health = { hp = 7 } }
        local entities, most = {}, 0
        function round()
          for i = 1, N do entities[i] = world:spawn(template) end
          most = world:count() + entities[N].Health.hp
          for i = 1, N do entities[i]:despawn() end
        end
        function checksum() return most - 2 * world:count() end",
    )
}

/// `e.Health.hp`, on each entity in turn.
pub fn component(n: usize) -> Vec<Contender> {
    on_both(
        n,
        "local entities, total = {}, 0
        for i = 1, N do entities[i] = world:spawn { Health = { hp = i } } end
        function round()
          local sum = 0
          for i = 1, N do sum = sum + entities[i].Health.hp end
          total = sum
        end
        function checksum() return total end",
    )
}

/// Setting a timer on each entity, and firing it within the next second.
pub fn timer(n: usize) -> Vec<Contender> {
    on_both(
        n,
        "local entities, fired = {}, 0
        for i = 1, N do entities[i] = world:spawn {} end
        local function ring(e) if e then fired = fired + 1 end end
        function round()
          for i = 1, N do entities[i]:after(i * 7919 % N / N, ring) end
          world:step(61)
        end
        function checksum() return fired end",
    )
}
