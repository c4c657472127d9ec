-- Who fights: the two sides and their kinds of soldier.

---@alias Side "Red"|"Blue"

local armies = {}

---@type Side[]
armies.SIDES = { "Red", "Blue" }

---@type table<Side, Side>
armies.ENEMY = { Red = "Blue", Blue = "Red" }

local FIELD_WIDTH, FRONT, DEPTH = 60, 30, 20
local SHIELD_CHANCE = 0.25

local KINDS = {
  { name = "archer", Soldier = { hp = 8 }, Bow = { range = 50.0, damage = 3 } },
  { name = "skirmisher", Soldier = { speed = 45.0 }, Bow = { range = 25.0, reload = 0.3 } },
  { name = "crossbowman", Soldier = { hp = 14, speed = 20.0 }, Bow = { damage = 9, reload = 0.9 } },
}

---@param side Side
---@return undangle.Query
function armies.soldiers(side)
  return world:query("Soldier"):with(side)
end

---@param size integer soldiers a side
---@return Entity[] soldiers
function armies.muster(size)
  local soldiers = {}
  for number = 1, size do
    for _, side in ipairs(armies.SIDES) do
      local kind = KINDS[math.random(#KINDS)]
      local direction = side == "Red" and -1 or 1
      local soldier = world:spawn(kind, {
        name = ("%s %s %d"):format(side, kind.name, number),
        [side] = {},
        Soldier = { side = side },
        Position = { x = direction * (FRONT + math.random() * DEPTH), y = math.random() * FIELD_WIDTH },
      })
      if math.random() < SHIELD_CHANCE then world:spawn { parent = soldier, Shield = {} } end
      table.insert(soldiers, soldier)
    end
  end
  return soldiers
end

return armies
