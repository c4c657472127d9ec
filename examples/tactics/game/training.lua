-- Keeps units in step with templates.lua and abilities.lua, however those are edited.

local abilities = require "abilities"
local templates = require "templates"
local units = require "units"

---Gives a unit the abilities that its template names now. Those that it had keep their cooldown.
---@param unit Entity
local function teach(unit)
  local wanted = templates[unit.Kind.name].abilities or {}
  local known = world:query("Ability"):among(unit:children()):list()
  for number, name in ipairs(wanted) do
    local template = abilities[name] or error(("there is no ability %q"):format(name))
    local entity = known[number] or world:spawn { parent = unit, Ability = {} }
    local ability = entity.Ability
    entity.name = name
    ability.hint, ability.aim = template.hint, template.aim
    ability.range, ability.cooldown = template.range, template.cooldown
  end
  for number = #wanted + 1, #known do known[number]:despawn() end
end

local function update()
  for unit in world:each("Kind") do
    units.refit(unit)
    teach(unit)
  end
end

-- A save, or a level that was out, may be older than the scripts too.
for _, event in ipairs { "reloaded", "restored", "level_loaded" } do world:on(event, update) end

world:on_any("cast", function(ability, cast)
  abilities[ability.name].cast(cast.caster, cast.at, cast.target)
end)
