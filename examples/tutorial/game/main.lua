world:component("Bite", { damage = 1 })
world:relation("SummonedBy", { on_target_death = "despawn" })

local function bite(monster)
  local hero = world:find("hero")
  if hero then hero:emit("hit", { by = monster, damage = monster.Bite.damage }) end
end

local function summon(witch)
  print("witch summons a rat")
  local rat = world:spawn { name = "rat", Health = { hp = 2 }, Bite = {} }
  rat:link("SummonedBy", witch)
  rat:every(1, bite)
end

world:on("new_game", function()
  world:spawn { uid = "hero", name = "hero", Health = { hp = 12 } }
  world:spawn { name = "ogre", Health = { hp = 4 }, Bite = { damage = 2 } }:every(2, bite)
  world:spawn { name = "witch", Health = { hp = 8 } }:after(1, summon)
end)

local target

world:on("attack", function(_, name)
  local named = world:query("Health"):where(function(e) return e.name == name end):first()
  if name ~= "" then target = named end
  if not (target and target.valid) then return print("hero swings at nothing") end
  target:emit("hit", { by = world:find("hero"), damage = 4 })
end)

world:on_any("despawn", function(e) print(e.name .. " dies") end)

world:system("referee", function()
  local has_hero = world:find("hero") ~= nil
  if has_hero and world:count() > 1 then return end
  print(has_hero and "You win." or "You lose.")
  world:quit()
end)
