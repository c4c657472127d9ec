-- Foes sleep until they see a hero, and then rouse those near them.

local effects = require "effects"
local units = require "units"

local alarm = {}

local SIGHT, EARSHOT = 6, 5

---@param foe Entity
function alarm.lull(foe)
  world:spawn { name = "Asleep", parent = foe, Effect = { mark = "Sleep" }, Sleep = {} }
end

---@param unit Entity
---@return boolean
function alarm.is_awake(unit)
  return not effects.find(unit, "Sleep")
end

---@return boolean
function alarm.is_raised()
  return units.of("Foes"):where(alarm.is_awake):count() > 0
end

---@param foe Entity
---@return boolean
local function sees_a_hero(foe)
  local near = units.within(units.of("Heroes"), foe.Cell, SIGHT)
  return near:where(function(hero) return battle.in_sight(foe.Cell, hero.Cell) end):count() > 0
end

---@param foe Entity
local function raise(foe)
  world:emit("news", foe.name .. " raises the alarm!")
  for _, stop in ipairs(battle.routes(foe.Cell)) do
    if stop.cost > EARSHOT then break end
    local hearer = battle.unit_at(stop.cell)
    local sleep = hearer and effects.find(hearer, "Sleep")
    if sleep then sleep:despawn() end
  end
end

local function keep_watch()
  for sleep in world:each("Sleep") do
    local foe = assert(sleep.parent)
    if sees_a_hero(foe) then raise(foe) end
  end
end

world:on("turn_began", keep_watch)

world:on_any("arrived", function(unit)
  keep_watch()
  -- While all is quiet, walking is free.
  if not alarm.is_raised() then unit.Unit.steps = unit.Unit.speed end
end)

return alarm
