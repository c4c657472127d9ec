-- Conditions of units. Each is a child of its unit, so nothing here cleans up after a death.

local effects = {}

---@param unit Entity
---@param component string
---@return Entity?
function effects.find(unit, component)
  return (world:query(component):among(unit:children()):first())
end

---A new dose replaces the old.
---@param victim Entity
---@param damage integer
---@param turns integer
function effects.poison(victim, damage, turns)
  local dose = effects.find(victim, "Poison")
    or world:spawn { name = "Poisoned", parent = victim, Effect = { mark = "Poison" } }
  dose:add("Poison", { damage = damage, turns = turns })
end

---@param unit Entity
function effects.cure(unit)
  local dose = effects.find(unit, "Poison")
  if dose then dose:despawn() end
end

world:on("turn_began", function(_, turn)
  for dose, poison in world:each("Poison") do
    local victim = assert(dose.parent)
    if victim.Unit.team == turn.team then
      victim:hurt(poison.damage, "Poison")
      poison.turns = poison.turns - 1
      if poison.turns <= 0 then dose:despawn() end
    end
  end
end)

---Makes a unit die with its master.
---@param servant Entity
---@param master Entity
function effects.bind(servant, master)
  servant:link("BoundTo", master)
  local name = "Bound to " .. (master.name or "its master")
  world:spawn { name = name, parent = servant, Effect = { mark = "Bond" } }
end

return effects
