-- The dungeon, which is dug when this module loads.

local WIDTH, HEIGHT, COLUMNS, ROWS = 64, 18, 4, 2

---@alias Cell { x: integer, y: integer, glyph: string, occupant: Entity? }
---@alias Room { name: string, centre: Cell, cells: Cell[] }

local map = {
  ---In the order in which corridors join them.
  ---@type Room[]
  rooms = {},
}

---@type Cell[][]
local grid = {}
for y = 1, HEIGHT do
  grid[y] = {}
  for x = 1, WIDTH do grid[y][x] = { x = x, y = y, glyph = "#" } end
end

local names = {}
for name in ("cellar crypt armoury well library kennel chapel vault"):gmatch("%a+") do
  table.insert(names, math.random(#names + 1), name)
end

---@return Cell[]
local function dig(x1, y1, x2, y2)
  local cells = {}
  for y = math.min(y1, y2), math.max(y1, y2) do
    for x = math.min(x1, x2), math.max(x1, x2) do
      grid[y][x].glyph = "."
      cells[#cells + 1] = grid[y][x]
    end
  end
  return cells
end

local function dig_room(column, row)
  local across, down = WIDTH // COLUMNS, HEIGHT // ROWS
  local x, y = (column - 1) * across + math.random(7, 10), (row - 1) * down + math.random(4, 6)
  local half_width, half_height = math.random(2, 5), math.random(1, 2)
  local cells = dig(x - half_width, y - half_height, x + half_width, y + half_height)
  local previous = map.rooms[#map.rooms]
  if previous then
    dig(previous.centre.x, previous.centre.y, x, previous.centre.y)
    dig(x, previous.centre.y, x, y)
  end
  table.insert(map.rooms, { name = table.remove(names), centre = grid[y][x], cells = cells })
end

for row = 1, ROWS do
  for step = 1, COLUMNS do dig_room(row % 2 == 1 and step or COLUMNS + 1 - step, row) end
end

local DIRECTIONS = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } }

---Iterates over the floor beside a cell.
---@param cell Cell
---@return fun(): Cell?
function map.neighbours(cell)
  local i = 0
  return function()
    while i < #DIRECTIONS do
      i = i + 1
      local other = grid[cell.y + DIRECTIONS[i][2]][cell.x + DIRECTIONS[i][1]]
      if other.glyph ~= "#" then return other end
    end
  end
end

---@param a Cell
---@param b Cell
---@return integer
function map.distance(a, b) return math.abs(a.x - b.x) + math.abs(a.y - b.y) end

---@param room Room
---@return Cell
function map.free_cell(room)
  local cell
  repeat cell = room.cells[math.random(#room.cells)] until not cell.occupant
  return cell
end

function map.draw()
  for _, row in ipairs(grid) do
    local glyphs = {}
    for x, cell in ipairs(row) do glyphs[x] = cell.occupant and cell.occupant.Creature.glyph or cell.glyph end
    print(table.concat(glyphs))
  end
end

return map
