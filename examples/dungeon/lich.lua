-- The last fight. Nothing requires this module until the hero has come to the last room.

local creatures = require "creatures"
local monsters = require "monsters"
local signal = require "signal"

local lich = {}

local LICH = { name = "lich", glyph = "L", hp = 60, damage = "1d4", sight = 20 }
local SKELETON = { name = "skeleton", glyph = "z", hp = 6, damage = "1d2", sight = 20 }
local SPEECH = "Who wakes me? | A thief, and a small one. | Stay, then. For ever."

world:relation("RaisedBy", { on_target_death = "despawn" })

local name = ({ "Morvane", "Ulgrath", "Sethis" })[math.random(3)]
local raised = 0

print("The torches go out.")

local taunt = coroutine.wrap(function()
  while true do
    for _, words in ipairs { "Rise!", "Bones, to me!", "There are more where that came from." } do
      coroutine.yield(words)
    end
  end
end)

---@param words string
local function say(words) print(("%s: %q"):format(name, words)) end

---@param master Entity
---@param room Room
local function raise_the_dead(master, room)
  while not world:wait_for(master, "wounded", 0.5) do
    say(taunt())
    monsters.spawn(SKELETON, room):link("RaisedBy", master)
    raised = raised + 1
  end
  say("Enough!")
  master.Creature.roll = creatures.dice("2d4")
end

---@param room Room
function lich.awaken(room)
  world:task(function()
    for sentence in SPEECH:gmatch("%s*([^|]*[^|%s])") do
      say(sentence)
      world:wait(0.4)
    end

    local master = monsters.spawn(LICH, room)
    master:task(raise_the_dead, room)
    local disconnect = signal.connect("hurt", function(victim)
      if victim == master and master.Creature.hp < LICH.hp // 3 then master:emit("wounded") end
    end)

    world:wait_for(master, "despawn")
    disconnect()
    signal.emit("game_over", ("%s is dust, with all that he raised: %d."):format(name, raised))
  end)
end

return lich
