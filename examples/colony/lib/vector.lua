local Object = require "lib.class"

---@class Vector: Object
---@field x number
---@field y number
---@operator add(Vector): Vector
---@operator sub(Vector): Vector
---@overload fun(x: number, y: number): Vector
local Vector = Object:extend()

function Vector:init(x, y) self.x, self.y = x, y end
function Vector:__add(other) return Vector(self.x + other.x, self.y + other.y) end
function Vector:__sub(other) return Vector(self.x - other.x, self.y - other.y) end
function Vector:__tostring() return ("(%.0f, %.0f)"):format(self.x, self.y) end

---@return number
function Vector:length() return math.sqrt(self.x * self.x + self.y * self.y) end

return Vector
