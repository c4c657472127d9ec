-- What is state, what is not, and the API that ordinary games lean on.
world:component("Mob", { hp = 3 })
world:component("Tag")

do -- A transient is left alone, and what refers to it still does.
  local menu = world:transient { loads = 0 }
  local beat = world:transient(world:every(1, function() menu.beats = (menu.beats or 0) + 1 end))
  storage.menu = menu
  local checksum = world:checksum()
  world:save("slot")
  menu.loads = 1
  same(world:checksum(), checksum)
  world:step(90)
  world:restore("slot")
  assert(storage.menu == menu and menu.loads == 1 and menu.beats == 1)
  assert(beat.remaining == 1 and beat:cancel() and beat.remaining == nil)
  raises(function() world:transient(storage) end, "cannot be transient")
  raises(function() world:transient(5) end, "a table or a token")
end

do -- What hooks do to the game in a restore is undone, and what they do to a transient is not.
  local sprites = world:transient {}
  storage.added = 0
  local hooks = {
    world:on_add("Mob", function(e)
      sprites[e], storage.added = true, storage.added + 1
      world:spawn { parent = e, Tag = {} }.name = "shadow"
      e.Mob.hp, e.Health.hp = e.Mob.hp + math.random(9), e.Health.hp + 1
    end),
    world:on_remove("Mob", function(e) sprites[e] = nil end),
  }
  local mob = world:spawn { Mob = {}, Health = {} }
  local checksum = world:checksum()
  world:save("slot")
  mob:despawn()
  world:restore("slot")
  same(world:checksum(), checksum)
  assert(sprites[mob] and storage.added == 1 and #mob:children() == 1 and mob.Health.hp == 1)
  assert(hooks[1]:cancel() and hooks[2]:cancel() and mob:despawn())
end

do -- Nor do they wake a task, or touch a file.
  local woken = world:transient {}
  local mob = world:spawn { Mob = {} }
  local waiter = world:task(function()
    world:wait_for(world, "died")
    woken[1] = true
  end)
  local permadeath = world:on_remove("Mob", function()
    world:delete_save("slot")
    world:emit("died")
  end)
  world:save("slot")
  world:restore("slot")
  world:restore("slot")
  assert(not woken[1])
  assert(mob:despawn() and woken[1] and not world:delete_save("slot"))
  assert(permadeath:cancel() and not waiter:cancel())
end

do -- A query can yield what an entity may lack, and ask for what is new or written.
  local plain, tagged, seen = world:spawn { Mob = {} }, world:spawn { Mob = {}, Tag = {} }, {}
  for e, _, tag in world:query("Mob"):optional("Tag"):each() do seen[e] = tag or false end
  assert(seen[plain] == false and seen[tagged] == tagged.Tag)
  raises(function() world:query("Mob"):optional("Mob") end, "twice")

  local added, changed = world:query():added("Mob"), world:query():changed("Mob")
  world:system("watch", function(dt)
    same(world.dt, dt)
    seen = added:count() .. " " .. changed:count()
  end)
  local function after_a_tick()
    world:step()
    return seen
  end
  same(after_a_tick() .. ", " .. after_a_tick(), "2 2, 0 0")
  plain.Mob.hp = 1
  world:spawn { Mob = {} }
  world:save("slot")
  same(after_a_tick() .. ", " .. after_a_tick(), "1 2, 0 0")
  world:restore("slot")
  same(after_a_tick() .. ", " .. after_a_tick(), "1 2, 0 0")
  tagged.Mob.hp = 2
  same(after_a_tick(), "0 1")
  world:remove_system("watch")
end

do -- A class serves as a component's methods, with what it inherits and what it gets later.
  local Base = { __tostring = function(self) return "unit " .. self.hp end, LIMIT = 9 }
  Base.__index = Base
  function Base:heal() self.hp = self.LIMIT end
  local Unit = setmetatable({}, Base)
  world:component("Unit", { hp = 1 }, Unit)
  function Unit:is_full() return self.hp == self.LIMIT end
  local unit = world:spawn { Unit = {} }.Unit
  unit:heal()
  assert(unit:is_full() and tostring(unit) == "unit 9")
  raises(function() return unit.heel end, "heal")
  raises(function() unit.heal = 1 end, "a method of Unit")
end

do -- The dead can still be named in a log line.
  local e = world:spawn { name = "orc" }
  local uid = e.uid
  assert(e.last_name == "orc" and e.last_uid == uid and e:despawn())
  assert(e.last_name == "orc" and e.last_uid == uid and world:spawn {}.last_name == nil)
end

do -- A relation that a restore has taken back does not pass for one with another policy.
  world:save("slot")
  world:relation("Haunts", { on_target_death = "despawn" })
  world:restore("slot")
  raises(function() world:relation("Haunts") end, "Haunts")
end
