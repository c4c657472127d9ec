//! The Lua that programs are put together from. `pools.lua` and `game.lua` define what it names.

/// The global arrays that keep values from one statement to the next.
pub const POOLS: &[&str] = &["entity", "part", "query", "token", "map", "layer", "prefab", "other"];
pub const POOL_LEN: usize = 8;

pub const COMPONENTS: &[&str] = &[
    "Quest",
    "Health",
    "Inventory",
    "Brain",
    "Plan",
    "Marked",
    "Placed",
    "Fields",
    "Weather",
    "A",
];
pub const RELATIONS: &[&str] = &["Follows", "Likes", "Follows", "Likes", "A"];
pub const EVENTS: &[&str] = &[
    "alarm",
    "despawn",
    "restored",
    "reloaded",
    "object_placed",
    "level_loaded",
    "level_unloading",
];
pub const IDS: &[&str] = &["king", "dog", "heir", "fallen", "old/A/#1"];
pub const HANDLERS: &[&str] = &["ring", "patrol", "A"];
pub const MAPS: &[&str] = &["old.ldtk", "./old.ldtk", "../old.ldtk", "game.lua"];
pub const PATHS: &[&str] =
    &["Health.hp", "Health.max", "Quest.done", "Quest.giver", "Brain.plan", "Inventory.worn.name"];
/// For levels, saves, systems and whatever else a script names.
pub const NAMES: &[&str] = &["A", "B", "hills", "Quest", "Health", "done"];

/// The fields of components, objects and tables of options.
#[rustfmt::skip]
pub const KEYS: &[&str] = &[
    "hp", "max", "giver", "steps", "done", "items", "worn", "stock", "range", "corners", "tags",
    "plan", "patient", "threat", "seen", "home", "notes", "Chase", "Later", "Walk", "Idle", "variant",
    "x", "wind", "omen", "points", "name", "parent", "level", "uid", "state", "valid", "active",
    "time_scale", "tick", "layers", "fields", "init", "run", "before", "after", "on_target_death",
    "despawn", "prefix",
];

/// Without `__len`: `table.insert` outlasts the budget on a table of absurd length, as documented.
pub const METAMETHODS: &[&str] = &["__index", "__newindex", "__pairs", "__tostring", "__call"];

/// Each has the function `f` called from somewhere delicate, which a callback that is made at random
/// seldom is. `e` is an entity, and `name` that of a component.
pub const SETTINGS: &[&str] = &[
    "e:on('alarm', f) e:emit('alarm', part[1])",
    "e:on('despawn', f) e:despawn()",
    "world:on_any('despawn', f) world:release(e) world:collect()",
    "world:on_add(name, f) e:add(name)",
    "world:on_add(name, f) e:recreate { [name] = {}, Quest = {}, Health = {} }",
    "world:on_add(name, f) world:instantiate(prefab[1])",
    "world:on_remove(name, f) e:remove(name)",
    "world:on_remove(name, f) e:despawn()",
    "world:on_remove(name, f) world:unload_level('A') world:load_level('A')",
    "world:on_remove(name, f) world:save('A') world:restore('A', f)",
    "world:on_any('object_placed', f) world:reset_level('A')",
    "world:on('level_unloading', f) world:unload_level('A')",
    "world:query(name):where(f):count()",
    "for a, b in world:query(name):where(f):each() do f(a, b) end",
    "e:after(0, f, e) world:step()",
    "world:system('A', f) world:step()",
    "e:task(f, e) world:step(2)",
    "e:task(function() try('world:wait', function() world:wait(0) end) f(e) end) world:step()",
    "e:task(function() f(e, world:wait_for(e, 'alarm', 1)) end) e:emit('alarm')",
    "thread = coroutine.create(f) coroutine.resume(thread, e)",
    "local _ <close> = setmetatable({}, { __close = f }) e:despawn()",
    "hoard() f(e) other[8] = nil",
];

/// Fields that exist at first, each with a value that fits. Chance would seldom find them.
pub const FIELDS: &[(&str, &str)] = &[
    ("entity[1].Health.hp", "7"),
    ("entity[2].Quest.giver", "entity[3]"),
    ("entity[2].Quest.steps", "{ part[2], [entity[1]] = storage }"),
    ("entity[2].Inventory.items", "{ {}, { tags = { 'new' } } }"),
    ("entity[2].Inventory.items[1]", "{ name = 'bow' }"),
    ("entity[2].Inventory.items[2]", "other[1]"),
    ("entity[2].Inventory.items[1].tags", "{ 'a', 'b' }"),
    ("entity[2].Inventory.worn", "{}"),
    ("entity[2].Inventory.stock.rope", "nil"),
    ("entity[2].Inventory.range", "{ -1, 0.5 }"),
    ("entity[2].Inventory.corners[2]", "1"),
    ("entity[3].Brain.plan", "{ Walk = { x = 1 } }"),
    ("entity[3].Brain.plan.Later", "'Idle'"),
    ("entity[3].Brain.patient", "part[2]"),
    ("entity[3].Brain.threat[entity[2]]", "2"),
    ("entity[3].Brain.seen[entity[1]]", "true"),
    ("entity[3].Brain.home", "'heir'"),
    ("entity[3].Brain.notes", "{ { entity[1] } }"),
    ("entity[4].Placed.points", "{ { 1, 2 } }"),
    ("entity[4].Fields.x", "entity[1]"),
    ("entity[4].parent", "entity[2]"),
    ("entity[3].level", "'A'"),
    ("a.name", "'Bo'"),
    ("part[1].done", "true"),
    ("part[2].max", "3"),
    ("part[5][1]", "{}"),
    ("other[1].name", "'club'"),
    ("other[6].wind", "2"),
    ("storage.kept", "part[3]"),
    ("world.time_scale", "2"),
];

pub const NUMBERS: &[&str] = &["1", "0", "2", "3", "0.5", "0.01"];

#[rustfmt::skip]
pub const ODDITIES: &[&str] = &[
    "nil", "true", "false", "-1", "256", "-0.0", "1e300", "(0/0)", "math.huge", "math.mininteger",
    "math.maxinteger", "''", "'\\255'", "'a\\0b'", "'1'", "long", "cyclic", "deep", "world",
    "world.none", "storage", "foreign", "thread", "print", "a", "b", "c",
];

/// Functions of the host's and of Lua's that can be given the API's objects.
#[rustfmt::skip]
pub const FUNCTIONS: &[&str] = &[
    "table.insert", "table.remove", "table.sort", "table.move", "table.unpack", "rawset", "rawget",
    "rawlen", "rawequal", "next", "pairs", "ipairs", "tostring", "setmetatable", "getmetatable",
    "error", "xpcall", "require", "collectgarbage", "math.random", "math.randomseed",
    "coroutine.create", "coroutine.wrap", "coroutine.resume", "coroutine.yield", "coroutine.close",
    "coroutine.running", "length", "hoard", "host.echo", "host.heal", "host.clear", "host.restore",
];
