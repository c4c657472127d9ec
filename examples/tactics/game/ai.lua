-- Commands the foes, and on autopilot the heroes too. Each turn is a task.

local abilities = require "abilities"
local alarm = require "alarm"
local units = require "units"

---Seconds for the player to see that the turn has changed.
local PAUSE = 0.7
local KILL_BONUS = 4

---What `unit:reach` and `battle.routes` list, nearest first.
---@class Stop
---@field cell Cell
---@field cost integer

---@class Plan
---@field worth number
---@field stand Cell
---@field at? Cell
---@field ability? Entity

---@param cell Cell
---@return string
local function key(cell)
  return cell.x .. "," .. cell.y
end

---@param unit Entity
---@param at Cell
---@param ability Entity?
---@return number
local function worth_of(unit, at, ability)
  -- The unit is not on the cell that it means to walk to yet.
  local target = battle.unit_at(at) or unit
  if ability then return abilities[ability.name].worth(unit, at, target) end
  local damage, hp = unit.Weapon.damage, target.Health.hp
  return damage >= hp and hp + KILL_BONUS or damage + 1 / hp
end

---Among equal plans, archers keep their distance and nobody walks further than need be.
---@param unit Entity
---@param stop Stop
---@return number
local function comfort(unit, stop)
  local gap = unit.Weapon.range
  for enemy in units.enemies_of(unit):each() do gap = math.min(gap, battle.distance(stop.cell, enemy.Cell)) end
  return gap * 0.1 - stop.cost * 0.01
end

---@param unit Entity
---@param stops Stop[]
---@return Plan?
local function best_action(unit, stops)
  local usable = world:query("Ability"):among(unit:children()):where(function(_, it) return it.wait == 0 end):list()
  ---@type Plan?
  local best
  for _, stop in ipairs(stops) do
    local bonus = comfort(unit, stop)
    for number = 0, #usable do
      local ability = usable[number] -- nil, for number 0, is the weapon
      for _, at in ipairs(unit:targets(stop.cell, ability)) do
        local worth = worth_of(unit, at, ability)
        if worth > 0 and (not best or worth + bonus > best.worth) then
          best = { worth = worth + bonus, stand = stop.cell, at = at, ability = ability }
        end
      end
    end
  end
  return best
end

---The nearest enemy that can be walked to; failing that, a lever; failing that, a door.
---@param unit Entity
---@return Cell?
local function goal_of(unit)
  local routes = battle.routes(unit.Cell)
  for _, wanted in ipairs { units.enemies_of(unit), world:query("Lever"), world:query("Door") } do
    ---@type table<string, true>
    local cells = {}
    for piece in wanted:each() do cells[key(piece.Cell)] = true end
    for _, stop in ipairs(routes) do
      if cells[key(stop.cell)] then return stop.cell end
    end
  end
end

---@param unit Entity
---@param stops Stop[]
---@return Plan?
local function best_advance(unit, stops)
  ---@type table<string, true>
  local reachable, goal = {}, goal_of(unit)
  for _, stop in ipairs(stops) do reachable[key(stop.cell)] = true end
  for _, stop in ipairs(goal and battle.routes(goal) or {}) do
    if reachable[key(stop.cell)] then return { worth = 0, stand = stop.cell } end
  end
end

---@async
local function wait_until_idle()
  while not battle.is_idle() do world:wait() end
end

---@async
---@param unit Entity
local function command(unit)
  local stops = unit:reach()
  local plan = best_action(unit, stops) or best_advance(unit, stops)
  if plan and key(plan.stand) ~= key(unit.Cell) then
    unit:walk_to(plan.stand)
    wait_until_idle()
    if not unit.valid then return end
    plan = best_action(unit, { { cell = unit.Cell, cost = 0 } })
  end
  if plan and plan.at then unit:act(plan.at, plan.ability) else unit:rest() end
  wait_until_idle()
end

local ready = world:query("Unit"):where(function(_, unit) return unit.is_ready end)

---@async
local function play_turn()
  for unit in ready:each() do
    if not alarm.is_awake(unit) then unit:rest() end
  end
  world:wait(PAUSE)
  wait_until_idle()
  -- A wolf that is called meanwhile is ready too.
  while ready:first() do command(assert(ready:first())) end
end

---@type undangle.Token?
local playing

world:on("turn_began", function(_, turn)
  -- Going through a door begins a turn before the last is over.
  if playing then playing:cancel() end
  if turn.team == "Foes" or battle.autopilot then playing = world:task(play_turn) end
end)
