-- Saving and restoring what scripts keep.
world:component("Pack", { items = {}, owner = world.none, note = "empty" })

local function round_trip()
  local before = world:checksum()
  world:save("slot")
  world:restore("slot")
  same(world:checksum(), before)
end

do -- Numbers keep their kind, and tables their shape at any depth.
  local deep = {}
  storage.deep = deep
  for _ = 1, 50000 do
    deep.next = {}
    deep = deep.next
  end
  deep.top = storage
  storage.numbers = { 1, 1.0, -0.0, math.huge, math.mininteger, [0.5] = true, [false] = world.none, nan = 0 / 0 }
  round_trip()
  local numbers = storage.numbers
  same(numbers[1], 1)
  same(numbers[2], 1.0)
  assert(1 / numbers[3] < 0 and numbers[4] == math.huge and numbers[5] == math.mininteger)
  assert(numbers.nan ~= numbers.nan and numbers[0.5] and numbers[false] == world.none)
  deep = storage.deep
  for _ = 1, 50000 do deep = deep.next end
  same(deep.top, storage)
  storage.deep, storage.numbers = nil, nil
end

do -- Keys of every kind keep their order, which counts in the checksum.
  local keys = { "a", 2, 2.5, true, world:refer("absent"), print, round_trip }
  for i = 1, 8 do
    local living, dead = world:spawn { Pack = {}, Health = {} }, world:spawn {}
    dead:despawn()
    table.move({ living, living.Pack, living.Health, dead, { rank = i } }, 1, 5, #keys + 1, keys)
  end
  storage.set = {}
  for _ = 1, 1000 do
    local i = math.random(#keys)
    storage.set[keys[i]] = math.random(3) > 1 and i or nil
  end
  local function order()
    local values = {}
    for _, value in pairs(storage.set) do values[#values + 1] = value end
    return table.concat(values, " ")
  end
  local before = order()
  round_trip()
  same(order(), before)

  storage.set = { a = 1, b = 2 }
  local checksum = world:checksum()
  storage.set = { b = 2, a = 1 }
  assert(world:checksum() ~= checksum)
  storage.set = nil
end

do -- Whatever table the global names is the one that is saved.
  storage = { score = 5 }
  local named = storage
  world:save("slot")
  storage.score = 9
  world:restore("slot")
  assert(storage == named and storage.score == 5)
  storage = nil
  raises(function() world:save("slot") end, "storage must be a table")
  world:restore("slot")
  same(storage.score, 5)
end

do -- A task goes back to its wait, and a running function's variable stays as it is.
  local beats = 0
  local task = world:task(function()
    while true do
      world:wait(1)
      beats = beats + 1
    end
  end)
  world:step(30)
  world:save("slot")
  world:step(600)
  world:restore("slot")
  world:step(29)
  same(beats, 10)
  world:step(1)
  assert(beats == 11 and task:cancel())
end

do -- A component is the same object wherever it is kept, also one that the restore has brought back.
  local stayer, leaver = world:spawn { Pack = {}, Health = {} }, world:spawn { Pack = { note = "x" }, Health = {} }
  local pack, health, left_pack, left_health = stayer.Pack, stayer.Health, leaver.Pack, leaver.Health
  pack.items, pack.note = leaver.Pack.items, nil
  storage.kept = { [pack] = "pack", [health] = "health", [left_pack] = "left pack", [left_health] = "left health" }
  world:save("slot")
  pack.note, pack.owner, health.hp = "changed", stayer, 9
  leaver:despawn()
  world:restore("slot")
  assert(rawequal(stayer.Pack, pack) and rawequal(stayer.Health, health))
  assert(pack.note == nil and pack.owner == nil and health.hp == 0 and pack.items == leaver.Pack.items)
  same(storage.kept[stayer.Pack] .. storage.kept[stayer.Health], "packhealth")
  same(storage.kept[leaver.Pack] .. storage.kept[leaver.Health], "left packleft health")
  assert(not world:valid(left_pack) and leaver.Pack.note == "x")

  stayer:remove("Pack")
  storage.kept = { pack, pack }
  world:save("slot")
  local later = stayer:add("Pack")
  world:restore("slot")
  assert(storage.kept[1] == storage.kept[2] and not world:valid(later))
  raises(function() return storage.kept[1].note end, "handle is not valid", "Pack")
  storage.kept = nil
end

do -- An element of a Rust list does not come to name another.
  local e = world:spawn { Inventory = { items = { { name = "old" } } } }
  world:save("slot")
  e.Inventory.items[1] = { name = "new" }
  local item = e.Inventory.items[1]
  world:restore("slot")
  raises(function() return item.name end, "handle is not valid")
  same(e.Inventory.items[1].name, "old")
end

do -- What cannot be saved is named with its path.
  local e = world:spawn { name = "mule", Pack = {} }
  local stuck = coroutine.create(function() return setmetatable({}, { __index = coroutine.yield }).key end)
  coroutine.resume(stuck)
  storage.list = { 1, { [7] = { bad = stuck } } }
  raises(function() world:save("slot") end, "storage.list[2][7].bad: ", "inside a metamethod, at saves.lua:")
  storage.list, e.Pack.items = nil, { stuck }
  raises(function() world:save("slot") end, '"mule"', "Pack.items[1]: a coroutine")
  e.Pack.items = {}
  e:after(1, print, { [stuck] = 1 })
  raises(function() world:save("slot") end, "the timer from saves.lua:", "data.(a key)")
  e:despawn()
end

do -- Inside a callback it waits for the outermost to end.
  local log, e = {}, world:spawn {}
  local function note(text) log[#log + 1] = text end
  world:handler("patrol", function(_, data)
    note("start " .. data.route)
    world:wait(100)
  end)
  e:task("patrol", { route = "north" })
  local code = world:on("restored", function() note("restored") end)
  e:on("checkpoint", function()
    world:save("slot", function(ok, report) note(tostring(ok) .. " " .. #report.skipped) end)
    world:restore("slot")
    world:restore("none", function(ok, why) note(tostring(ok) .. " " .. why:match("cannot read")) end)
    note("asked")
  end)
  e:emit("checkpoint")
  same(table.concat(log, ", "), "start north, asked, true 0, restored, false cannot read")
  e:emit("checkpoint")
  assert(#log == 9 and code:cancel())
  e:despawn()
end

do -- Prefabs.
  local cart = world:spawn { name = "cart", Pack = {} }
  local horse = world:spawn { parent = cart, Pack = { owner = cart }, Health = {}, Brain = {} }
  cart.Pack.items, horse.Brain.patient = { horse, horse.Pack, horse.Health }, horse.Health
  world:save_prefab("cart", cart)
  for _, prefab in ipairs { world:prefab(cart), "cart" } do
    local copy = world:instantiate(prefab)
    local its_horse, items = copy:children()[1], copy.Pack.items
    assert(copy ~= cart and copy.name == "cart" and its_horse ~= horse and its_horse.Pack.owner == copy)
    assert(items[1] == its_horse and items[2] == its_horse.Pack and rawequal(items[3], its_horse.Health))
    same(its_horse.Brain.patient, its_horse.Health)
  end
  raises(function() world:instantiate("slot") end, "not a prefab")
end

local names, details = world:saves()
same(table.concat(names, " "), "cart slot")
assert(details.slot.size > 40 and details.slot.modified > 0)
assert(world:delete_save("slot") and not world:delete_save("slot"))
raises(function() world:delete_save("../slot") end, "plain file name")
