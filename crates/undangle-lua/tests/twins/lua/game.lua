-- What every generated game has: places for its state, and the limits that keep it small.

local class = require "class"

local FUEL, POOL_SIZE, MAX_TOKENS, MAX_UNITS = 16, 4, 8, 5

local game = {
  turns = 0,
  bag = { 1, 2, north = 3 },
  classes = { class.Thing },
  closures = {},
  things = { class.Thing(1) },
  units = {},
  visits = setmetatable({}, { __mode = "k" }),
  cache = setmetatable({}, { __mode = "v" }),
}

storage.bag, storage.jobs, storage.held = { east = 1, west = 2 }, {}, {}

world:component("Unit", { hp = 5, body = world.none, foe = world.none, charm = class.Thing(7), notes = {} })
world:component("Marked")
world:relation("Follows")

local fuel, tokens, names, doomed, births = FUEL, {}, {}, {}, 0

---Guards whatever could recur or multiply: it is true only a few times in each tick.
function game.spend()
  fuel = fuel - 1
  return fuel >= 0
end

function game.refuel() fuel = FUEL end

---Adds to a pool, and returns what has had to make room.
function game.put(pool, value, size)
  pool[#pool + 1] = value
  if #pool > (size or POOL_SIZE) then return table.remove(pool, 1) end
end

function game.any(pool)
  return #pool > 0 and pool[math.random(#pool)] or nil
end

function game.keep(token)
  local oldest = game.put(tokens, token, MAX_TOKENS)
  if oldest then oldest:cancel() end
end

function game.token() return game.any(tokens) end

function game.make(n)
  local thing = game.any(game.classes)(n)
  game.put(game.things, thing)
  return thing
end

function game.thing() return game.any(game.things) end

function game.kill(unit)
  doomed[unit] = true
  unit:despawn()
end

function game.spawn(n)
  births = births + 1
  local fields = { hp = n % 10, body = game.make(n), foe = game.any(game.units) }
  local unit = world:spawn { name = "unit" .. births, Unit = fields }
  names[unit] = unit.name
  local oldest = game.put(game.units, unit, MAX_UNITS)
  if oldest then game.kill(oldest) end
end

---A unit that is neither dead nor dying, or nil.
function game.unit()
  local unit = game.any(game.units)
  return not doomed[unit] and unit or nil
end

function game.owner() return game.unit() or world end

---A handle in any state, or a stand-in while there is none.
function game.handle() return game.any(game.units) or "nobody" end

---Text for any value, without its address.
function game.show(value)
  if names[value] then return names[value] .. ":" .. value.state end
  local kind = type(value)
  if kind == "table" then return getmetatable(value) and tostring(value) or "{" .. tostring(value.n) .. "}" end
  if kind == "function" or kind == "thread" or kind == "userdata" then return kind end
  return tostring(value)
end

function game.list(entries)
  local texts = {}
  for key, value in pairs(entries) do texts[#texts + 1] = game.show(key) .. "=" .. game.show(value) end
  return table.concat(texts, " ")
end

---Prints the shared state, so that a difference shows even if the checksum misses it.
function game.audit()
  print("bags", game.list(game.bag), game.list(storage.bag))
  print("things", game.list(game.things))
  local active = {}
  for i, token in ipairs(tokens) do active[i] = token.active and "+" or "-" end
  print("tokens", table.concat(active))
  for e, unit in world:each("Unit") do
    print(e.name, unit.hp, unit.body, unit.charm, game.show(unit.foe), e:has("Marked"), game.list(unit.notes))
  end
end

return game
