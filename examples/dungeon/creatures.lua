-- What the hero and the monsters have in common.

local map = require "map"
local path = require "path"
local signal = require "signal"

local creatures = {}

---@class Creature
---@field roll fun(): integer its damage
---@field think function its turn

world:component("Creature", { glyph = "?", hp = 1, max_hp = 1, roll = world.none, think = world.none })
world:component("Monster")

---@type table<Entity, Cell?>
local places = {}

---Turns text like "2d4+1" into a function that rolls it.
---@param text string
---@return fun(): integer
function creatures.dice(text)
  local count, sides, bonus = text:match("^(%d+)d(%d+)%+?(%d*)$")
  count, sides, bonus = tonumber(count, 10), tonumber(sides, 10), tonumber(bonus) or 0
  return function()
    local sum = bonus
    for _ = 1, count do sum = sum + math.random(sides) end
    return sum
  end
end

---@param e Entity
---@return Cell
function creatures.place(e) return (assert(places[e])) end

---@param e Entity
---@param cell Cell?
---@return boolean moved
function creatures.move(e, cell)
  if not cell or cell.occupant then return false end
  if places[e] then places[e].occupant = nil end
  places[e], cell.occupant = cell, e
  return true
end

---@param kind { name: string, glyph: string, hp: integer, damage: string }
---@param cell Cell
---@return Entity
function creatures.spawn(kind, cell)
  local fields = { glyph = kind.glyph, hp = kind.hp, max_hp = kind.hp, roll = creatures.dice(kind.damage) }
  local e = world:spawn { name = kind.name, Creature = fields }
  creatures.move(e, cell)
  e:on("despawn", function() places[e].occupant, places[e] = nil, nil end)
  return e
end

---@param a Entity
---@param b Entity
---@return number
function creatures.distance(a, b)
  return a.valid and b.valid and map.distance(creatures.place(a), creatures.place(b)) or math.huge
end

---@param victim Entity
---@param damage integer
---@param cause string
function creatures.hurt(victim, damage, cause)
  victim.Creature.hp = victim.Creature.hp - damage
  signal.emit("hurt", victim, damage, cause)
  if victim.Creature.hp > 0 then return end
  signal.emit("slain", victim, cause)
  victim:despawn()
end

---Strikes a foe that is near, or else takes a step towards it.
---@param e Entity
---@param foe Entity
function creatures.engage(e, foe)
  if creatures.distance(e, foe) > 1 then
    creatures.move(e, path(creatures.place(e), creatures.place(foe))())
  elseif math.random(5) > 1 then
    creatures.hurt(foe, e.Creature.roll(), e.name or "something")
  end
end

function creatures.take_turns()
  for _, creature in world:each("Creature") do
    if creature.think then creature.think() end
  end
end

return creatures
