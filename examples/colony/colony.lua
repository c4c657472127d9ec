-- The land, and who and what is on it.

local Vector = require "lib.vector"
local buildings = require "buildings"
local log = require "log"
local stock = require "stock"

local TENT_BEDS = 3

local colony = {
  camp = Vector(0, 0),
  ---@type table<string, Vector>
  sources = { wood = Vector(14, 3), stone = Vector(-9, 15), food = Vector(-4, -11) },
  ---@type Colonist[]
  people = {},
  ---@type Building[]
  buildings = {},
  ---What is being built.
  ---@type Building?
  site = nil,
}

local wanted = { buildings.Hut, buildings.Farm, buildings.Hut, buildings.Farm, buildings.Hall, buildings.Hut }

---@return integer
function colony.beds()
  local beds = TENT_BEDS
  for _, building in ipairs(colony.buildings) do beds = beds + building.beds end
  return beds
end

---Marks out the next building, unless one is under way.
function colony.plan()
  if colony.site or #wanted == 0 then return end
  colony.site = table.remove(wanted, 1)(colony.camp + Vector(math.random(-8, 8), math.random(-8, 8)))
  log("Ground is marked for %s.", colony.site)
end

---The good that is shortest, with some disagreement among the settlers.
---@return string
function colony.need()
  local price = colony.site and colony.site.price or {}
  local best, best_lack = "food", -math.huge
  for good in pairs(colony.sources) do
    local goal = good == "food" and #colony.people or price[good] or 0
    local lack = goal - stock.amount(good) + math.random(4)
    if lack > best_lack then best, best_lack = good, lack end
  end
  return best
end

---@param dt number
function colony.update(dt)
  for _, colonist in ipairs(colony.people) do colonist:update(dt) end
end

return colony
