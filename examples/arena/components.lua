-- The data of the game. `undangle types examples/arena` describes it to an editor; a class here says
-- more where a default is not enough.

---@class Position
local Position = {}

---@param other Position
---@return number
function Position:distance_to(other)
  local dx, dy = other.x - self.x, other.y - self.y
  return math.sqrt(dx * dx + dy * dy)
end

---Moves up to `step` towards `goal`, but no nearer than `gap`, and says whether it is there.
---@param goal Position
---@param step number
---@param gap number
---@return boolean
function Position:approach(goal, step, gap)
  local distance = self:distance_to(goal)
  if distance <= gap then return true end
  local share = math.min(step, distance - gap) / distance
  self.x, self.y = self.x + (goal.x - self.x) * share, self.y + (goal.y - self.y) * share
  return distance - gap <= step
end

world:component("Position", { x = 0.0, y = 0.0 }, Position)

---@class Soldier
---@field side Side

world:component("Soldier", { side = "", hp = 10, speed = 30.0, kills = 0 })

-- `reload` is the seconds between shots.
world:component("Bow", { range = 40.0, damage = 4, reload = 0.5 })

-- A child of the soldier who carries it.
world:component("Shield", { hits_left = 2 })

---@class Target
---@field who Entity

world:component("Target", { who = world.none })

---@class Arrow
---@field archer Entity

world:component("Arrow", { archer = world.none, damage = 0 })

world:component("Red")
world:component("Blue")

-- A soldier's state: still closing in on the target.
world:component("Marching")
