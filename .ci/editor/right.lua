-- Nothing here may be flagged.

---@param ... number
local function numbers(...) return ... end

local e = world:spawn { name = "orc", Health = { hp = 3 }, Frozen = {}, Target = { who = world.none } }
e.Health.hp = e.Health.hp - 0.5
numbers(e.Health:percent(), e.Pack.size.w, #e.Pack.labels[1], e.Pack:empty())
e.Pack.size.depth, e.Pack.loot.gold = 1, 2
e.Pack.size = { w = 1, depth = 2 }
e.Target.who.Tile.solid = false
e:recreate({ Health = e.Health, Pack = { size = { w = 1 } } }, { parent = e, level = world.none })

---@param name string
local function by_name(name)
  if not e:has(name) then e:add(name).anything = e[name] end
  for _, component in world:each(name) do print(component.anything) end
  world:spawn { [name] = {} }
end
by_name("Health")

---@param name "Health"|"Frozen"
---@param field "hp"|"max"
---@param any_field string
local function by_choice(name, field, any_field)
  world:spawn { [name] = {} }
  world:spawn { Health = { [field] = 1, [any_field] = 2 } }
  e.Health[field], e.Health[any_field] = e.Health[any_field], e.Health[field]
end
by_choice("Health", "hp", "max")

---@param query undangle.Query
local function of_any_query(query)
  for other, health in query:with("Frozen"):where(function(_, it) return it.hp end):each() do
    numbers(other.Health.hp, health, health.hp)
  end
end
of_any_query(world:query("Health"))

for other, health, target in world:query("Health", "Target"):without("Frozen"):each() do
  if target.who ~= other then health.hp = health.max end
end
for _, x, y in world:query("Health"):fields("Body.at.x", "Body.at.y"):each() do numbers(x, y) end
for _, _, _, _, _, _, _, seventh in world:each("Health", "Pack", "Frozen", "Target", "Tile", "Body", "Brain") do
  print(seventh.plan)
end

for _, button in world:each("Ui.Button") do print(button.label) end
local size = e["Größe"]
numbers(size["höhe"], size["end"], size.private, size["a b"], size["]]"], e['Odd "]]\n--']["\\"])
world:spawn { ["Größe"] = { ["end"] = 2, private = 2 }, ['Odd "]]\n--'] = { [""] = 2 } }

world:spawn { Body = { at = { x = 1 }, path = { { y = 2 }, e.Body.at } }, Team = "Red" }
world:spawn { Brain = { plan = { Walk = { x = 1 } }, seen = { e }, moods = { calm = { 0.5, true } } }, Team = {} }
world:spawn { Brain = { plan = "Idle", foe = "Blue", seen = { [e] = true }, steered = e.Body, leader = e } }
e.Body.at = { x = 1 }
e.Brain.plan = { Chase = e }
e.Brain.plan = "Idle"
e.Brain.leader, e.Brain.foe = nil, e.Team.variant
for seen in pairs(e.Brain.seen) do seen:despawn() end
numbers(e.Brain.steered.at.x, e.Brain.plan.Walk.x, e.Brain.moods.calm[1], e.Body:steps_left(), screen.width)
numbers(math.length(3, math.floor(4)), math.pi)
audio.play("step")
audio.play("step", 0.5)
print(e:leader(), world:resource("Team").Red, e.Placed.kind, e.Fields.anything, arg[1], storage.anything)

world:save("slot", function(ok, report) print(ok and #report.skipped or report) end)
world:on("new_game", function(owner, data) owner:spawn(data) end)
e:watch(world, "dusk", function(owner, data, source) numbers(owner.Health.hp, data.hour, source.tick) end)
e:every(1, "named"):cancel()
