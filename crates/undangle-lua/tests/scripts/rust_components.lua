local STALE = "handle is not valid"
world:component("Moved")

do -- fields are read, written and checked
  local e = world:spawn { Health = { hp = 3 } }
  local health = e.Health
  health.hp = health.hp + 1.0
  same(health.hp, 4)
  same(health.max, 0)
  assert(rawequal(e.Health, health) and world:owner(health) == e and world:valid(health))
  raises(function() health.hp = 256 end, "Health.hp: expected a whole number from 0 to 255, got 256")
  raises(function() health.hp = 1.5 end, "got 1.5")
  raises(function() health.hp = "3" end, 'got the string "3"')
  raises(function() health.hp = nil end, "got nil")
  raises(function() return health.mxa end, '"mxa"', 'did you mean "max"')
  raises(function() health.mxa = 1 end, '"mxa"')
  same(health.hp, 4)
  same(e:add("Health", { max = 9 }), health)
  assert(health.hp == 0 and health.max == 9)
  same(world:spawn { Health = health }.Health.max, 9)
  local seen = {}
  for name, value in pairs(health) do seen[name] = value end
  assert(seen.hp == 0 and seen.max == 9)
end

do -- a kept nested field follows its entity, and ends with the instance
  local e = world:spawn({ Transform = { pos = { x = 1 } } }, { Transform = { scale = { y = 2 } } })
  local pos = e.Transform.pos
  assert(rawequal(pos, e.Transform.pos) and e.Transform.scale.x == 1 and e.Transform.scale.y == 2)
  e:add("Moved")
  for _ = 1, 100 do world:spawn { Transform = {}, Moved = {} } end
  pos.y = pos.x + 0.5
  same(e.Transform.pos.y, 1.5)
  e.Transform.pos = e.Transform.scale
  same(pos.y, 2.0)
  raises(function() e.Transform.pos = { x = 7, z = 1 } end, "Transform.pos", '"z"')
  same(pos.x, 1.0)
  same(tostring(pos), "Transform.pos of " .. tostring(e))
  e:remove("Transform")
  e:add("Transform")
  raises(function() return pos.x end, STALE, "removed at rust_components.lua:39")
  raises(function() pos.x = 1 end, STALE)
  same(world:valid(pos), false)
end

do -- lists work with the table library
  local bag = world:spawn { Inventory = { items = { { name = "b" }, { name = "c" } } } }.Inventory
  local items = bag.items
  local function names()
    local list = {}
    for i, item in ipairs(items) do list[i] = item.name end
    return table.concat(list)
  end
  table.insert(items, { name = "d" })
  table.insert(items, 1, { name = "a", tags = { "old" } })
  items[1].tags[2] = "worn"
  same(names() .. #items[1].tags, "abcd2")
  table.sort(items, function(x, y) return x.name > y.name end)
  same(names(), "dcba")
  items[1], items[4] = items[4], items[1]
  same(names(), "acbd")
  local removed = table.remove(items, 1)
  assert(removed.name == "a" and removed.tags[2] == "worn" and names() == "cbd")
  raises(function() removed.name = "x" end, STALE, "replaced")
  raises(function() items[9] = {} end, "Inventory.items", "outside a list of 3")
  local first = items[1]
  bag.items = { { name = "new" } }
  raises(function() return first.name end, STALE)
  same(names(), "new")
end

do -- an Option is its content or nil
  local bag = world:spawn { Inventory = {} }.Inventory
  same(bag.worn, nil)
  bag.worn = { name = "hat" }
  local worn = bag.worn
  bag.worn = nil
  raises(function() return worn.name end, STALE, "Inventory.worn")
end

do -- enums
  local prey, brain = world:spawn {}, world:spawn { Brain = {} }.Brain
  same(brain.plan, "Idle")
  brain.plan = { Walk = { x = 1 } }
  local walk = brain.plan.Walk
  walk.y = 2
  assert(brain.plan.variant == "Walk" and brain.plan.Chase == nil and walk.x + walk.y == 3)
  brain.plan = { Chase = prey }
  same(brain.plan.Chase, prey)
  raises(function() return walk.x end, STALE, "Brain.plan.Walk")
  raises(function() brain.plan = "Idel" end, 'did you mean "Idle"')
  local plan = world:spawn({ Plan = { Chase = prey } }, { Plan = { Walk = {} } }).Plan
  same(plan.variant, "Walk")
  plan.Idle = true
  same(plan.Idle, true)
  same(world:spawn { Plan = {} }.Plan.variant, "Idle")
end

do -- references in fields
  local patient, brain = world:spawn { Health = {}, Transform = {} }, world:spawn { Brain = {} }.Brain
  local health = patient.Health
  brain.patient = health
  assert(rawequal(brain.patient, health))
  raises(function() brain.patient = patient.Transform end, "expected a Health component")
  patient:remove("Health")
  patient:add("Health")
  assert(brain.patient == health and brain.patient ~= patient.Health)
  raises(function() return brain.patient.hp end, STALE)
  raises(function() world:spawn { Homing = {} } end, "Homing[1]", "must be given")
  local friends = world:spawn { Inventory = { friends = { patient } } }.Inventory.friends
  same(world:query("Health"):among(friends):first(), patient)
end

do -- a table that cannot become a tree is refused
  local ring = {}
  ring.items = ring
  raises(function() world:spawn { Inventory = ring } end, "at most 128 deep")
  local wide = { ("x"):rep(1 << 20) }
  for _ = 1, 40 do wide = { wide, wide } end
  raises(function() world:spawn { Inventory = { items = wide } } end, "at most 256 MiB")
end

do -- however a script replaces a list, an element that it kept does not reach the new one
  local e = world:spawn { Inventory = { items = { { name = "sword" } } } }
  local sword = e.Inventory.items[1]
  e:add("Inventory", { items = { { name = "potion" } } })
  raises(function() return sword.name end, STALE)
  local potion = e.Inventory.items[1]
  world:query():fields("Inventory.items"):set(e, { { name = "key" } })
  raises(function() potion.name = "x" end, STALE)
  same(e.Inventory.items[1].name, "key")
end

do -- an element that an add hook has kept is the new instance's own, and stays
  local kept
  world:on_add("Inventory", function(_, inventory) kept = inventory.items[1] end)
  world:spawn {}:add("Inventory", { items = { { name = "torch" } } })
  same(kept.name, "torch")
end
