-- Lasting ids, and recreating.
world:component("Mood", { level = 1 })

local boss = world:refer("boss")
local by_boss = { [boss] = true }
raises(function() return boss.Mood end, "handle is not valid", boss.uid)
raises(function() world:spawn { uid = "boss", Mood = { lvel = 1 } } end, "lvel")
same(boss.state, "unloaded")
assert(by_boss[world:spawn({ Mood = {} }, { uid = boss.uid:upper() })])
raises(function() world:forget("boss") end, "alive")
boss:despawn()
raises(function() return boss.uid end, "handle is not valid")
assert(world:forget("boss") and world:refer("boss") ~= boss and not world:forget("nobody"))

local orc = world:spawn { Mood = { level = 5 }, Health = { hp = 1 } }
same(world:find(orc.uid), orc)
raises(function() world:refer(orc.uid) end, "generated")

local mood, health, timer, causes = orc.Mood, orc.Health, orc:every(1, error), {}
local function note(_, value, cause) causes[#causes + 1] = cause .. value.level end
world:on_add("Mood", note)
world:on_remove("Mood", note)
raises(function() orc:recreate { Mood = { lvel = 2 } } end, "lvel")
raises(function() orc:recreate { uid = "orc" } end, "only at a spawn")
assert(mood.level == 5 and timer.active)

same(orc:recreate({ Mood = {}, Health = {} }, { Mood = { level = 2 }, name = "reborn" }), orc)
same(table.concat(causes, " "), "recreate5 recreate2")
assert(orc.name == "reborn" and orc.Health ~= health and not timer.active)
raises(function() return mood.level end, "handle is not valid", "ids.lua:")
raises(function() return health.hp end, "handle is not valid")

do -- an error quotes the name that the script has given
  world:spawn { uid = "twin" }
  raises(function() world:spawn { uid = "twin" } end, 'uid "twin"', "is alive")
  raises(function() world:spawn({ uid = "other" }, { uid = "twin" }) end, 'uid "twin"')
  raises(function() world:forget("twin") end, 'uid "twin"')
  raises(function() world:resource("Nope") end, 'unknown resource "Nope"')
end
