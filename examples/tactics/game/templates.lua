-- Who fights. A key is the name of an entity in the map, or of something that is summoned.

---@class UnitTemplate
---@field name string
---@field team Team.value
---@field health integer
---@field speed integer
---@field damage integer
---@field range integer
---@field abilities? string[] keys of abilities.lua

---@type table<Figure.value, UnitTemplate>
return {
  Knight = {
    name = "Aldric", team = "Heroes", health = 18, speed = 4, damage = 4, range = 1,
    abilities = { "War Banner", "Whirlwind" },
  },
  Ranger = {
    name = "Wren", team = "Heroes", health = 11, speed = 5, damage = 3, range = 4,
    abilities = { "Venom Arrow" },
  },
  Druid = {
    name = "Isolde", team = "Heroes", health = 10, speed = 4, damage = 2, range = 3,
    abilities = { "Call Wolf", "Mend" },
  },
  Wolf = { name = "Wolf", team = "Heroes", health = 6, speed = 6, damage = 2, range = 1 },

  Skeleton = { name = "Skeleton", team = "Foes", health = 7, speed = 4, damage = 3, range = 1 },
  Archer = { name = "Bone Archer", team = "Foes", health = 5, speed = 3, damage = 2, range = 4 },
  Spider = {
    name = "Crypt Spider", team = "Foes", health = 6, speed = 5, damage = 2, range = 1,
    abilities = { "Venom Bite" },
  },
  Brute = { name = "Grave Guard", team = "Foes", health = 12, speed = 3, damage = 4, range = 1 },
  Lich = {
    name = "The Hollow King", team = "Foes", health = 22, speed = 3, damage = 3, range = 3,
    abilities = { "Raise Dead" },
  },
}
