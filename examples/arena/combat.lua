-- The rules of the battle.

local armies = require "armies"

local combat = { wasted_arrows = 0 }

local CANDIDATES, ARROW_SPEED, BLOCK_CHANCE = 3, 300, 0.5

local idle = world:query("Soldier", "Position"):without("Target")
local marching = world:query("Soldier", "Position", "Bow", "Target"):with("Marching")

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

---Gives a target to every soldier who has none.
function combat.aim()
  ---@type table<Side, Entity[]>
  local living = {}
  for e, soldier, position in idle:each() do
    local side = armies.ENEMY[soldier.side]
    living[side] = living[side] or armies.soldiers(side):list()
    if #living[side] == 0 then return end
    local enemy = choose_target(position, living[side])
    e:add("Target", { who = enemy })
    e:add("Marching")
    -- So a soldier's target is always alive. An arrow's may not be.
    e:watch(enemy, "despawn", function() e:remove("Target") end)
  end
end

---@param dt number
function combat.advance(dt)
  for e, soldier, position, bow, target in marching:each() do
    if position:approach(target.who.Position, soldier.speed * dt, bow.range) then e:remove("Marching") end
  end
end

---@param arrow Entity
local function land(arrow)
  local victim = arrow.Target.who
  if victim.valid then
    victim:emit("hit", arrow.Arrow)
  else
    combat.wasted_arrows = combat.wasted_arrows + 1
  end
  arrow:despawn()
end

---@param archer Entity
local function shoot(archer)
  local target = archer.Target
  if not target or archer:has("Marching") then return end
  local arrow = world:spawn { Arrow = { archer = archer, damage = archer.Bow.damage }, Target = target }
  arrow:after(archer.Position:distance_to(target.who.Position) / ARROW_SPEED, land)
end

---@param soldiers Entity[]
function combat.open_fire(soldiers)
  for _, soldier in ipairs(soldiers) do soldier:every(soldier.Bow.reload, shoot) end
end

---A shield stops some arrows until it breaks. One that is still whole falls with its bearer.
---@param victim Entity
---@param arrow Arrow
function combat.take_hit(victim, arrow)
  local shield = victim:children()[1]
  if shield and math.random() < BLOCK_CHANCE then
    shield.Shield.hits_left = shield.Shield.hits_left - 1
    if shield.Shield.hits_left == 0 then shield:despawn() end
    return
  end

  local soldier = victim.Soldier
  soldier.hp = soldier.hp - arrow.damage
  if soldier.hp > 0 then return end
  victim:despawn()
  -- The archer may have fallen while the arrow flew.
  if arrow.archer.valid then arrow.archer.Soldier.kills = arrow.archer.Soldier.kills + 1 end
end

return combat
