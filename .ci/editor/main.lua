-- The game that right.lua and wrong.lua are written for. Its host is undangle-lua's example `editor_types`.

---@class Health
local Health = {}

---@return number
function Health:percent() return 100 * self.hp / self.max end

world:component("Health", { hp = 10, max = 10 }, Health)
world:component("Pack", { size = { w = 2, h = 3 }, labels = { "a" }, loot = {} }, { empty = function() end })
world:component("Frozen")

---@class Target
---@field who Entity

world:component("Target", { who = world.none, why = world.none })

-- Names that the API has too, and names that annotations cannot spell as they are.
world:component("Tile", { solid = true })
world:component("Ui.Button", { label = "" })
world:component("Größe", { ["höhe"] = 1, ["end"] = 1, private = 1, ["a b"] = 1, ["]]"] = 1 })
world:component('Odd "]]\n--', { ['x" string\n---@field injected'] = 1, ["\\"] = 1, [""] = 1 })
