-- Classes with single inheritance. Calling a class makes an instance, and runs its `init`.

---@class Object
---@field super table the parent class
---@field init fun(self: Object, ...: any)
local Object = {}
Object.__index = Object

---Makes a subclass. Lua does not inherit metamethods, so they are copied.
---@return any
function Object:extend()
  local class = { super = self }
  for key, value in pairs(self) do
    if key:find("^__") then class[key] = value end
  end
  class.__index = class
  return setmetatable(class, self)
end

---@param class table
---@return boolean
function Object:is(class)
  local ancestor = getmetatable(self)
  while ancestor and ancestor ~= class do ancestor = getmetatable(ancestor) end
  return ancestor ~= nil
end

function Object:__call(...)
  local instance = setmetatable({}, self)
  instance:init(...)
  return instance
end

return Object
