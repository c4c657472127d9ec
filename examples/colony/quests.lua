-- Goals. Each is a few closures, and finishing one offers the next.

local buildings = require "buildings"
local calendar = require "calendar"
local colony = require "colony"
local log = require "log"
local stock = require "stock"

local quests = {}

---@type { title: string, is_met: (fun(): boolean), reward: function, last_day: integer }[]
local open = {}
local completed = 0

---@param title string
---@param days integer
---@param is_met fun(): boolean
---@param reward function
local function offer(title, days, is_met, reward)
  table.insert(open, { title = title, is_met = is_met, reward = reward, last_day = calendar.day + days })
  log("New quest: %s.", title)
end

---@param good string
---@param amount integer
local function offer_gathering(good, amount)
  local before = stock.gathered(good)
  local function is_met() return stock.gathered(good) - before >= amount end
  offer(("gather %d %s"):format(amount, good), 4, is_met, function()
    stock.add("food", amount // 3)
    offer_gathering(good == "wood" and "stone" or "wood", amount + 2)
  end)
end

local function offer_housing()
  local function is_met()
    local homes = 0
    for _, building in ipairs(colony.buildings) do
      if building:is(buildings.Hut) then homes = homes + 1 end
    end
    return homes >= 2
  end
  offer("build two homes", 8, is_met, function() stock.add("stone", 5) end)
end

local function offer_thrift()
  local streak = 0
  calendar.each_dawn(function() streak = stock.amount("food") >= #colony.people and streak + 1 or 0 end)
  offer("have food for all on three mornings running", 9, function() return streak >= 3 end, offer_housing)
end

function quests.begin()
  offer_gathering("wood", 6)
  offer_thrift()
end

function quests.update()
  for i = #open, 1, -1 do
    local quest = open[i]
    if quest.is_met() then
      completed = completed + 1
      log("Quest done: %s.", quest.title)
      table.remove(open, i).reward()
    elseif calendar.day > quest.last_day then
      log("Quest failed: %s.", table.remove(open, i).title)
    end
  end
end

---@return integer
function quests.completed() return completed end

return quests
