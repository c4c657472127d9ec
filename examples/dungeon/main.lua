-- A hero clears a dungeon by herself, room by room, and then meets its master.
--
--   undangle run examples/dungeon [--seed N] [--ticks N --save FILE] [--load FILE]
--
-- It is written with no thought of saves, and has no classes. The top level digs the map. Creatures are
-- entities whose state machines are closures; signals join the modules; and the last fight is a module
-- that is required only when it begins.

local creatures = require "creatures"
local hero = require "hero"
local map = require "map"
local monsters = require "monsters"
local signal = require "signal"
require "journal"

local TURN_SECONDS = 0.1

world:on("new_game", function()
  hero.enter(map.rooms[1].centre)
  for depth = 2, #map.rooms - 1 do monsters.populate(map.rooms[depth], depth) end
  map.draw()
  world:every(TURN_SECONDS, creatures.take_turns)
end)

signal.once("last_room", function(room) require("lich").awaken(room) end)

signal.once("game_over", function(words)
  world:task(function()
    print(words)
    world:wait(0.5)
    map.draw()
    signal.emit("credits")
    world:quit()
  end)
end)
