local creatures = require "creatures"
local hero = require "hero"
local machine = require "machine"
local map = require "map"
local path = require "path"
local signal = require "signal"

local monsters = {}

local SIGHT = 6

local KINDS = {
  { name = "rat", glyph = "r", hp = 5, damage = "1d2", timid = true },
  { name = "goblin", glyph = "g", hp = 9, damage = "1d3", timid = true },
  { name = "spider", glyph = "s", hp = 8, damage = "1d2", venom = 3 },
  { name = "ogre", glyph = "O", hp = 20, damage = "2d3" },
}

---@param victim Entity
---@param doses integer
local function poison(victim, doses)
  victim:task(function()
    for _ = 1, doses do
      world:wait(0.35)
      creatures.hurt(victim, 1, "venom")
    end
  end)
end

---@param kind table
---@param room Room
---@return Entity
function monsters.spawn(kind, room)
  local e = creatures.spawn(kind, map.free_cell(room))
  local body, has_fled, venom, escape = e.Creature, false, kind.venom, nil
  e:add("Monster")

  local function sees_hero() return creatures.distance(e, hero.entity) <= (kind.sight or SIGHT) end

  body.think = machine("asleep", {
    asleep = { turn = function() return sees_hero() and "hunting" or nil end },
    hunting = {
      enter = function() signal.emit("noticed", e) end,
      turn = function()
        if not sees_hero() then return "asleep" end
        if kind.timid and not has_fled and body.hp <= body.max_hp // 2 then return "fleeing" end
        if venom and creatures.distance(e, hero.entity) == 1 then
          poison(hero.entity, venom)
          venom = nil
        end
        creatures.engage(e, hero.entity)
      end,
    },
    fleeing = {
      enter = function()
        has_fled, escape = true, path(creatures.place(e), map.free_cell(room))
        signal.emit("fled", e)
      end,
      turn = function() return not (escape and creatures.move(e, escape())) and "hunting" or nil end,
    },
  })
  return e
end

---@param room Room
---@param depth integer
function monsters.populate(room, depth)
  for _ = 1, math.random(1, 2) + depth // 4 do
    monsters.spawn(KINDS[math.random(math.min(depth, #KINDS))], room)
  end
end

return monsters
