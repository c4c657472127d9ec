-- A small game, whose steps famine.rs runs with too little memory, and a check that it is whole.

famine = {}

world:component("Bag", { items = { "rope" }, owner = world.none })
world:component("Badge", { rank = 1 })
world:relation("Guards", { on_target_death = "despawn" })
world:on_add("Badge", function(e) famine.badged = { e } end)
world:on_remove("Badge", function(e) famine.unbadged = { e } end)
world:on_any("despawn", function(e) storage.last_dead = e end)
world:handler("note", function(e, data) storage.noted = { e, data } end)
world:handler("patrol", function(e)
  while true do
    storage.heard = { world:wait_for(e, "alarm", 0.01) }
  end
end)

local SQUAD = 3
local soldier = { Health = { hp = 5 }, Bag = {}, Badge = {}, Inventory = { items = { { name = "axe" } } } }
local soldiers = world:query("Health", "Bag", "Badge")

function famine.spawn()
  local chief = world:spawn(soldier, { name = "chief" })
  for rank = 2, SQUAD do
    local e = world:spawn(soldier, { parent = chief, Badge = { rank = rank }, Bag = { owner = chief } })
    e:link("Guards", chief)
    e:after(0.01, "note", { rank })
    e:on("alarm", "note")
    e:task("patrol")
    storage[e] = { e.Health, e.Bag }
  end
end

function famine.loops()
  for e, health, bag in soldiers:where(function(e) return { e } end):each() do
    bag.items = { e.Inventory.items[1].name .. health.hp }
    for _, hp in soldiers:fields("Health.hp"):each() do bag.items[#bag.items + 1] = hp end
    if e.parent then e:recreate(soldier) end
  end
end

function famine.events()
  for _, e in ipairs(soldiers:list()) do
    e:after(0, function() e:emit("alarm", { "late" }) end)
    e:emit("alarm", { e })
  end
  world:step(2)
  soldiers:first():despawn()
end

function famine.save() world:save("famine") end
function famine.restore() world:restore("famine") end

function famine.check()
  local handles = {}
  for e in world:each() do
    handles[e.uid] = e
    assert(e.Health.hp == 5 and e.Inventory.items[1].name == "axe", "a spawn is all or nothing")
    assert(world:owner(e.Bag) == e and world:owner(e.Badge) == e and world:owner(e.Health) == e)
    assert(e.Bag.items[1] and e.Badge.rank)
  end
  for uid, e in pairs(handles) do assert(rawequal(world:find(uid), e), "an entity has one handle") end
end
