-- The rules of the battle.

local armies = require "armies"

local combat = {}

local CANDIDATES, ARROW_SPEED, BLOCK_CHANCE = 3, 300, 0.5

local soldiers = world:query("Soldier", "Position")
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
    if target.who.valid and position:approach(target.who.Position, soldier.speed * dt, bow.range) then
      e:remove("Marching")
    end
  end
end

---Each soldier's timer: looses an arrow, whose own timer lands it.
---@param archer Entity
function combat.shoot(archer)
  local target = archer.Target
  if not target or not target.who.valid or archer:has("Marching") then return end
  local arrow = world:spawn { Arrow = { archer = archer, damage = archer.Bow.damage }, Target = target }
  arrow:after(archer.Position:distance_to(target.who.Position) / ARROW_SPEED, "land")
end

---@param arrow Entity
function combat.land(arrow)
  local victim = arrow.Target.who
  if victim.valid then
    victim:emit("hit", arrow.Arrow)
  else
    storage.wasted_arrows = storage.wasted_arrows + 1
  end
  arrow:despawn()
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
