-- Each line that ends in a diagnostic's name must be flagged with just that, and no other line at all.

local e = world:spawn()

print(e.Health.hpp) -- undefined-field
e.Health.hhp = 1 -- inject-field
e.Health.hp = "full" -- assign-type-mismatch
print(e.Helth) -- undefined-field
e.Health:precent() -- undefined-field
print(e.Target.who.Helth) -- undefined-field
print(e:add("Health").hpp) -- undefined-field
print(e:has("Helth")) -- param-type-mismatch
e:despwan() -- undefined-field
world:spwan() -- undefined-field
print(e.Tile.flip_x) -- undefined-field
print(e["Größe"].width) -- undefined-field
print(e['Odd "]]\n--'].injected) -- undefined-field

for _, _, health in world:each("Target", "Health") do
  print(health.hpp) -- undefined-field
end
local warm = world:query("Health"):without("Frozen")
for _, health in warm:each() do
  health.mxa = 1 -- inject-field
end
local _, first = warm:first()
print(first.hpp) -- undefined-field
warm:where(function(_, health) return health.hpp end) -- undefined-field
world:on_add("Health", function(_, health) print(health.hpp) end) -- undefined-field
e:after(1, function(owner) print(owner.Health.hpp) end) -- undefined-field
e:task(function(owner) print(owner.Helth) end) -- undefined-field

world:spawn { Health = { hpp = 3 } } -- assign-type-mismatch
world:spawn { Health = { hp = "full" } } -- assign-type-mismatch
world:spawn { Helth = {} } -- assign-type-mismatch
world:spawn { nmae = tostring(e) } -- assign-type-mismatch

print(e.Body.at.z) -- undefined-field
print(e.Body.path[1].z) -- undefined-field
print(e.Brain.leader.Helth) -- undefined-field
print(e.Brain.steered.att) -- undefined-field
print(e.Brain.plan.Chaes) -- undefined-field
e.Brain.foe = "Green" -- assign-type-mismatch
world:spawn { Body = { at = { z = 1 } } } -- assign-type-mismatch
audio.play(1) -- param-type-mismatch
audio.play() -- missing-parameter
e.Body:steps_left(1) -- redundant-parameter
