-- Making units from templates, and finding them.

local templates = require "templates"

local units = {}

---@param team Team.value
---@return undangle.Query
function units.of(team)
  return world:query("Unit"):where(function(_, unit) return unit.team == team end)
end

---@param unit Entity
---@return undangle.Query
function units.enemies_of(unit)
  return units.of(unit.Unit.team == "Heroes" and "Foes" or "Heroes")
end

---@param query undangle.Query
---@param cell Cell
---@param radius integer
---@return undangle.Query
function units.within(query, cell, radius)
  return query:where(function(unit) return battle.distance(unit.Cell, cell) <= radius end)
end

---The components of a new unit.
---@param kind Figure.value
---@return table
function units.components(kind)
  local template = templates[kind]
  return {
    name = template.name,
    Kind = { name = kind },
    Figure = kind,
    Unit = { team = template.team, speed = template.speed },
    Health = { hp = template.health, max = template.health },
    Weapon = { damage = template.damage, range = template.range },
  }
end

---Gives a unit the figures that its template has now. Its wounds stay, but do not kill it.
---@param unit Entity
function units.refit(unit)
  local template, health = templates[unit.Kind.name], unit.Health
  if template.health ~= health.max then
    health.hp, health.max = math.max(1, health.hp + template.health - health.max), template.health
  end
  unit.name, unit.Unit.speed = template.name, template.speed
  unit:add("Weapon", { damage = template.damage, range = template.range })
end

return units
