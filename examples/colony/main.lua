-- Settlers gather, build and get through twelve days.
--
--   undangle run examples/colony [--seed N] [--ticks N --save FILE] [--load FILE]
--
-- It is written as a LÖVE game is, with no thought of saves: classes, tweens, coroutines and closures,
-- with its state in the modules' own variables. It uses no entities.

local tween = require "lib.tween"
local calendar = require "calendar"
local colony = require "colony"
local log = require "log"
local quests = require "quests"
local stock = require "stock"
local Colonist = require "colonist"

local LAST_DAY = 12
local NAMES = { "Ada", "Bram", "Cleo", "Dov", "Edda", "Finn", "Gro", "Hal" }

local arrivals = 0

local function welcome()
  arrivals = arrivals + 1
  local colonist = Colonist(NAMES[arrivals])
  table.insert(colony.people, colonist)
  log("%s arrives.", colonist)
end

local function finish()
  table.sort(colony.people, function(a, b) return a.deliveries > b.deliveries end)
  for place, colonist in ipairs(colony.people) do
    print(("%d. %-5s %2d loads, %s"):format(place, colonist.name, colonist.deliveries, colonist:trade()))
  end
  print(("Buildings: %d. Quests done: %d."):format(#colony.buildings, quests.completed()))
  world:quit()
end

calendar.each_dawn(function(day)
  log("Dawn, %s. In stock: %s.", calendar.weather.name, stock.describe())
  if day > LAST_DAY then return finish() end
  if #colony.people < colony.beds() and arrivals < #NAMES then welcome() end
  colony.plan()
end)

world:on("new_game", function()
  stock.add("food", 8)
  for _ = 1, 3 do welcome() end
  colony.plan()
  quests.begin()
end)

world:system("update", function(dt)
  calendar.update(dt)
  tween.update(dt)
  colony.update(dt)
  quests.update()
end)
