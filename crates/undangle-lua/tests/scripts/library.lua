for _, name in ipairs { "dofile", "loadfile" } do same(_G[name], nil) end

local function keys(library)
  local list = {}
  for key in pairs(library) do list[#list + 1] = key end
  table.sort(list)
  return table.concat(list, " ")
end
same(keys(os), "clock date difftime getenv time")
same(keys(io), "close flush input lines open output read stderr stdin stdout type write")
same(keys(package), "config cpath loaded path preload searchpath")
same(keys(debug), "gethook getinfo getmetatable getupvalue sethook setmetatable traceback")
same(("").dump, nil)

assert(select(2, load("\27Lua", "x", "b")):find "binary")
same(load("return x", "x", "t", { x = 1 })(), 1)
same(load("return world")(), world)
raises(function() setmetatable({}, { __gc = print }) end, "__gc")
raises(function() rawset({}, 0 / 0, 1) end, "NaN")

do -- the generator is seeded
  math.randomseed(5)
  local first = { math.random(), math.random(10), math.random(-3, 3), math.random(0) }
  math.randomseed(5)
  same(math.random(), first[1])
  assert(first[1] < 1 and first[2] >= 1 and first[2] <= 10 and math.abs(first[3]) <= 3)
  raises(function() math.random(2, 1) end, "empty")
end

do -- coroutines behave as Lua's own
  local closed
  local next_pair = coroutine.wrap(function(a)
    local _ <close> = setmetatable({}, { __close = function() closed = true end })
    error { code = coroutine.yield(a, nil, 3) }
  end)
  same(select("#", next_pair(1)), 3)
  same(select(2, pcall(next_pair, 7)).code, 7)
  same(closed, true)
  raises(function() next_pair() end, "dead coroutine")
  raises(function() coroutine.close(coroutine.running()) end, "running")
  same(select(2, xpcall(error, function(e) return e .. "!" end, "x")), "x!")
end

do -- `rep` and `move` behave as Lua's own, though they can be stopped
  same(("ab"):rep(3, "-"), "ab-ab-ab")
  same((""):rep(3, "-"), "--")
  raises(function() string.rep("", "x") end, "bad argument #2 to 'rep' (number expected, got string)")
  raises(function() table.move({}, 1, math.maxinteger, 2) end, "wrap around")
  raises(function() table.move({}, -1, math.maxinteger, 2) end, "too many")
  raises(function() table.move(nil, 1, 1 << 20, 2) end, "bad argument #1 to 'move'")
  raises(function() string.rep("x", math.maxinteger) end, "too large")
  local far = 1 << 40
  for _, shift in ipairs { -2, -1, 1, 2 } do
    local numbers = { [far + 1] = 1, [far + 2] = 2, [far + 3] = 3 }
    same(table.move(numbers, far + 1, far + 3, far + 1 + shift), numbers)
    for i = 1, 3 do same(numbers[far + i + shift], i) end
    same(table.concat(table.move(numbers, far + 1 + shift, far + 3 + shift, 1, {})), "123")
  end
end

do -- so do the functions of lists, also for one whose length is a method's
  local items = { "c", "a" }
  local list = setmetatable({}, { __index = items, __newindex = items, __len = function() return #items end })
  table.insert(list, 2, "b")
  table.insert(list, "d")
  same(table.remove(list, 1), "c")
  table.sort(list, function(a, b) return a > b end)
  same(table.concat(list, ","), "d,b,a")
  raises(function() table.insert(list, 9, "x") end, "bad argument #2 to 'insert' (position out of bounds)")
  raises(function() table.insert(list, 1, "x", "y") end, "wrong number of arguments")
  raises(function() return table.remove(nil, 1) end, "bad argument #1 to 'remove' (table expected, got nil)")
  same(select(2, pcall(table.sort, list, function() error(items) end)), items)
end
