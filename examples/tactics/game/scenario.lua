-- The story: the map's objects, the door between its levels, the lever, and the end.

local alarm = require "alarm"
local banner = require "banner"
local cutscenes = require "cutscenes"
local effects = require "effects"
local templates = require "templates"
local units = require "units"

local say = cutscenes.say

local map = world:open_map("keep.ldtk")
local scene = world:resource("Scene")

---The components of the map's objects that are not units.
---@type table<string, table>
local PROPS = {
  Torch = { Figure = "Torch" },
  Door = { Figure = "Door", Door = {} },
  Lever = { Figure = "Lever", Lever = {} },
  Gate = { Figure = "Gate", Solid = {} },
}

---@async
local function opening()
  say("Knight", "There he sits, behind that gate. The Hollow King.")
  say("Lich", "Knock all you like. My lever lies below, with the rest of my guests.")
  say("Ranger", "The north door, then. After we have seen to the doormen.")
end

---@async
local function ending()
  say("Knight", "Dust, the lot of them. Somebody open a window.")
  scene.verdict = "Victory"
end

world:on("new_game", function()
  scene.level, scene.objective = "Courtyard", "Clear the courtyard, then take the north door"
  map:load("Courtyard")
  battle.begin_turn("Heroes")
  cutscenes.play(opening)
end)

-- An object is rebuilt in place, so the designer's links to it still hold.
world:on_any("object_placed", function(object)
  local placed = object.Placed
  local kind, cell = placed.kind, { x = placed.x // placed.width, y = placed.y // placed.height }
  object:recreate(PROPS[kind] or units.components(kind), { Cell = cell, Fields = object.Fields })
  if templates[kind] and templates[kind].team == "Foes" then alarm.lull(object) end
  if object.Fields.master then effects.bind(object, object.Fields.master) end
  if kind == "Lich" then object:on("despawn", function() cutscenes.play(ending) end) end
end)

---Takes the whole party through, with a rest on the way.
---@param door Entity
local function pass_through(door)
  if alarm.is_raised() then return world:emit("news", "No leaving with foes at your back") end
  local exit, party = door.Fields.leads_to, units.of("Heroes"):list()
  local here, there = assert(door.level), assert(exit.level)
  banner.furl()
  map:load(there)
  for _, hero in ipairs(party) do hero.level = there end
  map:unload(here)
  scene.level = there

  local stops = battle.routes(exit.Cell)
  for number, hero in ipairs(party) do
    hero:add("Cell", stops[number + 1].cell)
    hero.Health.hp = hero.Health.max
    effects.cure(hero)
  end
  for _, ability in world:each("Ability") do ability.wait = 0 end
  if world:query("Lever"):first() then scene.objective = "Find the lever, and step on it" end
  world:emit("news", "The party rests, and enters the " .. there)
  battle.begin_turn("Heroes")
end

---@param gate Entity
local function open(gate)
  gate:remove("Solid")
  gate:add("Figure", "OpenGate")
  scene.objective = "Destroy the Hollow King"
  world:emit("news", "The gate grinds open")
  cutscenes.play(function()
    say("Lich", "You came back up. Nobody comes back up.")
    say("Druid", "His servants are bound to him. Fell the king, and they all go with him.")
  end)
end

---@param lever Entity
local function pull(lever)
  lever:remove("Lever")
  lever:add("Figure", "PulledLever")
  -- The gate's level is unloaded. Its timer waits, and runs when the party has come back.
  lever.Fields.opens:after(0.6, open)
  scene.objective = "Go back up to the courtyard"
  cutscenes.play(function() say("Druid", "Chains, somewhere overhead. That was the gate.") end)
end

world:on_any("arrived", function(unit)
  if unit.Unit.team ~= "Heroes" then return end
  local lever = units.within(world:query("Lever"), unit.Cell, 0):first()
  local door = units.within(world:query("Door"), unit.Cell, 0):first()
  if lever then pull(lever) end
  if door then pass_through(door) end
end)

local heroes = units.of("Heroes")

world:system("referee", function()
  if not scene.verdict and not heroes:first() then scene.verdict = "Defeat" end
end)
