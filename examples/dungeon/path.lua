-- A* over the map's cells.

local map = require "map"

local CROWD_COST = 4

local function push(heap, entry)
  local i = #heap + 1
  while i > 1 and heap[i // 2].estimate > entry.estimate do
    heap[i] = heap[i // 2]
    i = i // 2
  end
  heap[i] = entry
end

local function pop(heap)
  local top, last, i = heap[1], table.remove(heap), 1
  if #heap == 0 then return top end
  while 2 * i <= #heap do
    local child = 2 * i
    if child < #heap and heap[child + 1].estimate < heap[child].estimate then child = child + 1 end
    if heap[child].estimate >= last.estimate then break end
    heap[i], i = heap[child], child
  end
  heap[i] = last
  return top
end

---Returns an iterator over the steps of a shortest way, which avoids creatures where it can.
---@param start Cell
---@param goal Cell
---@return fun(): Cell?
return function(start, goal)
  local frontier, costs, came_from = { { cell = start, estimate = 0 } }, { [start] = 0 }, {}
  while #frontier > 0 do
    local cell = pop(frontier).cell
    if cell == goal then break end
    for other in map.neighbours(cell) do
      local cost = costs[cell] + (other.occupant and CROWD_COST or 1)
      if cost < (costs[other] or math.huge) then
        costs[other], came_from[other] = cost, cell
        push(frontier, { cell = other, estimate = cost + map.distance(other, goal) })
      end
    end
  end

  local steps = {}
  while came_from[goal] do steps[#steps + 1], goal = goal, came_from[goal] end
  return function() return table.remove(steps) end
end
