-- What a script's own writes do to the parts of Rust values that it has kept.
local STALE = "handle is not valid"

---@param ... string
---@return any inventory
local function inventory_of(...)
  local items = {}
  for i, name in ipairs { ... } do items[i] = { name = name, tags = { name } } end
  return world:spawn { Inventory = { items = items, worn = { name = "hat" } } }.Inventory
end

---@param items any
---@return string
local function names(items)
  local list = {}
  for i, item in ipairs(items) do list[i] = item.name end
  return table.concat(list)
end

do -- fields swap, at once or through a variable, and across entities
  local a = world:spawn { Transform = { pos = { x = 2 }, scale = { x = 3 } } }.Transform
  local b = world:spawn { Transform = { pos = { x = 4 } } }.Transform
  a.pos, a.scale = a.scale, a.pos
  assert(a.pos.x == 3 and a.scale.x == 2)
  local held = a.pos
  a.pos = { x = 9 }
  a.scale = held
  assert(a.pos.x == 9 and a.scale.x == 3)
  a.pos, a.scale, b.pos = a.scale, b.pos, a.pos
  assert(a.pos.x == 3 and a.scale.x == 4 and b.pos.x == 9)
  world:query():fields("Transform.pos", "Transform.scale"):set(world:owner(a), a.scale, a.pos)
  assert(a.pos.x == 4 and a.scale.x == 3)
end

do -- a kept field goes back to naming the field when it is used, or in the next tick
  local t = world:spawn { Transform = {} }.Transform
  local pos = t.pos
  t.pos = { x = 5 }
  assert(pos == t.pos)
  same(pos.x, 5.0)
  t.scale = pos
  same(t.scale.x, 5.0)
  t.pos = { x = 6 }
  world:step()
  t.scale = pos
  same(t.scale.x, 6.0)
end

do -- options, elements, entries, lists and enums swap with one another
  local bag, other = inventory_of("a", "b"), inventory_of("c")
  local stock = world:spawn { Ledger = { stock = { x = { name = "x" }, y = { name = "y" } } } }.Ledger.stock
  bag.worn, bag.items[1] = bag.items[1], bag.worn
  same(bag.worn.name .. names(bag.items), "ahatb")
  stock.x, stock.y, bag.worn = stock.y, bag.worn, stock.x
  same(stock.x.name .. stock.y.name .. bag.worn.name, "yax")
  bag.items, other.items = other.items, bag.items
  same(names(bag.items) .. " " .. names(other.items), "c hatb")
  local one = world:spawn { Brain = { plan = { Walk = { x = 1 } } } }.Brain
  local two = world:spawn { Brain = { plan = { Walk = { x = 2 } } } }.Brain
  one.plan, two.plan = two.plan, one.plan
  assert(one.plan.Walk.x == 2 and two.plan.Walk.x == 1)
end

do -- what is put in a value's place is never reached through it
  local bag = inventory_of("a")
  local hat, hat_tags = bag.worn, bag.worn.tags
  bag.worn = { name = "hat" }
  raises(function() return hat.name end, STALE, "Inventory.worn", "replaced")
  raises(function() hat_tags[1] = "x" end, STALE)
  assert(not world:valid(hat) and hat ~= bag.worn)

  local stock = world:spawn { Ledger = { stock = { x = { name = "old" } } } }.Ledger.stock
  local entry = stock.x
  assert(entry == stock.x)
  stock.x = nil
  stock.x = { name = "new" }
  raises(function() entry.name = "x" end, STALE, "replaced")

  local brain = world:spawn { Brain = { plan = { Walk = { x = 1 } } } }.Brain
  local walk = brain.plan.Walk
  brain.plan.Walk = { x = 2 }
  raises(function() return walk.x end, STALE, "Brain.plan.Walk")
end

do -- other writes leave it alone, and so does one that fails
  local bag = inventory_of("a", "b")
  local first, hat = bag.items[1], bag.worn
  bag.items[2], bag.friends = { name = "c" }, { world:owner(bag) }
  bag.items[1], bag.worn = first, hat
  table.insert(bag.items, { name = "d" })
  raises(function() bag.items[1] = { name = 1 } end, "expected a string")
  world:query():fields("Inventory.friends"):set(world:owner(bag), {})
  world:step()
  first.name, hat.name = "A", "cap"
  same(names(bag.items) .. bag.worn.name, "Acdcap")
end

do -- an element goes along when the table library moves it
  local items = inventory_of("e", "b", "g", "a", "f", "c", "d").items
  local kept, tags = {}, items[2].tags
  for _, item in ipairs(items) do kept[item.name] = item end
  table.insert(items, 1, { name = "h" })
  table.sort(items, function(x, y) return x.name < y.name end)
  same(table.remove(items, 1), kept.a)
  items[1], items[3] = items[3], items[1]
  for name, item in pairs(kept) do
    if name ~= "a" then item.name = name:upper() end
  end
  tags[2] = "moved"
  same(names(items), "DCBEFGh")
  assert(items[3] == kept.b and items[3].tags[2] == "moved")
  assert(kept.a.name == "a" and not world:valid(kept.a))
  raises(function() kept.a.tags[1] = "x" end, STALE, "only be read")
  items[#items] = world.none
  same(names(items), "DCBEFG")
end
