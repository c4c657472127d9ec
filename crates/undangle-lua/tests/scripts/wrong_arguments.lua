-- Every function of the API, with seeded random arguments: each call works or raises a string.
world:component("Thing", { value = world.none })

world:relation("Thing", { on_target_death = "despawn" })

local function specimens()
  local e = world:spawn { Thing = {}, Health = {}, Inventory = { items = { {} } }, Plan = {} }
  local dead = world:spawn { Thing = {}, Transform = {} }
  local gone = { dead.Thing, dead.Transform, dead.Transform.pos }
  dead:despawn()
  local query = world:query("Thing"):fields("Thing.value", "Health.hp")
  return {
    world, e, query, e.Thing, e.Health, e.Inventory.items, e.Inventory.items[1], e.Plan, dead, gone[1], gone[2],
    gone[3], world.none, true, 0, 1, 2, -1, 0.5, 0 / 0, math.huge, math.mininteger, "", "Thing", "Health", "Walk",
    "hp", "value", "name", "Health.hp", "\255", {}, { e }, { Thing = {} }, { hp = {} }, function() end,
    "parent", "level", world:after(9, type), coroutine.create(type), select(4, query:each()),
  }
end

local functions = {
  rawset, setmetatable, math.random, pairs, tostring, table.insert, table.remove, coroutine.resume,
  function(object, key) return object[key] end,
  function(object, key, value) object[key] = value end,
  function(object) return #object end,
}
local methods = {
  "component spawn valid count owner resource query each system get_system remove_system "
    .. "relation collect handler after every on emit task hold release wait wait_for "
    .. "find refer forget saves delete_save prefab save_prefab instantiate migrate "
    .. "load_level unload_level reset_level is_level_loaded open_map tile_of",
  "add remove has despawn components children link unlink links linked_by hold release why_alive "
    .. "after every on watch emit task recreate",
  "with without linked unlinked where among fields set each count first list",
}
local receivers = {}
for kind, names in ipairs(methods) do
  for name in names:gmatch "%S+" do
    functions[#functions + 1] = specimens()[kind][name]
    receivers[#functions] = kind
  end
end

local successes = 0
for _ = 1, 400 do
  local values = specimens()
  local function any() return values[math.random(#values + 1)] end
  for _ = 1, 100 do
    local choice = math.random(#functions)
    local arguments = { math.random(8) > 1 and values[receivers[choice]] or any(), any(), any(), any() }
    local ok, message = pcall(functions[choice], table.unpack(arguments, 1, math.random(0, 4)))
    assert(ok or type(message) == "string")
    if ok then successes = successes + 1 end
  end
end
assert(successes > 3000 and successes < 36000, successes)
