-- Moves the numbers of a table towards others over time.
--
--   tween.to(door, 0.5, { angle = 90 }):ease("smooth"):on_complete(creak)

local tween = {}

local easings = { linear = function(t) return t end }
easings.smooth = function(t) return t * t * (3 - 2 * t) end
for name, power in pairs { quad = 2, cubic = 3 } do
  easings[name .. "_in"] = function(t) return t ^ power end
  easings[name .. "_out"] = function(t) return 1 - (1 - t) ^ power end
end

---@class Tween
---@field subject table
---@field duration number
---@field elapsed number
---@field ranges table<string, { from: number, to: number }>
---@field easing fun(t: number): number
---@field callback function?
---@field done boolean?
local Tween = {}
Tween.__index = Tween

---@type table<Tween, true?>
local running = {}

---@param name string
---@return Tween
function Tween:ease(name)
  self.easing = assert(easings[name], name)
  return self
end

---@param callback function
---@return Tween
function Tween:on_complete(callback)
  self.callback = callback
  return self
end

function Tween:stop()
  self.done, running[self] = true, nil
end

---@param subject table
---@param duration number
---@param goals table<string, number>
---@return Tween
function tween.to(subject, duration, goals)
  local ranges = {}
  for key, goal in pairs(goals) do ranges[key] = { from = subject[key], to = goal } end
  local new = { subject = subject, duration = duration, elapsed = 0, ranges = ranges, easing = easings.linear }
  running[setmetatable(new, Tween)] = true
  return new
end

---@param dt number
function tween.update(dt)
  local finished = {}
  for it in pairs(running) do
    it.elapsed = it.elapsed + dt
    local share = it.easing(math.min(it.elapsed / it.duration, 1))
    for key, range in pairs(it.ranges) do it.subject[key] = range.from + (range.to - range.from) * share end
    if it.elapsed >= it.duration then finished[#finished + 1] = it end
  end
  for _, it in ipairs(finished) do
    it:stop()
    if it.callback then it.callback() end
  end
end

return tween
