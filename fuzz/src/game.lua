-- The scripts' half of the game that is fuzzed. Its map has the levels "A" and "B".
world:component("Quest", { giver = world.none, steps = {}, done = false }, { is_done = function(q) return q.done end })
world:component("Marked")
world:relation("Follows", { on_target_death = "despawn" })
world:relation("Likes")
local map = world:open_map("old.ldtk")

world:handler("ring", function(_, data) storage.heard = data end)
world:handler("patrol", function() world:wait(1e9) end)

---Reads all of a component, as far as it can be read.
---@param value any
---@param depth integer
local function read(value, depth)
  if depth == 0 then return end
  for _, field in pairs(value) do pcall(read, field, depth - 1) end
end
for _, name in ipairs { "Quest", "Brain" } do
  world:on_add(name, function(_, value) read(value, 2) end)
  world:on_remove(name, function(_, value) read(value, 1) end)
end

world:on("new_game", function()
  local king = world:spawn { uid = "king", name = "Åke", Health = { hp = 200, max = -1 }, Marked = {} }
  local page = world:spawn {
    parent = king,
    Quest = { giver = king, steps = { "ride" } },
    Inventory = { items = { { name = "axe", tags = { "old" } } }, stock = { rope = {} } },
  }
  local dog = world:spawn {
    uid = "dog",
    Brain = {
      plan = { Later = { Chase = page } },
      patient = king.Health,
      threat = { [king] = 1 },
      seen = { page },
      home = king.uid,
      notes = { 1, { to = king } },
    },
  }
  local ghost, fallen = world:spawn { Quest = {}, Health = {} }, world:spawn { uid = "fallen" }
  storage.numbers = { -1, math.maxinteger, 0.5, "\255", [true] = world:refer("heir"), [page] = storage }
  storage.steps, storage.quest, storage.health = page.Quest.steps, page.Quest, king.Health
  storage.ghost, storage.lost_quest, storage.lost_health = ghost, ghost.Quest, ghost.Health
  ghost:despawn()
  fallen:despawn()

  dog:link("Follows", page)
  king:link("Likes", page)
  dog:link("Likes", page)
  king:hold(dog)
  world:hold(king)
  page:after(1, "ring", { quest = page.Quest })
  world:every(0.5, "ring", 7)
  dog:watch(page, "despawn", "ring")
  world:on_any("alarm", "ring")
  page:task("patrol", "north")

  map:load("A")
  storage.hermit = world:spawn { level = "hills", Quest = { giver = king }, Plan = { Walk = { x = 1 } } }
  storage.hermit:after(0.5, "ring", king)
  king.level = "A"
  world:unload_level("hills")
end)
