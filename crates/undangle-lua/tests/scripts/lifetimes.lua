local STALE = "handle is not valid"
local log = {}
local function note(...) log[#log + 1] = table.concat({ ... }, ":") end
local function logged()
  local text = table.concat(log, " ")
  log = {}
  return text
end

world:component("Body", { id = 0 })
world:relation("Likes")

do -- a dying entity is valid, but takes no change that would outlive it
  local ship, dock = world:spawn { name = "ship" }, world:spawn {}
  local a, b = world:spawn { parent = ship, Body = {} }, world:spawn { parent = ship }
  assert(a.parent == ship and ship:children()[2] == b and ship.parent == nil)
  raises(function() ship.parent = a end, "own ancestor")
  a:on("despawn", function()
    assert(a.valid and ship.valid and not ship:despawn() and dock:despawn() and dock.valid)
    raises(function() b.parent = nil end, "being despawned")
    raises(function() a:add("Body") end, "being despawned")
    raises(function() world:spawn { parent = ship } end, '"ship"', "being despawned")
    note("heard")
  end)
  ship:despawn()
  assert(logged() == "heard" and world:count() == 0)
  raises(function() world:spawn { parent = ship } end, STALE)
  raises(function() return b.parent end, STALE, "lifetimes.lua:25", 'with its ancestor entity "ship"')
end

do -- links, and queries on them
  local a, b, c = world:spawn { Body = {} }, world:spawn { Body = {} }, world:spawn { Body = {} }
  local fans, loners = world:query("Body"):linked("Likes", a), world:query("Body"):unlinked("Likes")
  for _, fan in ipairs { c, b, c } do fan:link("Likes", a) end
  assert(fans:first() == c and fans:count() == 2 and loners:first() == a and a:linked_by("Likes")[2] == b)
  for _ in fans:each() do note(tostring(b:unlink("Likes", a))) end
  same(logged(), "true")
  a:despawn()
  assert(fans:count() == 0 and loners:count() == 2 and not c:unlink("Likes", a))
  raises(function() b:link("Likes", a) end, STALE)
  raises(function() b:link("Liks", c) end, 'did you mean "Likes"')
  raises(function() world:relation("Likes") end, "defined already")
  raises(function() world:relation("X", { on_target_death = "die" }) end, '"die"')
  raises(function() world:relation("X", { on_target_deth = "unlink" }) end, '"on_target_death"')
end

do -- hooks get the value and the cause, for Rust components too, after name and parent are set
  local function hook(e, value, cause) note(cause, e.name, e.parent.name, value.hp, world:owner(value).name) end
  local tokens = { world:on_add("Health", hook), world:on_remove("Health", hook) }
  local e = world:spawn { name = "e", parent = world:spawn { name = "p" }, Health = { hp = 1 } }
  e:add("Health", { hp = 2 })
  e:remove("Health")
  e:add("Health", { hp = 3 })
  e.parent:despawn()
  same(logged(), "add:e:p:1:e remove:e:p:2:e add:e:p:3:e despawn:e:p:3:e")
  for _, token in ipairs(tokens) do token:cancel() end

  local once = world:on_remove("Body", function(owner, body) note(body.id, tostring(owner:remove("Body"))) end)
  same(world:spawn { Body = { id = 4 } }:remove("Body"), true)
  same(logged(), "4:false")
  once:cancel()
end

do -- events carry the very value given, in the order made, and on_any comes last
  local e, watcher, data = world:spawn { name = "e" }, world:spawn { name = "w" }, {}
  world:handler("heard", function(subject, got) note("named", subject.name, tostring(got == data)) end)
  local any = world:on_any("poke", "heard")
  local watching = watcher:watch(e, "poke", function(self, _, source)
    note(self.name, source.name)
    e:on("poke", function() note("late") end)
  end)
  world:on("poke", function(self, _, source) note(tostring(self == world and source == world)) end)
  e:emit("poke", data)
  world:emit("poke")
  same(logged(), "w:e named:e:true true")
  watcher:despawn()
  assert(not watching.active and any:cancel() and not any:cancel())
  raises(function() e:on("poke", "haerd") end, 'unknown handler "haerd"', '"heard"')
  raises(function() e:emit("despawn") end, "only a despawn")
  raises(function() return any.activ end, '"active"')
end

do -- a named timer runs the handler of the moment
  world:handler("ring", function() note("old") end)
  world:after(0.5, "ring", 7)
  world:handler("ring", function(...) note(select("#", ...), select(2, ...), world.tick) end)
  world:step(31)
  same(logged(), "2:7:30")
  raises(function() world:after(0 / 0, print) end, "a delay", "NaN")
  raises(function() world:after(-1, print) end, "not negative")
  raises(function() world:every(0, print) end, "at least 0.0001")
  raises(function() world:after("1", print) end, "must be a number")
end

do -- what a callback captures is freed as soon as its owner dies
  local e, alive = world:spawn {}, setmetatable({}, { __mode = "k" })
  local function tracked()
    local value = {}
    alive[value] = true
    return value
  end
  local function holding()
    local value = tracked()
    return function() world:wait(9); return value end
  end
  e:every(9, holding(), tracked())
  world:watch(e, "never", holding())
  e:task(holding(), tracked())
  collectgarbage()
  assert(next(alive))
  e:despawn()
  collectgarbage()
  same(next(alive), nil)
end

do -- holds
  local level, texture = world:spawn {}, world:spawn {}
  world:hold(level)
  level:hold(texture)
  local path, root = texture:why_alive()
  assert(#path == 2 and path[1] == level and path[2] == texture and root == "world")
  assert(world:release(level) and texture:why_alive() == nil and world:collect() == 2)
  raises(function() return texture.name end, "lifetimes.lua:122", "since nothing held it")
end

do -- walking a hierarchy
  local roots, ship = #world:roots(), world:spawn {}
  local turret = world:spawn { parent = ship }
  local barrel = world:spawn { parent = turret }
  same(barrel.root, ship)
  same(barrel:ancestors()[2], ship)
  same(ship:descendants()[2], barrel)
  same(#world:roots(), roots + 1)
end
