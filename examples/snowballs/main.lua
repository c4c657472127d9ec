-- A snowball fight on a server. The arrows walk, and space throws. Each client predicts its own player and
-- snowballs, and shows the others' a little in the past.
--
--   undangle serve examples/snowballs
--   undangle play examples/snowballs --join 127.0.0.1

local graphics, keyboard, network = undangle.graphics, undangle.keyboard, undangle.network
local WIDTH, HEIGHT, RADIUS = 800, 600, 16

world:component("Position", { x = 0.0, y = 0.0 })
world:component("Player", { aim_x = 1, aim_y = 0, reload = 0, hits = 0 })
world:component("Snowball", { thrower = world.none, dx = 0, dy = 0, ticks = 60 })

network.replicate {
  name = "snowballs 1",
  components = { "Position", "Player", "Snowball" },
  input = "controls",
  precision = { Position = 0.1 },
  interpolate = { "Position" },
}

-- The rules that a client predicts. Both sides run them, once for each of its inputs.

---Gives -1, 0 or 1, whatever a client has sent.
local function direction(value)
  return (value == -1 or value == 1) and value or 0
end

local function walk(client, right, down)
  local position, player = client.Position, client.Player
  position.x = math.max(RADIUS, math.min(position.x + 200 * right * world.dt, WIDTH - RADIUS))
  position.y = math.max(RADIUS, math.min(position.y + 200 * down * world.dt, HEIGHT - RADIUS))
  if right ~= 0 or down ~= 0 then player.aim_x, player.aim_y = right, down end
end

local function fly(snowball)
  local position, flight = snowball.Position, snowball.Snowball
  position.x, position.y = position.x + flight.dx * world.dt, position.y + flight.dy * world.dt
  flight.ticks = flight.ticks - 1
  if flight.ticks == 0 then snowball:despawn() end
end

local function throw(client)
  local position, player = client.Position, client.Player
  player.reload = 20
  local snowball = network.spawnPredicted("snowball", {
    Position = { x = position.x, y = position.y },
    Snowball = { thrower = client, dx = 500 * player.aim_x, dy = 500 * player.aim_y },
  })
  snowball.parent = client
end

world:on_any("controls", function(client, controls)
  if type(controls) ~= "table" then return end
  walk(client, direction(controls.right), direction(controls.down))
  for _, snowball in ipairs(client:linked_by("PredictedBy")) do fly(snowball) end
  client.Player.reload = math.max(client.Player.reload - 1, 0)
  if controls.throws and client.Player.reload == 0 then throw(client) end
end)

-- What only the server decides.

if network.isServer() then
  world:on_any("client_joined", function(client)
    client:add("Position", { x = math.random() * WIDTH, y = math.random() * HEIGHT })
    client:add("Player")
    client:add("Replicated")
    print("a player has joined")
  end)

  world:system("hit", function()
    for snowball, at, flight in world:each("Position", "Snowball") do
      for target, position in world:each("Position", "Player") do
        if target ~= flight.thrower and (position.x - at.x) ^ 2 + (position.y - at.y) ^ 2 < RADIUS ^ 2 then
          flight.thrower.Player.hits = flight.thrower.Player.hits + 1
          snowball:despawn()
          break
        end
      end
    end
  end)
end

-- What only a client does.

if network.isClient() then
  local function axis(less, more)
    return (keyboard.isDown(more) and 1 or 0) - (keyboard.isDown(less) and 1 or 0)
  end

  world:system("read the keys", function()
    local right, down = axis("left", "right"), axis("up", "down")
    world:emit("controls", { right = right, down = down, throws = keyboard.isDown("space") })
  end)
end

function undangle.draw()
  for entity, position, player in world:each("Position", "Player") do
    graphics.circle(entity == network.getClient() and "fill" or "line", position.x, position.y, RADIUS)
    graphics.print(player.hits, position.x - 4, position.y - 2 * RADIUS - 4)
  end
  for _, position in world:each("Position", "Snowball") do graphics.circle("fill", position.x, position.y, 4) end

  local statistics = network.getStatistics()
  local status = statistics and ("%.0f ms"):format(statistics.round_trip * 1000)
  graphics.print(status or "Start a server, and play with --join", 8, 8)
end
