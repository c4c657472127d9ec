-- The battle. Its host, in C, C++ or C#, defines Health and Missile, and flies the missiles.

---@class Health
---@field hp integer

---@class Missile
---@field target Health
---@field distance number

---@class Hit
---@field damage integer

--- Fires three missiles, a second apart. The host saves between two of them.
---@param _ Entity
---@param target Health
local function salvo(_, target)
  for number = 1, 3 do
    world:spawn { name = "missile " .. number, Missile = { target = target, distance = 25 } }
    print(("tick %d: missile %d is away"):format(world.tick, number))
    world:wait(1)
  end
end

world:on("new_game", function()
  local ship = world:spawn { name = "ship" }
  local health = ship:add("Health", { hp = 20 }) --[[@as Health]]

  ---@param hit Hit
  ship:on("hit", function(_, hit)
    print(("tick %d: the ship takes %d, and has %d left"):format(world.tick, hit.damage, health.hp))
  end)
  world:spawn { name = "launcher" }:task(salvo, health)
end)
