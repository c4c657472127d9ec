-- The values that a program starts with: living, dead, unloaded and never spawned.
local king, dog = world:find("king"), world:find("dog")
local page, bat = king:children()[1], world:query("Placed"):first()
local old = world:open_map("old.ldtk")

---Repeats the values until the pool is full.
---@param ... any
---@return any[]
local function pool(...)
  local values = { ... }
  for i = #values + 1, 8 do values[i] = values[i - select("#", ...)] end
  return values
end

entity = pool(king, page, dog, bat, storage.hermit, storage.ghost, world:refer("heir"), world:spawn {})
part = pool(
  page.Quest, king.Health, dog.Brain, page.Inventory, page.Inventory.items, dog.Brain.threat,
  storage.lost_quest, storage.lost_health
)
query = pool(
  world:query(), world:query("Quest"), world:query("Health"), world:query():fields("Health.hp"),
  world:query():linked("Likes", page), world:query():among(entity)
)
token = pool(king:after(1, "ring"), world:on("alarm", "ring"), dog:task("patrol"))
map, layer, prefab = pool(old), pool(table.unpack(old:level("A").layers)), pool(world:prefab(king))
other = pool(
  page.Inventory.items[1], page.Inventory.stock, dog.Brain.plan, dog.Brain.notes, bat.Fields,
  world:resource("Weather"), (query[2]:each()), {}
)

-- What a top level has in place of a callback's parameters.
a, b, c = page, page.Quest, world

long, cyclic, deep, thread = ("x"):rep(5000), {}, {}, coroutine.create(coroutine.yield)
cyclic[1], cyclic.steps = cyclic, cyclic
for _ = 1, 130 do deep = { Later = deep } end

---@param value any
---@return integer
function length(value) return #value end

---Takes all memory but a little, so that the next calls run out at some point of their own.
function hoard()
  local heap = {}
  other[8] = heap
  for _, size in ipairs { 1 << 18, 1 << 14, 1 << 10 } do
    pcall(function()
      while true do heap[#heap + 1] = long:sub(1, 64):rep(size // 64) end
    end)
  end
  heap[#heap] = nil
end

-- Callbacks that set each other off would keep the budget busy, and little else would be tried.
local statements_left = 300
local pcall, count = pcall, host.count

---@param label string
---@param statement function
function try(label, statement)
  if statements_left == 0 then return end
  statements_left = statements_left - 1
  count(label, (pcall(statement)))
end
