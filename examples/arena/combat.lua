-- The systems of the battle, in the order that they run.

local armies = require "armies"

local combat = { wasted_arrows = 0 }

local CANDIDATES = 3

local soldiers = world:query("Soldier", "Position")
local marching = world:query("Soldier", "Position", "Bow", "Target"):with("Marching")
local in_range = world:query("Position", "Bow", "Target"):without("Marching")
local arrows = world:query("Arrow", "Position", "Target")

---The nearest of a few enemies chosen at random.
---@param position Position
---@param enemies Entity[]
---@return Entity
local function choose_target(position, enemies)
  local best, best_distance = enemies[1], math.huge
  for _ = 1, CANDIDATES do
    local enemy = enemies[math.random(#enemies)]
    local distance = position:distance_to(enemy.Position)
    if distance < best_distance then best, best_distance = enemy, distance end
  end
  return best
end

---Gives a target to every soldier who has none, or whose target has died.
function combat.aim()
  ---@type table<Side, Entity[]>
  local living = {}
  for _, side in ipairs(armies.SIDES) do living[side] = armies.soldiers(side):list() end

  for e, soldier, position in soldiers:each() do
    local enemies, target = living[armies.ENEMY[soldier.side]], e.Target
    if #enemies > 0 and not (target and target.who.valid) then
      e:add("Target", { who = choose_target(position, enemies) })
      e:add("Marching")
    end
  end
end

---@param dt number
function combat.advance(dt)
  for e, soldier, position, bow, target in marching:each() do
    if position:approach(target.who.Position, soldier.speed * dt, bow.range) then e:remove("Marching") end
  end
end

function combat.shoot()
  local now = world.time
  for e, position, bow, target in in_range:each() do
    if now >= bow.ready_at then
      bow.ready_at = now + bow.reload
      world:spawn { Arrow = { archer = e, damage = bow.damage }, Position = position, Target = target }
    end
  end
end

---@param arrow Arrow
---@param victim Entity
local function hit(arrow, victim)
  local soldier = victim.Soldier
  soldier.hp = soldier.hp - arrow.damage
  if soldier.hp > 0 then return end
  victim:despawn()
  -- The archer may have fallen while the arrow flew.
  if arrow.archer.valid then arrow.archer.Soldier.kills = arrow.archer.Soldier.kills + 1 end
end

---@param dt number
function combat.fly(dt)
  for e, arrow, position, target in arrows:each() do
    if not target.who.valid then
      combat.wasted_arrows = combat.wasted_arrows + 1
      e:despawn()
    elseif position:approach(target.who.Position, arrow.speed * dt, 0) then
      hit(arrow, target.who)
      e:despawn()
    end
  end
end

return combat
