-- The war banner. Every hero who stands near it holds it, and no code takes it down: the world
-- despawns it when the last of them walks away or dies.

local units = require "units"

local banner = {}

local RADIUS = 2

local standing = world:query("Aura", "Cell")

---@param flag Entity
local function muster(flag)
  for hero in units.of("Heroes"):each() do
    local blessing = world:query("Effect"):among(hero:children()):linked("BoundTo", flag):first()
    local is_near = battle.distance(hero.Cell, flag.Cell) <= flag.Aura.radius
    if is_near and not blessing then
      hero:hold(flag)
      blessing = world:spawn { name = "Rallied", parent = hero, Effect = { mark = "Blessing", might = 1, armour = 1 } }
      blessing:link("BoundTo", flag)
    elseif blessing and not is_near then
      hero:release(flag)
      blessing:despawn()
    end
  end
end

---Call it when a hero has come or gone.
function banner.muster()
  for flag in standing:each() do muster(flag) end
end

function banner.furl()
  for flag in standing:each() do flag:despawn() end
end

---@return boolean
function banner.is_standing()
  return standing:count() > 0
end

---@param cell Cell
function banner.plant(cell)
  banner.furl()
  local flag = world:spawn { name = "War Banner", Figure = "Banner", Cell = cell, Aura = { radius = RADIUS } }
  flag:on("despawn", function() world:emit("news", "The banner falls") end)
  muster(flag)
end

world:on_any("arrived", banner.muster)

return banner
