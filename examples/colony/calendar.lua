-- Days and their weather.

local tween = require "lib.tween"

local DAY_SECONDS = 2

local WEATHERS = {
  { name = "clear", pace = 1.0 },
  { name = "windy", pace = 0.8 },
  { name = "raining", pace = 0.6 },
}

-- `pace` is how fast people walk. It follows the weather with a lag.
local calendar = { day = 1, hour = 0.0, weather = WEATHERS[1], pace = 1.0 }

local at_dawn = {}

---@param callback fun(day: integer)
function calendar.each_dawn(callback) table.insert(at_dawn, callback) end

---@return boolean
function calendar.is_night() return calendar.hour >= 20 end

---@param dt number
function calendar.update(dt)
  calendar.hour = calendar.hour + 24 * dt / DAY_SECONDS
  if calendar.hour < 24 then return end
  calendar.day, calendar.hour = calendar.day + 1, calendar.hour - 24
  calendar.weather = WEATHERS[math.random(#WEATHERS)]
  tween.to(calendar, DAY_SECONDS / 4, { pace = calendar.weather.pace }):ease("quad_out")
  for _, callback in ipairs(at_dawn) do callback(calendar.day) end
end

return calendar
