local log = {}
local function step()
  world:step()
  local text = table.concat(log, " ")
  log = {}
  return text
end
local function logger(name) return function() log[#log + 1] = name end end

world:system("b", { init = logger "init", run = logger "b", after = { "a" } })
world:system("a", function(dt) log[#log + 1] = ("a%d:%.3f"):format(world.tick, dt) end)
same(step(), "init a1:0.017 b")
same(world:get_system("a"), nil)

do -- the same name replaces, and a cycle changes nothing
  local Class = { run = function(self) log[#log + 1] = self.word end }
  local replacement = setmetatable({ word = "B", after = "a" }, { __index = Class })
  world:system("b", replacement)
  raises(function() world:system("a", { run = print, after = "b" }) end, "cycle", '"b" after "a"')
  same(world:get_system("b"), replacement)
  world.time_scale = 0
  same(step(), "a2:0.000 B")
  same(world.time, 1 / 60)
end

same(world:remove_system("a"), true)
world:system("b", function()
  raises(function() world:step() end, "inside a tick")
  world:quit(3)
end)
raises(function() world:system("c", { rnu = print }) end, "needs a run")
raises(function() world.time_scale = -1 end, "time_scale")
raises(function() world:quit(256) end, "0 to 255")
world:step(100)
same(world.tick, 3)

raises(function() world:system("misplaced", { run = print, run_if = print }) end, "belongs in the options")
