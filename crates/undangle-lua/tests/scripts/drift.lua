-- A sample of each class of the API, and how its members differ from those declared. See drift.rs.

local STANDARD_GLOBALS = [[ assert collectgarbage coroutine debug error getmetatable io ipairs load math next os
  package pairs pcall print rawequal rawget rawlen rawset require select setmetatable string table tonumber tostring
  type utf8 warn xpcall ]]
-- These are only inherited from.
local ABSTRACT = { ["undangle.Scope"] = true, ["undangle.Open"] = true, ["undangle.Closed"] = true }
local PLAIN_TYPES = { boolean = true, ["function"] = true, integer = true, number = true, string = true }

---Says whether a class has a member of that name, and gives a value of it if it can.
---@alias Probe fun(name: string): boolean, any

---@return Probe
local function object(sample)
  return function(name) return pcall(function() return sample[name] end) end
end

---@return Probe
local function plain_table(sample)
  return function(name) return sample[name] ~= nil, sample[name] end
end

local migration, report
world:save("old")
world:migrate(1, function(save) migration = save end)
world:restore("old", function(_, given) report = given end)

local map = world:open_map("keep.ldtk")
local level = map:level("Hall")
local tile = level.layers.Trim:tiles()[1]
-- These are nil in most maps.
level.world, level.background, level.background_image = "", {}, tile
tile.color_key, tile.borders, tile.tags, tile.animation, tile.colliders = {}, {}, {}, {}, {}
local rock = assert(world:open_map("coast/pier.tmj"):level("pier").layers.water:tile(0, 1))

world:read_events("probe")
world:emit("probe", true)

---@type table<string, Probe>
local PROBES = {
  Entity = object(world:spawn()),
  ["undangle.World"] = object(world),
  ["undangle.Query"] = object(world:query()),
  ["undangle.Token"] = object(world:after(1, print)),
  ["undangle.Prefab"] = object(world:prefab(world:spawn())),
  ["undangle.Migration"] = object(assert(migration)),
  ["undangle.Map"] = object(map),
  ["undangle.Layer"] = object(level.layers.Walls),
  ["undangle.Level"] = plain_table(level),
  ["undangle.Tile"] = plain_table(tile),
  ["undangle.Collider"] = plain_table(rock.colliders[1]),
  ["undangle.SaveReport"] = plain_table(report),
  ["undangle.Template"] = function(name) return (pcall(world.spawn, world, { [name] = world.none })) end,
  -- A key that is read is refused with a value of the wrong type.
  ["undangle.System"] = function(name)
    local system = { init = print, run = print }
    system[name] = true
    return not pcall(world.system, world, "probe", system)
  end,
  ["undangle.SystemOptions"] = function(name)
    local _, refusal = pcall(world.system_set, world, "probe", { [name] = true })
    return not refusal:find("unknown system option")
  end,
  ["undangle.ReadEvent"] = plain_table(world:read_events("probe")[1]),
  _G = function(name)
    return _G[name] ~= nil and name ~= "differences" and not STANDARD_GLOBALS:find("%s" .. name .. "%s")
  end,
}

---@param value any
---@param declared string
local function misfit(value, declared)
  local found = math.type(value) == "integer" and declared ~= "number" and "integer" or type(value)
  local is_comparable = value ~= nil and (PLAIN_TYPES[declared] or found == "function")
  return is_comparable and found ~= declared and ("is declared as %s, but is %s"):format(declared, found)
end

---@param classes table<string, { parent: string?, members: table<string, string> }>
---@param words string[]
---@return string[]
function differences(classes, words) -- luacheck: globals differences
  local found = {}
  for class_name, class in pairs(classes) do
    if not PROBES[class_name] and not ABSTRACT[class_name] then found[#found + 1] = class_name .. " has no sample" end
    for name, declared in pairs(class.parent and classes[class.parent].members or {}) do
      class.members[name] = declared
    end
  end
  for class_name, probe in pairs(PROBES) do
    local members = assert(classes[class_name], class_name .. " is not declared").members
    local function note(name, fault)
      if fault then found[#found + 1] = ("%s.%s %s"):format(class_name, name, fault) end
    end
    for name, declared in pairs(members) do
      local exists, value = probe(name)
      note(name, not exists and "does not exist" or misfit(value, declared))
    end
    for _, name in ipairs(words) do
      note(name, not members[name] and probe(name) and "is not declared")
    end
  end
  table.sort(found)
  return found
end
