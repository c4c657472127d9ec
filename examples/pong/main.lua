-- Pong for two, at one keyboard or at two. The call of `rollback` is all that it knows of the network.
--
--   undangle play examples/pong                   W and S against the arrows
--   undangle play examples/pong --host            prints an invitation
--   undangle play examples/pong --join INVITATION

local graphics = undangle.graphics
local WIDTH, HEIGHT, REACH = 800, 600, 50

local players = {
  { x = 30, y = HEIGHT / 2, score = 0, keys = { "w", "s" } },
  { x = WIDTH - 30, y = HEIGHT / 2, score = 0, keys = { "up", "down" } },
}
local ball = { x = WIDTH / 2, y = HEIGHT / 2, dx = 0, dy = 0 }

undangle.network.rollback(players[1].keys, players[2].keys)
undangle.window.setTitle("Pong")

---Puts the ball in the middle, and a second later sends it to the left or the right.
---@param direction integer
local function serve(direction)
  ball.x, ball.y, ball.dx, ball.dy = WIDTH / 2, HEIGHT / 2, 0, 0
  world:after(1, function()
    ball.dx, ball.dy = 360 * direction, math.random(-200, 200)
  end)
end

local function move_paddle(player, dt)
  if undangle.keyboard.isDown(player.keys[1]) then player.y = math.max(player.y - 400 * dt, REACH) end
  if undangle.keyboard.isDown(player.keys[2]) then player.y = math.min(player.y + 400 * dt, HEIGHT - REACH) end

  local is_coming = (player.x - WIDTH / 2) * ball.dx > 0
  if is_coming and math.abs(ball.x - player.x) < 14 and math.abs(ball.y - player.y) < REACH + 8 then
    ball.dx, ball.dy = -ball.dx * 1.04, (ball.y - player.y) * 6
  end
end

function undangle.load()
  serve(1)
end

function undangle.update(dt)
  for _, player in ipairs(players) do move_paddle(player, dt) end

  ball.x, ball.y = ball.x + ball.dx * dt, ball.y + ball.dy * dt
  if ball.y < 0 then ball.dy = math.abs(ball.dy) end
  if ball.y > HEIGHT then ball.dy = -math.abs(ball.dy) end
  if ball.x < 0 or ball.x > WIDTH then
    local scorer = players[ball.x < 0 and 2 or 1]
    scorer.score = scorer.score + 1
    serve(ball.x < 0 and -1 or 1)
  end
end

function undangle.draw()
  graphics.circle("fill", ball.x, ball.y, 8)
  graphics.print(players[1].score .. " : " .. players[2].score, WIDTH / 2 - 45, 20, 0, 3)
  for number, player in ipairs(players) do
    local is_remote = (undangle.network.getPlayer() or number) ~= number
    graphics.rectangle(is_remote and "line" or "fill", player.x - 6, player.y - REACH, 12, 2 * REACH)
  end
end
