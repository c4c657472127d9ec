-- The data of the game. `undangle types` gives each field the type of its default; a class here
-- says more where that is not enough.

---@class Position
local Position = {}

---Moves up to `step` towards `goal`, and says whether it is there.
---@param goal Position
---@param step number
---@return boolean
function Position:approach(goal, step)
  local dx, dy = goal.x - self.x, goal.y - self.y
  local distance = math.sqrt(dx * dx + dy * dy)
  local share = distance > step and step / distance or 1
  self.x, self.y = self.x + dx * share, self.y + dy * share
  return distance <= step
end

world:component("Position", { x = 0.0, y = 0.0 }, Position)

---@class Fox
---@field prey Entity?

world:component("Fox", { speed = 10.0, prey = world.none })

world:component("Hen")
