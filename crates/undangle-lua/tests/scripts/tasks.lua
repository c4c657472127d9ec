local log = {}
local function note(...)
  for i = 1, select("#", ...) do log[#log + 1] = tostring((select(i, ...))) end
end
local function after_steps(ticks)
  world:step(ticks)
  local text = table.concat(log, " ")
  log = {}
  return text
end

do -- a task runs at once, waits, and is told how each wait ended
  local e, door = world:spawn { name = "e" }, world:spawn {}
  local task = e:task(function(self, data)
    note(self.name, data)
    world:wait(0.5)
    note(world.tick, world:wait_for(door, "opened", 0.5))
    note(pcall(world.wait_for, world, door, "opened", 9))
    coroutine.yield()
    note(world:wait_for(door, "opened"))
    note(world:wait_for(door, "opened"))
  end, "go")
  same(after_steps(59), "e go")
  same(after_steps(1), "30 false timeout")
  door:emit("opened", "wide")
  same(after_steps(1), "true true wide")
  assert(task.active and door:despawn() and not task.active)
  same(after_steps(600), "false dead false dead")
end

do -- a task that is ended while it runs goes on to its next wait, which never returns
  world:handler("doomed", function(self)
    self:despawn()
    note("still here")
    world:wait(0)
    note("never")
  end)
  same(world:spawn {}:task("doomed").active, false)
  same(after_steps(2), "still here")
  world:spawn {}:task(function(self)
    self:despawn()
    note(world:wait_for(self, "anything"))
  end)
  same(after_steps(2), "")
  raises(function() world:task("domed") end, 'did you mean "doomed"')
end

do -- any number of waits for the dead end at once
  local gone = world:spawn {}
  gone:despawn()
  world:task(function()
    for _ = 1, 200 do same(select(2, world:wait_for(gone, "anything")), "dead") end
    note("at once")
    coroutine.yield()
    note("later")
  end)
  same(after_steps(0), "at once")
  same(after_steps(1), "later")
end

do -- tasks start and wake one another, and loops yield
  world:component("Unit")
  for _ = 1, 2 do world:spawn { Unit = {} } end
  world:task(function()
    world:task(function() while true do note(select(2, world:wait_for(world, "next"))) end end)
    for _ in world:each("Unit") do
      world:emit("next", "inner")
      world:wait()
      note("outer")
    end
  end)
  same(after_steps(2), "inner outer inner outer")
end

do -- a wait belongs in a task
  raises(function() world:wait(1) end, "world:wait works only inside a task")
  raises(function() world:wait_for(world, "x") end, "only inside a task")
  world:on("try", function() raises(function() world:wait(1) end, "not in a callback") end)
  world:task(function()
    raises(function() world:wait(-1) end, "not negative")
    raises(function() world:wait_for(world, "x", 0 / 0) end, "a timeout")
    raises(function() world.wait(1) end, "':'")
    raises(function() world:step() end, "cannot step")
    coroutine.wrap(function() raises(function() world:wait(1) end, "only inside a task") end)()
    world:emit("try")
    note("checked")
  end)
  same(after_steps(0), "checked")
end
