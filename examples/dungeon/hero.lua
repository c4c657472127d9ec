local creatures = require "creatures"
local machine = require "machine"
local map = require "map"
local path = require "path"
local signal = require "signal"

local hero = {
  ---@type Entity
  entity = nil,
}

local SIGHT = 4

local foes = world:query("Creature"):with("Monster")

---Each changes the hero's body.
local treasures = {
  { name = "a whetstone", use = function(body)
    local plain = body.roll
    body.roll = function() return plain() + 1 end
  end },
  { name = "a lucky coin", use = function(body)
    local plain = body.roll
    body.roll = function() return math.max(plain(), plain()) end
  end },
  { name = "a mail shirt", use = function(body) body.max_hp = body.max_hp + 15 end },
  { name = "a troll's ring", use = function(body)
    hero.entity:every(0.5, function() body.hp = math.min(body.hp + 1, body.max_hp) end)
  end },
}

---@return Entity?
local function nearest_foe()
  local near = foes:where(function(e) return creatures.distance(e, hero.entity) <= SIGHT end):list()
  table.sort(near, function(a, b) return creatures.distance(a, hero.entity) < creatures.distance(b, hero.entity) end)
  return near[1]
end

---@param cell Cell
function hero.enter(cell)
  local e = creatures.spawn({ name = "Wren", glyph = "@", hp = 85, damage = "1d6+1" }, cell)
  local body, next_room, route = e.Creature, 2, nil
  hero.entity = e

  local function arrive(room)
    signal.emit("entered", room)
    next_room = next_room + 1
    if next_room > #map.rooms then return signal.emit("last_room", room) end
    if #treasures == 0 or math.random(3) == 1 then return end
    local treasure = table.remove(treasures, math.random(#treasures))
    treasure.use(body)
    signal.emit("found", treasure.name)
  end

  body.think = machine("exploring", {
    exploring = {
      enter = function() route = nil end,
      turn = function()
        if nearest_foe() then return "fighting" end
        local room = map.rooms[next_room]
        if not room then return end
        route = route or path(creatures.place(e), room.centre)
        local step = route()
        if not creatures.move(e, step) then route = nil end
        if creatures.place(e) == room.centre then arrive(room) end
        if step and step.glyph == "." then step.glyph = "," end
      end,
    },
    fighting = {
      turn = function()
        local foe = nearest_foe()
        if not foe then return body.hp < body.max_hp * 0.7 and "resting" or "exploring" end
        creatures.engage(e, foe)
      end,
    },
    resting = {
      enter = function() signal.emit("resting", e) end,
      turn = function()
        body.hp = math.min(body.hp + 2, body.max_hp)
        if nearest_foe() then return "fighting" end
        if body.hp == body.max_hp then return "exploring" end
      end,
    },
  })

  e:on("despawn", function() signal.emit("game_over", "The dungeon keeps its secrets.") end)
end

return hero
