local STALE = "handle is not valid"
world:component("Mark")

do -- a dead handle says who died and where, whatever is tried
  local john = world:spawn { name = "John", Mark = {} }
  local described = tostring(john)
  assert(described:match '^entity "John" %(%d+v%d+%)$')
  same(john:despawn(), true)
  local why = STALE .. ": " .. described .. " was despawned at handles.lua:8 on tick 0"
  raises(function() return john.name end, why)
  raises(function() john.name = "x" end, why)
  raises(function() return john.Mark end, why)
  raises(function() return john.Health end, why)
  raises(function() john:add("Mark") end, why)
  raises(function() john:remove("Mark") end, why)
  raises(function() john:has("Mark") end, why)
  raises(function() john:components() end, why)
  same(john.valid, false)
  same(john.state, "dead")
  same(tostring(john), described)
  same(john:despawn(), false)
end

do -- one entity has one handle, alive or dead, and through a Rust component
  local weak = setmetatable({}, { __mode = "k" })
  local holder = world:spawn { Homing = { world:spawn {} } }
  weak[holder.Homing[1]] = "alive"
  collectgarbage()
  same(weak[holder.Homing[1]], "alive")
  local target = holder.Homing[1]
  target:despawn()
  collectgarbage()
  assert(rawequal(holder.Homing[1], target))
end

do -- the dead cost no memory
  local function churn()
    for _ = 1, 30000 do world:spawn { Mark = {}, Health = {} }:despawn() end
    collectgarbage()
    return collectgarbage("count")
  end
  local before = churn()
  assert(churn() - before < 100)
end

do -- misuse is named
  local e = world:spawn {}
  raises(function() e.despawn() end, "needs an entity", "':'")
  raises(function() world.spawn {} end, "needs the world", "':'")
  raises(function() return e.nmae end, '"nmae"', 'did you mean "name"')
  raises(function() return e.transform end, 'did you mean "Transform"')
  raises(function() e.valid = false end, '"valid" is read-only')
  raises(function() e.Mark = {} end, 'e:add("Mark"')
  raises(function() e.name = 3 end, "must be a string, but is 3")
  raises(function() world:spwan {} end, 'did you mean "spawn"')
  raises(function() world.tick = 1 end, "read-only")
  same(type(getmetatable(e)), "string")
  e.name = "x"
  e.name = nil
  same(e.name, nil)
end

for _, value in ipairs { 1, "text", {}, print, world, world.none, false } do
  same(world:valid(value), false)
end
same(world:valid(), false)

do -- the handle of each of many dead entities is found again, among those that have been collected
  local holders, kept = {}, {}
  for number = 1, 3000 do
    local target = world:spawn {}
    if number % 3 == 0 then holders[number], kept[number] = world:spawn { Homing = { target } }, target end
    target:despawn()
    if number % 500 == 0 then collectgarbage() end
    if number == 1700 then assert(rawequal(holders[3].Homing[1], kept[3])) end
  end
  for number, holder in pairs(holders) do assert(rawequal(holder.Homing[1], kept[number])) end
end

do -- a line is blamed rightly, though its code lies where other code has been
  for line = 1, 50 do
    local e = world:spawn {}
    assert(load(("\n"):rep(line - 1) .. "(...):despawn()", "@made.lua"))(e)
    raises(function() return e.name end, ("despawned at made.lua:%d "):format(line))
    collectgarbage()
  end
end
