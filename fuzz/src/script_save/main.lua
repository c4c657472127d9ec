-- A game whose saves have every kind of record. It uses all that it keeps, so that damage has an effect.
-- No loop is endless, since one whose wait has been taken away would use up the budget.
local waits = require "waits"
require "migration"

local SPEED = 2
local weapons = { { name = "axe" }, { name = "bow" } }
local settings = world:transient { volume = 1 }
local map = world:open_map("old.ldtk")
local rolled = math.random(100)

local Unit = {}
Unit.__index = Unit
function Unit.new(name) return setmetatable({ name = name, steps = 0, weapon = weapons[1] }, Unit) end
function Unit:walk() self.steps = self.steps + SPEED end

world:component("Quest", { giver = world.none, steps = {}, hero = Unit.new("nobody") })
world:relation("Follows", { on_target_death = "despawn" })
local quests = world:query("Quest")

local kept = {}
local function note(...) storage.last = { ... } end

---Returns two closures that share a variable.
local function counter(step)
  local count = 0
  local function add() count = count + step end
  local function read() return count end
  return add, read
end

world:handler("ring", function(_, data) note(data) end)
world:handler("patrol", function(self, route)
  -- It starts over.
  for _ = 1, 9 do note(self, route, world:wait(0.25)) end
end)

local function guard(self)
  note("before")
  for _ = 1, 9 do
    pcall(world.wait_for, world, self, "alarm", 0.5)
    note("after")
  end
end

world:every(0.5, function() rolled = rolled + 1 end)
world:on_add("Quest", function(_, quest) settings.last = quest.steps end)

local function keep_objects(king, page)
  local ghost = world:spawn { Quest = {}, Health = {} }
  kept.ghost, kept.lost_quest, kept.lost_health = ghost, ghost.Quest, ghost.Health
  ghost:despawn()
  local items = page.Inventory.items
  kept.items, kept.tags, kept.rope, kept.taken = items, items[1].tags, page.Inventory.stock.rope, table.remove(items)
  kept.quest, kept.health, kept.prefab = page.Quest, king.Health, world:prefab(page)
  kept.level = map:level("A")
  kept.layers, kept.layer = kept.level.layers, kept.level.layers[1]
  kept.narrow = quests:without("Health"):linked("Follows", king):where(function(e) return e ~= king end)
  kept.fields, kept.hurt = world:query():among { king }:fields("Health.hp"), quests:changed("Health")
  kept.step = quests:each()
  kept.timer, kept.listener = page:after(1, "ring", { page.Quest }), king:on("alarm", note)
  kept.watch = king:watch(page, "despawn", "ring")
end

local function keep_values()
  kept.add, kept.read = counter(2)
  kept.unit, kept.settings, kept.cache = Unit.new("page"), settings, world:transient {}
  kept.weak_keys = setmetatable({ [kept.unit] = { 1 }, [weapons] = true }, { __mode = "k" })
  kept.weak_values = setmetatable({ kept.unit, name = kept.add }, { __mode = "v" })
  kept.odd = { [0.5] = "\255", [true] = math.mininteger, [note] = string.format, [100] = math }
  kept.words = ("one two three four five six"):gmatch("%a+")
  kept.chunk = load("local n = ... return function() n = n + 1 coroutine.yield(n) end", "=made")(1)
  kept.in_chunk = coroutine.wrap(function() for _ = 1, 9 do kept.chunk() end end)
  kept.late = require "late"
  weapons[2].worn, string.shout, Unit.rank, score = true, string.upper, 1, 0
  storage.kept, storage.weapon = kept, weapons[2]
end

world:on("new_game", function()
  local king = world:spawn { uid = "king", Health = { hp = 200 }, Quest = { hero = Unit.new("king") } }
  local page = world:spawn {
    parent = king,
    Quest = { giver = king, steps = { counter(1) } },
    Inventory = { items = { { name = "axe", tags = { "old" } }, { name = "cup" } }, stock = { rope = {} } },
  }
  page:link("Follows", king)
  keep_objects(king, page)
  keep_values()
  kept.task = king:task(guard)
  page:task("patrol", "north")
  waits.start()
  world:component("Late", { n = 1 })
  world:relation("Likes")
  page:add("Late")
  world:system("added", { runs = 0, after = "use", init = note, run = function(self) self.runs = self.runs + 1 end })
end)

---Does with a value whatever its type allows.
local function use(value)
  if type(value) == "function" then return value() end
  for key, field in pairs(value) do note(key, field) end
end

local USES = {
  function() kept.unit:walk() end,
  function() kept.narrow:list() end,
  function() kept.fields:set(kept.fields:first()) end,
  function() kept.tags[1], kept.rope.name = kept.taken.name, tostring(kept.items[1]) end,
  function() return kept.timer.active, kept.layer.kind, #kept.layers, kept.level.width end,
  function() world:instantiate(kept.prefab):despawn() end,
  function() kept.late.count() end,
  function() kept.watch:cancel() end,
}

world:system("use", function()
  waits.resume()
  for _, value in pairs(kept) do pcall(use, value) end
  for _, action in ipairs(USES) do pcall(action) end
  for _, quest in quests:each() do quest.hero:walk() end
  world:emit("alarm", kept.unit)
  collectgarbage("step")
end)
