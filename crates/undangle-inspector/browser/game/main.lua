-- A small scene with every kind of reference, for the page's test and its screenshot.
-- Setting `storage.doomed` to an entity's name, in the inspector, has that entity despawned.

local MARKUP = "<img src=x onerror=alert(1)>"

world:component("Health", { hp = 20, regeneration = 0.5, poisoned = false })
world:component("Position", { x = 0.0, y = 0.0 })
world:component("Hunter", { prey = world.none, last_kill = world.none, cry = "Tally-ho" })
world:component("Healer", { patient = world.none })
world:component("Item", { weight = 1 })
world:component("Roster", { members = {} })
world:component("Hostile")
world:relation("Follows")

world:handler("regenerate", function(e)
  e.Health.hp = math.min(20, e.Health.hp + 1)
end)
world:handler("mourn", function() end)

world:system("wander", function()
  for _, position in world:each("Position") do
    position.x = 10 * math.cos(world.time + position.y)
  end
end)

world:system("doom", function()
  local doomed = storage.doomed
  storage.doomed = ""
  if doomed == MARKUP then error(MARKUP) end
  for e in world:each("Health") do
    if e.name == doomed then e:despawn() end
  end
end)

world:on("new_game", function()
  local party = world:spawn { name = "Party" }
  local wolf = world:spawn { name = "Wolf", Health = { hp = 7 }, Position = { y = 4.0 }, Hostile = {} }
  local boar = world:spawn { name = "Boar", Health = {}, Position = { y = 9.0 }, Hostile = {} }
  local ranger = world:spawn {
    name = "Ranger",
    parent = party,
    Health = {},
    Position = { y = 2.5 },
    Hunter = { prey = wolf, last_kill = boar },
  }
  world:spawn { name = "Longbow", parent = ranger, Item = { weight = 2 } }
  world:spawn { name = "Cleric", parent = party, Health = {}, Position = {}, Healer = { patient = ranger.Health } }
  local hound = world:spawn { name = "Hound", parent = party, Health = { hp = 9 }, Position = { y = 3.0 } }
  local banner = world:spawn { name = "Banner", Item = {} }
  world:spawn { name = MARKUP, Hunter = { cry = MARKUP } }
  local swarm = world:spawn { name = "Swarm" }
  local members = swarm:add("Roster").members
  for number = 1, 120 do
    members[number] = world:spawn { name = "Bat " .. number, parent = swarm, Position = { y = number }, Hostile = {} }
  end

  hound:link("Follows", ranger)
  hound:watch(ranger, "despawn", "mourn")
  ranger:hold(banner)
  ranger:every(2, "regenerate")
  hound:task(function() world:wait_for(world, "dusk") end)
  storage.leader = ranger
  storage.doomed = "Boar"
end)
