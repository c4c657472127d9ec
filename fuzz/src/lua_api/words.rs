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
pub const RELATIONS: &[&str] = &["Follows", "Likes", "A"];
pub const EVENTS: &[&str] =
    &["alarm", "despawn", "restored", "reloaded", "object_placed", "level_loaded", "level_unloading"];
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
