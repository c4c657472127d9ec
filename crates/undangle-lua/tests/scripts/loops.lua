world:component("Cell", { n = 0 })
world:component("Odd")

local all = world:query("Cell")
for n = 1, 400 do world:spawn { Cell = { n = n }, Odd = n % 2 == 1 and {} or nil } end

do -- a predicate is asked once, and only about those that are reached
  local asked = 0
  local counted = all:where(function() asked = asked + 1 return asked % 2 == 0 end)
  for _ in counted:each() do if asked == 4 then break end end
  same(asked, 4)
  counted:first()
  same(asked, 6)
end

do -- whenever a quiet body does change the world, the next step sees that
  math.randomseed(1)
  local queries = { all, all:without("Odd"), world:query():with("Cell"):optional("Cell", "Odd") }
  for round = 1, 60 do
    local query = queries[round % #queries + 1]
    local began, turn, next_change = query:list(), 0, math.random(80)
    local function matches(e) return e.valid and e.Cell and not (query == queries[2] and e.Odd) end
    local function next_match()
      repeat turn = turn + 1 until not began[turn] or matches(began[turn])
      return began[turn]
    end
    local function change(victim)
      local how = math.random(4)
      if how == 1 then victim:despawn() else victim:remove("Cell") end
      if how >= 3 then victim:add("Cell") end
      if how == 4 then victim:add("Odd") end
      world:spawn { Cell = {} }
    end
    for e, cell, odd, surplus in query:each() do
      assert(e == next_match() and cell == e.Cell and surplus == nil)
      assert(odd == (query == queries[3] and e.Odd or nil))
      if turn >= next_change then
        local victim = began[turn + math.random(5)]
        if victim and victim.valid then change(victim) end
        next_change = turn + math.random(80)
      end
    end
    same(next_match(), nil)
  end
end

do -- loops that take turns keep their own places
  local function walker() return coroutine.wrap(function() for e in all:each() do coroutine.yield(e) end end) end
  local slow, fast, list = walker(), walker(), all:list()
  for turn = 1, 100 do
    same(slow(), list[turn])
    for step = 2, 0, -1 do same(fast(), list[3 * turn - step]) end
  end
end

do -- a loop that is left early costs only what it has visited, however the world changes
  for _ = 1, 40000 do world:spawn { Cell = {} } end
  local positive = all:where(function(_, cell) return cell.n >= 0 end)
  for _ = 1, 20000 do
    for e in all:each() do if e:despawn() then break end end
    positive:first():despawn()
  end
  assert(all:count() < 1000)
end
