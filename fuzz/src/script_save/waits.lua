-- Coroutines that wait in every kind of place.
local yield = coroutine.yield
local waits, all = {}, {}

local Closer = { __close = function(self) self.is_closed = true end }
local function closer() return setmetatable({}, Closer) end

local function in_numbers()
  for i = 1, 2 do
    for x = 0.5, 1.5 do yield(i, x) end
  end
end

local function in_tables()
  for key, list in pairs { north = { 1, 2 }, south = { 3 }, [waits] = { 4 } } do
    for i in ipairs(list) do yield(key, i) end
  end
end

local function in_iterators()
  for word in ("a b"):gmatch("%a") do
    for e, quest in world:each("Quest") do yield(word, e, quest) end
  end
end

local function in_constructor(first, ...)
  local list = { first, yield(), { name = yield(), 2 }, ... }
  return #list .. "of" .. tostring(yield(...)), select("#", ...)
end

local function in_scopes()
  local outer <close> = closer()
  local shared = 0
  function waits.bump() shared = shared + 1 end
  xpcall(function()
    local inner <close> = closer()
    pcall(function() shared = shared + 1, yield(inner) end)
    yield(outer)
    error { shared }
  end, function(fault) return fault end)
end

local function in_iterator()
  for n in function(_, last) yield() return not last or nil end, nil, nil, closer() do yield(n) end
end

local function in_another()
  for n in coroutine.wrap(in_numbers) do yield(n) end
end

local function in_tail_call() return in_constructor(1, "two", waits) end

local function repeatedly(body)
  for _ = 1, 9 do body() end
end

local function fail()
  local pending <close> = closer()
  error(pending)
end

function waits.start()
  local bodies = { in_numbers, in_tables, in_iterators, in_scopes, in_iterator, in_another, in_tail_call }
  for i, body in ipairs(bodies) do
    all[i] = coroutine.create(repeatedly)
    assert(coroutine.resume(all[i], body))
  end
  waits.unstarted, waits.failed = coroutine.create(in_numbers), coroutine.create(fail)
  waits.finished, waits.doomed = coroutine.create(type), coroutine.create(in_scopes)
  coroutine.resume(waits.failed)
  coroutine.resume(waits.finished, 1)
  coroutine.resume(waits.doomed)
end

function waits.resume()
  for _, waiting in ipairs(all) do pcall(coroutine.resume, waiting, 1) end
  pcall(waits.bump)
  -- The first save is made before this, so it has these as they were left.
  if world.tick < 2 then return end
  for _, name in ipairs { "unstarted", "failed", "finished", "doomed" } do
    if world.tick % 2 == 0 then pcall(coroutine.resume, waits[name]) end
    pcall(coroutine.close, waits[name])
  end
end

return waits
