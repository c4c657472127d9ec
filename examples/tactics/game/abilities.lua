-- What units can do besides attacking. Rust checks range, sight and cooldown, and emits "cast".

local banner = require "banner"
local effects = require "effects"
local units = require "units"

---@class AbilityTemplate
---@field hint string
---@field aim Aim.value
---@field range integer
---@field cooldown integer
---@field cast fun(caster: Entity, at: Cell, target: Entity)
---@field worth fun(caster: Entity, at: Cell, target: Entity): number for the AI, in points of damage

---@param caster Entity
---@param kind Figure.value
---@param at Cell
---@return Entity
local function summon(caster, kind, at)
  local servant = world:spawn(units.components(kind), { Cell = at, level = caster.level })
  effects.bind(servant, caster)
  return servant
end

---@param caster Entity
---@param kind Figure.value
---@return undangle.Query
local function servants(caster, kind)
  return world:query("Kind"):linked("BoundTo", caster):where(function(_, it) return it.name == kind end)
end

---@param caster Entity
---@param at Cell
---@param radius integer
---@return integer
local function enemies_near(caster, at, radius)
  return units.within(units.enemies_of(caster), at, radius):count()
end

---@param hint string
---@param range integer
---@param damage integer of the poison, in each of three turns
---@return AbilityTemplate
local function venom(hint, range, damage)
  return {
    hint = hint:format(damage), aim = "Enemy", range = range, cooldown = 3,
    cast = function(caster, _, target)
      caster:strike(target)
      effects.poison(target, damage, 3)
    end,
    worth = function(caster, _, target)
      if effects.find(target, "Poison") then return 0 end
      return math.min(caster.Weapon.damage + 3 * damage, target.Health.hp - 1)
    end,
  }
end

---@type table<string, AbilityTemplate>
return {
  ["Venom Arrow"] = venom("A shot, then %d poison for three turns", 4, 2),
  ["Venom Bite"] = venom("A bite, then %d poison for three turns", 1, 1),

  ["War Banner"] = {
    hint = "+1 damage and armour while held near", aim = "Ground", range = 1, cooldown = 4,
    cast = function(_, at) banner.plant(at) end,
    worth = function(caster, at)
      if banner.is_standing() or enemies_near(caster, at, 4) == 0 then return 0 end
      return units.within(units.of("Heroes"), at, 2):count()
    end,
  },

  ["Whirlwind"] = {
    hint = "Strikes every foe around, corners too", aim = "Friend", range = 0, cooldown = 3,
    cast = function(caster, at)
      for foe in units.enemies_of(caster):each() do
        if math.abs(foe.Cell.x - at.x) <= 1 and math.abs(foe.Cell.y - at.y) <= 1 then caster:strike(foe) end
      end
    end,
    worth = function(caster, at) return caster.Weapon.damage * enemies_near(caster, at, 1) - 1 end,
  },

  ["Call Wolf"] = {
    hint = "It fights at once, and dies with her", aim = "Ground", range = 1, cooldown = 5,
    cast = function(caster, at)
      for wolf in servants(caster, "Wolf"):each() do wolf:despawn() end
      local wolf = summon(caster, "Wolf", at).Unit
      wolf.steps, wolf.is_ready = wolf.speed, true
      banner.muster()
    end,
    worth = function(caster, at)
      return servants(caster, "Wolf"):count() == 0 and enemies_near(caster, at, 6) > 0 and 5 or 0
    end,
  },

  ["Mend"] = {
    hint = "Heals 5, and cures poison", aim = "Friend", range = 3, cooldown = 3,
    cast = function(_, _, target)
      effects.cure(target)
      target:heal(5)
    end,
    worth = function(_, _, target) return target.Health.max - target.Health.hp >= 5 and 5 or 0 end,
  },

  ["Raise Dead"] = {
    hint = "A skeleton that dies with him", aim = "Ground", range = 2, cooldown = 3,
    cast = function(caster, at) summon(caster, "Skeleton", at) end,
    worth = function(caster) return servants(caster, "Skeleton"):count() < 2 and 6 or 0 end,
  },
}
