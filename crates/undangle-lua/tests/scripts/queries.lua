world:component("Cell", { n = 0 })
world:component("Odd")

local cells = {}
for n = 1, 6 do cells[n] = world:spawn { Cell = { n = n }, Odd = n % 2 == 1 and {} or nil, Health = { hp = n } } end

local function numbers(query)
  local list = {}
  for _, cell in query:each() do list[#list + 1] = cell.n end
  return table.concat(list)
end

local all = world:query("Cell")

do -- filters chain, and leave their source alone
  local big = all:where(function(_, cell) return cell.n > 2 end)
  same(numbers(big:with("Odd")), "35")
  same(numbers(big:without("Odd"):where(function(e) return e.Health.hp < 6 end)), "4")
  same(numbers(all:among { cells[4], cells[1], cells[4] }), "41")
  same(big:count() .. #big:list() .. all:count(), "446")
  same(select(2, big:with("Odd"):first()).n, 3)
  same(all:where(function() end):first(), nil)
  same(world:query():count(), world:count())
  raises(function() all:among { [cells[1]] = true } end, "expected an array")
  raises(function() all:among { 1 } end, "must be an entity")
  raises(function() world:query("Cell", "Cell") end, '"Cell" twice')
  raises(function() for e in all do e:despawn() end end, "q:each()")
  raises(function() all:wiht("Odd") end, 'did you mean "with"')
  raises(function() all:where(function() error("mine") end):count() end, "mine")
end

do -- a loop visits those that matched when it began and match still
  local visited = {}
  for e, cell in all:among(cells):where(function(_, cell) return cell.n > 1 end):each() do
    visited[#visited + 1] = cell.n
    if e == cells[2] then
      cells[1].Cell.n, cells[3].Cell.n = 9, 0
      cells[4]:remove("Cell")
      cells[5]:remove("Odd")
    end
  end
  same(table.concat(visited), "256")
  cells[1].Cell.n, cells[3].Cell.n = 1, 3
  cells[4]:add("Cell", { n = 4 })
end

do -- loops nest, break, fail and yield
  local pairs_seen = 0
  for _ in all:each() do
    for _ in all:each() do pairs_seen = pairs_seen + 1 end
    assert(not pcall(function() for _ in all:each() do error("out") end end))
  end
  same(pairs_seen, 36)
  local slow = coroutine.wrap(function() for e in all:among(cells):each() do coroutine.yield(e) end end)
  same(slow(), cells[1])
  cells[2]:despawn()
  same(slow(), cells[3])

  local step, _, _, closer = all:each()
  do local _ <close> = closer end
  for _ in all:each() do same(step(), nil) end
end

do -- the fast form is checked too
  local e = world:spawn { Cell = { n = 1 }, Health = { hp = 2 }, Transform = { pos = { x = 3 } } }
  local q = world:query():fields("Cell.n", "Transform.pos.x", "Health.hp")
  for each, n, x, hp in q:each() do q:set(each, n + 1, x + 1, hp + 1) end
  same(table.concat({ select(2, q:first()) }, " "), "2 4.0 3")
  raises(function() q:set(e, 7, 7, 300) end, "Health.hp", "300")
  same(table.concat({ select(2, q:first()) }, " "), "2 4.0 3")
  raises(function() q:set(e, 1, 2, 3, 4) end, "4 values")
  raises(function() q:set(cells[1], 1, 2) end, "has no Transform")
  raises(function() all:fields("Cell.m") end, '"m"')
  raises(function() all:fields("Health.ph"):first() end, '"ph"')
  e:despawn()
  raises(function() q:set(e, 1) end, "handle is not valid")
end

do -- a warm loop makes no garbage for each entity
  for _ = 1, 5000 do world:spawn { Cell = {}, Transform = {} } end
  local movers = world:query("Cell", "Transform")
  local function move()
    for _, cell, transform in movers:each() do transform.pos.x = cell.n end
    return collectgarbage("count")
  end
  collectgarbage("stop")
  local warm = move()
  assert(move() - warm < 1)
end

do -- a loop long enough to fetch ahead still meets each entity that matches at its turn, and only those
  world:component("Crowd", { seat = 0 })
  local seated, sum = {}, 0
  for seat = 1, 5000 do seated[seat] = world:spawn { Crowd = { seat = seat }, Health = {} } end
  for e, crowd, health in world:each("Crowd", "Health") do
    assert(e == seated[crowd.seat] and health == e.Health)
    sum = sum + crowd.seat
    seated[crowd.seat + 1]:despawn()
    seated[crowd.seat + 2]:remove("Health")
    seated[crowd.seat + 3]:remove("Crowd")
  end
  same(sum, 1250 * (1 + 4997) // 2)
end
