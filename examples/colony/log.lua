local calendar = require "calendar"

---Prints a line of the colony's chronicle.
---@param format string
---@param ... any
return function(format, ...)
  print(("day %2d, %02d h  "):format(calendar.day, math.floor(calendar.hour)) .. format:format(...))
end
