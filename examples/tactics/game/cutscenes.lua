-- Cutscenes, each played by a task.

local units = require "units"

local cutscenes = {}

local scene = world:resource("Scene")

---@type undangle.Token?
local playing

---@param kind Figure.value
---@return Entity?
local function speaker(kind)
  return world:query("Kind"):where(function(_, it) return it.name == kind end):first() or units.of("Heroes"):first()
end

---Shows a line, and waits until the player has read it.
---@async
---@param kind Figure.value the speaker; another hero stands in for one who has fallen
---@param text string
function cutscenes.say(kind, text)
  local who = speaker(kind)
  if not who then return end
  scene.speech = { speaker = who, text = text }
  world:wait_for(world, "proceed")
  scene.speech = nil
end

---It cuts short any other that is being played.
---@param script async fun()
function cutscenes.play(script)
  if playing then playing:cancel() end
  scene.speech = nil
  playing = world:task(script)
end

if battle.autopilot then
  world:system("read_cutscene", function() world:emit("proceed") end)
end

return cutscenes
