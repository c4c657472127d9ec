-- A wizard clears a glade of slimes. In this folder, `undangle play .` plays it.
--
-- Edit this file or glade.tmx while it runs, and the game goes on with your change. F5 saves, F9 loads and
-- F8 rewinds: no code here is needed for any of that.

local graphics, keyboard = undangle.graphics, undangle.keyboard

local TILE, ZOOM = 16, 3
local WALK_SPEED, SLIME_SPEED, SPARK_SPEED, REACH = 70, 22, 130, 110

undangle.window.setMode(960, 576)
undangle.window.setTitle("The glade")
graphics.setFont(graphics.newFont(24))

local sheet = graphics.newImage("sprites.png")
local zap, pop = undangle.audio.newSource("zap.wav"), undangle.audio.newSource("pop.wav")
local chime = undangle.audio.newSource("chime.wav")

local map = world:open_map("glade.tmx")
local level = map:level("glade")

world:component("Body", { x = 0.0, y = 0.0, sprite = 0, facing = 1, is_moving = false })
world:component("Slime")
world:component("Gem")

---@class Spark
---@field target Entity?
world:component("Spark", { target = world.none })

local wizard = world:refer("wizard")
local gems, caption = 0, nil

local function distance(a, b)
  return math.sqrt((a.x - b.x) ^ 2 + (a.y - b.y) ^ 2)
end

local function is_free(x, y)
  return level.layers.walls:get(x // TILE, y // TILE) == 0
end

---Moves a body by `step` in a direction, and slides it along walls unless it flies.
local function move(body, dx, dy, step, flies)
  local length = math.sqrt(dx * dx + dy * dy)
  body.is_moving = length > 0
  if length == 0 then return end
  dx, dy = dx / length * step, dy / length * step
  if dx ~= 0 then body.facing = dx < 0 and -1 or 1 end
  if flies or is_free(body.x + dx + 4 * body.facing, body.y) then body.x = body.x + dx end
  if flies or is_free(body.x, body.y + dy) then body.y = body.y + dy end
end

world:on_any("object_placed", function(e)
  local placed = e.Placed
  if placed.kind == "Wizard" then
    world:spawn { uid = "wizard", Body = { x = placed.x, y = placed.y, sprite = 0 } }
  elseif placed.kind == "Slime" then
    e:add("Body", { x = placed.x, y = placed.y, sprite = 2 })
    e:add("Slime")
  end
end)

function undangle.load()
  map:load("glade")
  -- A task waits in the middle of its work, and a save brings it back to that very line.
  world:task(function()
    for _, line in ipairs { "Slimes have taken the glade!", "Arrows walk. Space casts.", "Hold F8 to rewind." } do
      caption = line
      world:wait(2.5)
    end
    caption = nil
    while world:query("Slime"):count() + world:query("Gem"):count() > 0 do world:wait(0.25) end
    caption = "The glade is quiet again."
  end)
end

function undangle.keypressed(key)
  if key == "escape" then world:quit() end
  if key ~= "space" or not wizard.valid then return end
  local target, nearest = nil, REACH
  for slime, body in world:query("Body"):with("Slime"):each() do
    if distance(body, wizard.Body) < nearest then target, nearest = slime, distance(body, wizard.Body) end
  end
  local spark = world:spawn { Body = { x = wizard.Body.x, y = wizard.Body.y, sprite = 4 }, Spark = { target = target } }
  spark.Body.facing = wizard.Body.facing
  spark:after(1.2, function() spark:despawn() end) -- A timer ends with its owner.
  zap:clone():play()
end

world:system("walk", function(dt)
  if not wizard.valid then return end
  local dx = (keyboard.isDown("right", "d") and 1 or 0) - (keyboard.isDown("left", "a") and 1 or 0)
  local dy = (keyboard.isDown("down", "s") and 1 or 0) - (keyboard.isDown("up", "w") and 1 or 0)
  move(wizard.Body, dx, dy, WALK_SPEED * dt)
  storage.camera = { x = wizard.Body.x, y = wizard.Body.y }
  for gem, body in world:query("Body"):with("Gem"):each() do
    if distance(body, wizard.Body) < 10 then
      gems = gems + 1
      gem:despawn()
      chime:clone():play()
    end
  end
end)

world:system("creep", function(dt)
  for _, body in world:query("Body"):with("Slime"):each() do
    local prey = wizard.valid and wizard.Body
    if prey and distance(body, prey) < 80 then move(body, prey.x - body.x, prey.y - body.y, SLIME_SPEED * dt) end
    if prey and distance(body, prey) < 6 then wizard:despawn() end
  end
end)

world:system("fly", function(dt)
  for e, body, spark in world:each("Body", "Spark") do
    local target = spark.target
    -- Another spark may have been faster. The reference then says so, and never reaches another slime.
    if not (target and target.valid) then
      move(body, body.facing, 0, SPARK_SPEED * dt, true)
    elseif distance(body, target.Body) > 4 then
      move(body, target.Body.x - body.x, target.Body.y - body.y, SPARK_SPEED * dt, true)
    else
      world:spawn { Body = { x = target.Body.x, y = target.Body.y, sprite = 6 }, Gem = {} }
      target:despawn()
      e:despawn()
      pop:clone():play()
    end
  end
end)

function undangle.draw()
  local width, height = graphics.getDimensions()
  local camera, half_x, half_y = storage.camera or wizard.Body, width / ZOOM / 2, height / ZOOM / 2
  graphics.setCamera(math.max(half_x, math.min(camera.x, level.width - half_x)),
    math.max(half_y, math.min(camera.y, level.height - half_y)), ZOOM)
  graphics.drawLevel("glade")

  local all = world:query("Body"):list()
  table.sort(all, function(a, b) return a.Body.y < b.Body.y end)
  for _, e in ipairs(all) do
    local body = e.Body
    local frame = (body.is_moving or e ~= wizard) and world.time * 5 // 1 % 2 or 0
    local quad = graphics.newQuad((body.sprite + frame) * TILE, 0, TILE, TILE)
    graphics.draw(sheet, quad, body.x, body.y, 0, body.facing, 1, TILE / 2, TILE - 2)
  end

  local text = not wizard.valid and "Slimed! Hold F8 to turn back time." or caption
  graphics.origin()
  graphics.setColor(0.08, 0.1, 0.16, 0.8)
  graphics.rectangle("fill", 16, 16, 104, 48, 12)
  if text then graphics.rectangle("fill", 240, height - 80, width - 480, 52, 12) end
  graphics.setColor(1, 1, 1)
  graphics.draw(sheet, graphics.newQuad(6 * TILE, 0, TILE, TILE), 18, 13, 0, ZOOM)
  graphics.print(gems, 72, 26)
  graphics.printf(text or "", 0, height - 68, width, "center")
end
