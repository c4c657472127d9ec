-- A settler, whose mind is a coroutine that gets the length of each frame.

local Object = require "lib.class"
local Vector = require "lib.vector"
local tween = require "lib.tween"
local calendar = require "calendar"
local colony = require "colony"
local log = require "log"
local stock = require "stock"

local SPEED, HUNGRY = 60, 3
local TRADES = { wood = "woodcutter", stone = "mason", food = "forager" }

---@class Colonist: Object
---@field name string
---@field position Vector
---@field hunger number
---@field deliveries integer
---@field skills table<string, integer>
---@field mind thread
---@overload fun(name: string): Colonist
local Colonist = Object:extend()

---@async
---@param seconds number
local function pause(seconds)
  while seconds > 0 do seconds = seconds - coroutine.yield() end
end

---@async
---@param motion Tween
local function await(motion)
  repeat coroutine.yield() until motion.done
end

function Colonist:init(name)
  self.name, self.position = name, Vector(colony.camp.x, colony.camp.y)
  self.hunger, self.deliveries, self.skills = math.random(), 0, {}
  self.mind = coroutine.create(function() self:live() end)
end

function Colonist:__tostring() return self.name end

---@param dt number
function Colonist:update(dt)
  self.hunger = self.hunger + dt
  assert(coroutine.resume(self.mind, dt))
end

---@return string
function Colonist:trade()
  local trade, best = "idler", 0
  for good, skill in pairs(self.skills) do
    if skill > best then trade, best = TRADES[good], skill end
  end
  return trade
end

---@async
---@param goal Vector
function Colonist:walk_to(goal)
  local seconds = (goal - self.position):length() / (SPEED * calendar.pace)
  if seconds > 0 then await(tween.to(self.position, seconds, { x = goal.x, y = goal.y }):ease("smooth")) end
end

---@async
---@param good string
function Colonist:gather(good)
  self:walk_to(colony.sources[good])
  local skill, carried = self.skills[good] or 0, 0
  for _ = 1, 2 + skill // 3 do
    pause(0.1)
    if math.random(25) == 1 then error({ mishap = "drops a load of " .. good }) end
    carried = carried + 1
  end
  self:walk_to(colony.camp)
  stock.add(good, carried)
  self.skills[good], self.deliveries = skill + 1, self.deliveries + 1
  log("%s brings %d %s.", self, carried, good)
end

---@async
---@param site Building
function Colonist:build(site)
  site.builder = self
  self:walk_to(site.position)
  await(tween.to(site, 0.8, { progress = 1 }))
  table.insert(colony.buildings, site)
  colony.site = nil
  site:open()
end

---@async
function Colonist:do_something()
  local site = colony.site
  if calendar.is_night() then
    self:walk_to(colony.camp)
    while calendar.is_night() do coroutine.yield() end
  elseif self.hunger > HUNGRY and stock.pay { food = 1 } then
    pause(0.15)
    self.hunger = 0
  elseif site and not site.builder and stock.pay(site.price) then
    self:build(site)
  else
    self:gather(colony.need())
  end
end

---@async
function Colonist:live()
  while true do
    local ok, problem = pcall(self.do_something, self)
    if not ok then
      if type(problem) ~= "table" then error(problem, 0) end
      log("%s %s at %s.", self, problem.mishap, self.position)
      pause(0.3)
    end
  end
end

return Colonist
