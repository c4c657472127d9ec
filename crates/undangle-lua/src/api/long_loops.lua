-- Each export takes the arguments of one of Lua's own functions, and returns others with which it
-- does the same but can be stopped. Wrong ones stay as they are, for that function to refuse.

local setmetatable, tointeger, type = setmetatable, math.tointeger, type

---Passes every access on to a table, through Lua code.
local StandIn = {}

function StandIn:__index(index) return self.list[index] end

function StandIn:__newindex(index, value) self.list[index] = value end

function StandIn:__len() return #self.list end

---`table.move` asks, to choose its direction.
function StandIn:__eq(other) return self.list == other end

---@param list any
---@return any
local function stand_in(list)
  return type(list) == "table" and setmetatable({ list = list }, StandIn) or list
end

local exports = {}

---For a function whose first argument is the list.
function exports.list(list, ...)
  return stand_in(list), ...
end

---The target is what is returned, so it stays the real table.
function exports.move(source, first, last, to, target)
  if target == nil then target = source end
  return stand_in(source), first, last, to, target
end

---Nothing, however often it is repeated, is nothing.
function exports.rep(text, count, separator)
  if (separator or "") == "" and tointeger(count or false) then count = 0 end
  return text, count, separator
end

return exports
