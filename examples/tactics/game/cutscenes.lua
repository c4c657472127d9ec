-- Cutscenes, each played by a task.

local units = require "units"

local cutscenes = {}

---@class CutsceneLine
---@field [1] Figure.value the speaker; another hero stands in for one who has fallen
---@field [2] string

---@type table<string, CutsceneLine[]>
local LINES = {
  opening = {
    { "Knight", "There he sits, behind that gate. The Hollow King." },
    { "Lich", "Knock all you like. My lever lies below, with the rest of my guests." },
    { "Ranger", "The north door, then. After we have seen to the doormen." },
  },
  lever = {
    { "Druid", "Chains, somewhere overhead. That was the gate." },
  },
  gate = {
    { "Lich", "You came back up. Nobody comes back up." },
    { "Druid", "His servants are bound to him. Fell the king, and they all go with him." },
  },
  ending = {
    { "Knight", "Dust, the lot of them. Somebody open a window." },
  },
}

---@param kind Figure.value
---@return Entity?
local function speaker(kind)
  return world:query("Kind"):where(function(_, it) return it.name == kind end):first() or units.of("Heroes"):first()
end

-- A named task starts over after a restore, so how far it has come is kept in a component.
world:handler("play_cutscene", function(player)
  local scene, cutscene = world:resource("Scene"), player.Cutscene
  while LINES[cutscene.name][cutscene.line] do
    local kind, text = table.unpack(LINES[cutscene.name][cutscene.line])
    local who = speaker(kind)
    if who then
      scene.speech = { speaker = who, text = text }
      world:wait_for(world, "proceed")
    end
    cutscene.line = cutscene.line + 1
  end
  scene.speech = nil
  player:emit("cutscene_ended", cutscene.name)
  player:despawn()
end)

---@param name string
function cutscenes.play(name)
  for earlier in world:each("Cutscene") do earlier:despawn() end
  world:spawn { Cutscene = { name = name } }:task("play_cutscene")
end

if battle.autopilot then
  world:system("read_cutscene", function() world:emit("proceed") end)
end

return cutscenes
