//! Rows that run Lua, against the same written on plain mlua.
//!
//! Each script defines `round()`, which does `N` operations, and `checksum()`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use mlua::{Function, Lua, UserData, UserDataFields, UserDataMethods};
use undangle::{Reflect, World};
use undangle_lua::Scripts;

use crate::harness::{Contender, Role, Sample, timed};

#[derive(Reflect)]
pub(super) struct Health {
    pub(super) hp: i64,
}

#[derive(Reflect)]
#[reflect(name = "Point")]
pub(super) struct Position {
    pub(super) x: f32,
    pub(super) y: f32,
}

#[derive(Reflect)]
pub(super) struct Velocity {
    pub(super) x: f32,
    pub(super) y: f32,
}

impl UserData for Health {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("get_hp", |_, health, ()| Ok(health.hp));
    }
}

/// Apart from `Health`, because a type with fields makes mlua's method lookup slower.
struct HealthFields(i64);

impl UserData for HealthFields {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("hp", |_, health| Ok(health.0));
    }
}

/// It holds its values itself, so it is spared the lookup that a real proxy makes.
struct VectorProxy([f32; 2]);

impl UserData for VectorProxy {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        for (axis, name) in ["x", "y"].into_iter().enumerate() {
            fields.add_field_method_get(name, move |_, vector| Ok(vector.0[axis]));
            fields.add_field_method_set(name, move |_, vector, value| {
                vector.0[axis] = value;
                Ok(())
            });
        }
    }
}

/// Every contender runs this first, which also warms it up.
const GARBAGE_OF_A_ROUND: &str = "
    round()
    collectgarbage('stop')
    local before = collectgarbage('count')
    round()
    garbage = (collectgarbage('count') - before) * 1024 / N
    collectgarbage('restart')";

pub(super) fn ours(name: &'static str, role: Role, n: usize, source: &str) -> Contender {
    let mut world = World::new();
    world.set_strict(true);
    let scripts = Scripts::new(&mut world).unwrap();
    scripts
        .add_entity_method("get_hp", |world, entity, ()| Ok(world.get::<Health>(entity)?.hp))
        .unwrap();
    scripts.set_global(&world, "N", &n).unwrap();
    scripts.run(&mut world, name, format!("{source} {GARBAGE_OF_A_ROUND}")).unwrap();
    let garbage = scripts.global(&world, "garbage").unwrap();
    Contender::new(name, role, move || {
        let (cost, ()) = timed(n, || scripts.call(&mut world, "round", ()).unwrap());
        Sample { cost, garbage, checksum: scripts.call(&mut world, "checksum", ()).unwrap() }
    })
}

pub(super) fn on_mlua(
    name: &'static str,
    role: Role,
    n: usize,
    lua: Lua,
    source: &str,
) -> Contender {
    lua.globals().set("N", n).unwrap();
    lua.load(format!("{source} {GARBAGE_OF_A_ROUND}")).exec().unwrap();
    Contender::new(name, role, move || {
        let function = |name| lua.globals().get::<Function>(name).unwrap();
        let (cost, ()) = timed(n, || function("round").call(()).unwrap());
        Sample::new(cost, function("checksum").call(()).unwrap())
    })
}

/// The same script in another process, if `luajit` is installed. It is the ceiling for any Lua.
pub(super) fn on_luajit(n: usize, source: &str) -> Option<Contender> {
    let program = format!(
        "N = {n} {source} {GARBAGE_OF_A_ROUND}
        for _ in io.lines() do
          local started = os.clock()
          round()
          print(string.format('%.17g %.17g', (os.clock() - started) * 1e9 / N, checksum()))
          io.stdout:flush()
        end"
    );
    let mut command = Command::new("luajit");
    command.args(["-e", &program]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().ok()?;
    let mut answers = BufReader::new(child.stdout.take()?).lines();
    Some(Contender::new("LuaJIT", Role::Reference, move || {
        writeln!(child.stdin.as_ref().unwrap()).unwrap();
        let answer = answers.next().expect("LuaJIT has failed").unwrap();
        let (cost, checksum) = answer.split_once(' ').unwrap();
        Sample::new(cost.parse().unwrap(), checksum.parse().unwrap())
    }))
}

fn plain(name: &'static str, role: Role, n: usize, source: &str) -> Contender {
    let lua = Lua::new();
    let globals = lua.globals();
    globals.set("health", Health { hp: 7 }).unwrap();
    globals.set("health_fields", HealthFields(7)).unwrap();
    globals
        .set("vector", lua.create_function(|_, (x, y)| Ok(VectorProxy([x, y]))).unwrap())
        .unwrap();
    on_mlua(name, role, n, lua, source)
}

/// A script that evaluates `expression` on the `object` that `setup` leaves.
fn summing(setup: &str, expression: &str) -> String {
    format!(
        "{setup}
        local total
        function round()
          local object, sum = object, 0
          for _ = 1, N do sum = sum + {expression} end
          total = sum
        end
        function checksum() return total end"
    )
}

const CALL: &str = "object:get_hp()";

fn our_method(n: usize) -> Contender {
    ours("undangle", Role::Ours, n, &summing("object = world:spawn { Health = { hp = 7 } }", CALL))
}

pub fn method(n: usize) -> Vec<Contender> {
    vec![our_method(n), plain("unchecked mlua", Role::Peer, n, &summing("object = health", CALL))]
}

/// The usual way to make a handle safe: a table with the reference and a flag, and a wrapper that
/// checks the flag.
pub fn method_wrapper(n: usize) -> Vec<Contender> {
    let wrapped = |name, index: &str| {
        let setup = format!(
            "local function wrap(method)
               return function(self, ...)
                 if not self.isValid then error('handle is not valid', 2) end
                 return method(self.ref, ...)
               end
             end
             local wrappers = {{}}
             object = setmetatable({{ ref = health, isValid = true }}, {{ __index = {index} }})"
        );
        plain(name, Role::Peer, n, &summing(&setup, CALL))
    };
    let memoized = "function(self, name)
        local wrapper = wrappers[name]
        if not wrapper then wrapper = wrap(self.ref[name]); wrappers[name] = wrapper end
        return wrapper
      end";
    vec![
        our_method(n),
        wrapped("stored", "{ get_hp = wrap(health.get_hp) }"),
        wrapped("memoized", memoized),
        wrapped("closure per call", "function(self, name) return wrap(self.ref[name]) end"),
    ]
}

pub fn field(n: usize) -> Vec<Contender> {
    let setup = "object = world:spawn { Health = { hp = 7 } }.Health";
    vec![
        ours("undangle", Role::Ours, n, &summing(setup, "object.hp")),
        plain("mlua getter", Role::Peer, n, &summing("object = health_fields", "object.hp")),
    ]
}

const MOVE: &str = "p.x = p.x + v.x * dt; p.y = p.y + v.y * dt";

const RUST_COMPONENTS: &str = "local P, V = 'Point', 'Velocity'";
const SCRIPT_COMPONENTS: &str = "local P, V = 'Place', 'Speed'
    world:component(P, { x = 0, y = 0 })
    world:component(V, { x = 0, y = 0 })";

/// Spawns `N` movers with the components `P` and `V`, which `setup` names.
fn our_movers(setup: &str, round: &str) -> String {
    format!(
        "{setup}
        for i = 1, N do world:spawn {{ [P] = {{ x = i % 1024 + 0.0, y = 0.0 }}, [V] = {{ x = 2.0, y = 4.0 }} }} end
        local movers = world:query(P, V)
        local fields = movers:fields(P .. '.x', P .. '.y', V .. '.x', V .. '.y')
        function round() local dt = 0.5; {round} end
        function checksum()
          local sum = 0
          for _, p in movers:each() do sum = sum + p.x + p.y end
          return sum
        end"
    )
}

/// Keeps `N` movers in two arrays. `setup` defines `vector(x, y)`.
fn plain_movers(setup: &str) -> String {
    format!(
        "{setup}
        local positions, velocities = {{}}, {{}}
        for i = 1, N do positions[i], velocities[i] = vector(i % 1024 + 0.0, 0.0), vector(2.0, 4.0) end
        function round()
          local dt = 0.5
          for i = 1, #positions do local p, v = positions[i], velocities[i]; {MOVE} end
        end
        function checksum()
          local sum = 0
          for _, p in ipairs(positions) do sum = sum + p.x + p.y end
          return sum
        end"
    )
}

fn each_mover() -> String {
    format!("for _, p, v in movers:each() do {MOVE} end")
}

pub fn system_native(n: usize) -> Vec<Contender> {
    let by_fields =
        "for e, x, y, vx, vy in fields:each() do fields:set(e, x + vx * dt, y + vy * dt) end";
    vec![
        ours("undangle", Role::Ours, n, &our_movers(RUST_COMPONENTS, &each_mover())),
        ours("ours with fields", Role::Reference, n, &our_movers(RUST_COMPONENTS, by_fields)),
        plain("mlua proxies", Role::Peer, n, &plain_movers("")),
    ]
}

pub fn system_script(n: usize) -> Vec<Contender> {
    let tables = "local function vector(x, y) return { x = x, y = y } end";
    let mut all = vec![
        ours("undangle", Role::Ours, n, &our_movers(SCRIPT_COMPONENTS, &each_mover())),
        plain("Lua tables", Role::Peer, n, &plain_movers(tables)),
    ];
    all.extend(on_luajit(n, &plain_movers(tables)));
    all
}

/// One movement loop in its fastest form, against arrays of numbers.
pub fn bulk(n: usize) -> Vec<Contender> {
    let update = "fields:update(function(x, y, vx, vy) return x + vx * dt, y + vy * dt end)";
    let arrays = "
        local xs, ys, vxs, vys = {}, {}, {}, {}
        for i = 1, N do xs[i], ys[i], vxs[i], vys[i] = i % 1024 + 0.0, 0.0, 2.0, 4.0 end
        function round()
          local dt, x, y, vx, vy = 0.5, xs, ys, vxs, vys
          for i = 1, #x do x[i] = x[i] + vx[i] * dt; y[i] = y[i] + vy[i] * dt end
        end
        function checksum()
          local sum = 0
          for i = 1, N do sum = sum + xs[i] + ys[i] end
          return sum
        end";
    let mut all = vec![
        ours("undangle", Role::Ours, n, &our_movers(SCRIPT_COMPONENTS, update)),
        ours("ours on Rust components", Role::Reference, n, &our_movers(RUST_COMPONENTS, update)),
        plain("Lua arrays", Role::Peer, n, arrays),
    ];
    all.extend(on_luajit(n, arrays));
    all
}
