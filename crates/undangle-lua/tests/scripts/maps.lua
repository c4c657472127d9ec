-- Levels from the maps of `undangle-maps`' own tests.
world:component("Marked")

local map = world:open_map("keep.ldtk")
local lever = world:refer("00000000-0000-1000-8000-00000000000a")
local gate = world:refer("00000000-0000-1000-8000-00000000000B")

local events = {}
for _, event in ipairs { "level_loaded", "level_unloading" } do
  world:on(event, function(_, name) events[#events + 1] = event .. " " .. name end)
end

local function take(list)
  local text = table.concat(list, ", ")
  table.move({}, 1, #list, 1, list)
  return text
end

do -- Opening a map loads nothing, and a handle already knows what to load.
  same(world:open_map("./kit/../keep.ldtk"), map)
  same(take(map:levels()), "Hall, Crypt")
  same(#map:loaded() + world:count(), 0)
  assert(gate.state == "unloaded" and gate.level == "Crypt")
  raises(function() return gate.Placed end, "handle is not valid", "Crypt")
  raises(function() map:load("Hall", "Crypt") end, "too many arguments")
  raises(function() map:levels("Hall") end, "too many arguments")
  raises(function() map:level("Hall").layers[1]:get(0, 0, 0) end, "too many arguments")
  raises(function() map:load("Hal") end, '"Hal"', 'did you mean "Hall"')
  raises(function() map.load("Hall") end, "a map")
  raises(function() world:open_map("gone.ldtk") end, "gone.ldtk")
  raises(function() world:open_map("keep.json5") end, ".ldtk", ".tmx")
end

do -- Objects arrive with their place and every kind of field.
  map:load("Hall")
  map:load("Hall")
  same(take(events), "level_loaded Hall")
  local placed, fields = lever.Placed, lever.Fields
  assert(placed.kind == "Lever" and placed.level == "Hall" and placed.x == 24 and placed.pivot_y == 1)
  same(fields.uses, -3)
  same(fields.delay, 2.0)
  assert(fields.metal == "Iron" and fields.aim.cx == 2 and fields.loot[1] == "Key")
  assert(fields.owner == nil and fields.unheard_of == nil)
  assert(fields.opens[1] == gate and fields.opens[2].state == "dead")
end

do -- A level describes itself, loaded or not.
  local hall = map:level("Hall")
  assert(hall.x == -32 and hall.y == 16 and hall.width == 48 and hall.fields.music == "Größe 城")
  assert(hall.neighbours[1].level == "Crypt" and hall.neighbours[1].direction == "south_east")
  same(map:level("Crypt").fields.exit, lever)

  local walls = hall.layers.Walls
  assert(walls == hall.layers[1] and walls.kind == "grid" and walls.columns == 3)
  assert(walls:get(0, 0) == 1 and walls:get(1, 0) == 0 and walls:get(2, 1) == 2)
  assert(walls:get(3, 0) == nil and walls:get(math.mininteger, 0) == nil)
  local tile = hall.layers.Trim:tiles()[2]
  assert(tile.source.y == 24 and tile.flip_y and not tile.flip_x and tile.opacity == 0.25)
  same(tile.rotation, 0.0)
  raises(function() return walls.colums end, 'did you mean "columns"')
end

do -- A picked-up item crosses levels with the player, and is not placed a second time.
  local player = world:spawn { level = "Hall" }
  lever.parent = player
  map:load("Crypt")
  player.level = "Crypt"
  map:unload("Hall")
  assert(lever.valid and lever.level == "Crypt" and lever.Placed.level == "Hall")
  map:load("Hall")
  same(world:query("Placed"):count(), 2)
  same(take(events), "level_loaded Crypt, level_unloading Hall, level_loaded Hall")

  lever.parent = nil
  player:despawn()
  map:reset("Hall")
  same(lever.level, "Hall")
end

do -- What was killed stays dead, through a save too, until a reset.
  for _, reset_while_out in ipairs { false, true } do
    local visitor = world:spawn { level = "Crypt" }
    gate:despawn()
    map:unload("Crypt")
    world:save("slot")
    world:restore("slot")
    map:load("Crypt")
    assert(gate.state == "dead" and visitor.valid)

    if reset_while_out then map:unload("Crypt") end
    map:reset("Crypt")
    map:load("Crypt")
    assert(lever.Fields.opens[1].valid and gate.Placed.kind == "Gate" and visitor.state == "dead")
  end
end

do -- A reset undoes what a game did to a living object.
  lever:add("Marked")
  lever.Fields.uses = 9
  local timer = lever:after(1, error)
  map:reset("Hall")
  assert(not lever:has("Marked") and lever.Fields.uses == -3 and not timer.active)
end

do -- Timers pause while their level is out, through a save too.
  local rang
  world:handler("ring", function() rang = world.tick end)
  local start = world.tick
  gate:after(1, "ring")
  world:step(20)
  map:unload("Crypt")
  world:step(100)
  world:save("slot")
  world:restore("slot")
  same(take(map:loaded()), "Hall")
  map:load("Crypt")
  world:step(100)
  same(rang, start + 160)
end

do -- An unloaded entity can be given a timer, which counts from its level's return.
  local rang
  world:handler("ring", function(e) rang = e == gate and world.tick end)
  map:unload("Crypt")
  world:step(10)
  gate:after(0.5, "ring")
  world:step(100)
  world:save("slot")
  world:restore("slot")
  local back = world.tick
  map:load("Crypt")
  world:step(100)
  same(rang, back + 30)
  raises(function() world:refer("never spawned"):after(1, "ring") end, "handle is not valid")
end

do -- "object_placed" is for an object that has been built, not for one that comes back.
  local placed = {}
  local listener = world:on_any("object_placed", function(e) placed[#placed + 1] = e.Placed.kind end)
  map:unload("Crypt")
  map:load("Crypt")
  same(take(placed), "")
  map:reset("Crypt")
  same(take(placed), "Gate")
  listener:cancel()
end

do -- A Tiled map is one level, and a prefix lets it be opened twice.
  local yard = world:open_map("yard.tmx")
  raises(function() world:open_map("yard.tmx", { prefix = "", suffix = "" }) end, '"suffix"')
  raises(function() world:open_map("keep.ldtk", { prefix = "b/" }) end, "has the id")
  local copy = world:open_map("yard.tmx", { prefix = "b/" })
  assert(world:open_map("yard.tmx") == yard and world:open_map("yard.tmx", { prefix = "b/" }) == copy)
  yard:load("yard")
  copy:load("b/yard")

  local levers = 0
  for e, fields in world:each("Fields") do
    if e.name == "Größe 城" then
      levers = levers + 1
      same(fields.wiring.to[1].level, e.level)
      same(fields.wiring.to[2][1].state, "dead")
    end
  end
  same(levers, 2)
  raises(function() copy:unload("yard") end, '"yard"')
end

do -- A Tiled world has its maps as levels, with all that it takes to draw them and collide.
  local coast = world:open_map("coast/coast.world")
  same(take(coast:levels()), "pier, dune_1_0")
  local pier = coast:level("pier")
  assert(pier.y == 8 and pier.class == "Shore" and pier.fields.tide == 3 and pier.background.blue == 48)
  assert(pier.neighbours[1].level == "dune_1_0" and pier.neighbours[1].direction == "east")

  local sky, water = pier.layers.sky, pier.layers.water
  assert(sky.parallax.factor_x == 0.25 and sky.tint.alpha == 128 and sky.repeat_x and not sky.repeat_y)
  local tiles, rock = water:tiles(), assert(water:tile(0, 1))
  assert(tiles[3].animation[2].seconds == 0.1 and tiles[3].kind == "" and not tiles[3].colliders)
  assert(tiles[1].tileset == tiles[3].tileset and rock.tileset.name == "sea" and rock.color_key.red == 255)
  assert(rock.kind == "Rock" and rock.fields.solid and rock.colliders[1].x == 6)
  assert(rock.colliders[2].points[2][1] == -2 and water:tile(1, 0) == nil and water:tile(9, 9) == nil)

  coast:load("pier")
  local keeper = sky.groups[1].fields.watcher
  assert(keeper.name == "keeper" and keeper.Fields.mood == "Calm" and not keeper.Placed.visible)
  assert(world:tile_of(keeper) == nil and world:tile_of(world:spawn()) == nil)
  local buoy = assert(world:tile_of(keeper.Fields.kit.owner))
  assert(buoy.image == "coast/sea.png" and buoy.width == 32 and buoy.rotation == 90)
end

do -- A map's lists and records can be kept anywhere, and come through a save.
  world:component("Route", { stops = {} })
  local keeper = world:query("Placed"):where(function(e) return e.name == "keeper" end):first()
  keeper:add("Route", { stops = keeper.Fields.route })
  storage.kit = keeper.Fields.kit
  world:save("slot")
  world:restore("slot")
  assert(keeper.Route.stops[1] == storage.kit.owner and keeper.Route.stops[2].weight == 1)
end
