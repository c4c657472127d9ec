-- What the player reads, and the end of the battle.

local armies = require "armies"
local combat = require "combat"

local report = {}

local BAR_WIDTH, INTERVAL = 24, 0.5

local army_size, next_line_at = 0, 0.0

---@param count integer
---@return string
local function bar(count)
  return ("#"):rep(math.ceil(BAR_WIDTH * count / army_size))
end

---@param red integer
---@param blue integer
local function print_line(red, blue)
  print(("%5.1f s  %6d %24s | %-24s %d"):format(world.time, red, bar(red), bar(blue), blue))
end

---@param winner Side
local function print_victory(winner)
  local survivors = armies.soldiers(winner)
  local hero = assert(survivors:first())
  for e, soldier in survivors:each() do
    if soldier.kills > hero.Soldier.kills then hero = e end
  end
  print(("%s wins after %.1f s, with %d of %d left."):format(winner, world.time, survivors:count(), army_size))
  print(("Best survivor: %s. Kills: %d."):format(hero.name, hero.Soldier.kills))
end

---@param size integer
function report.opening(size)
  army_size = size
  print(("%d a side"):format(size))
  print(("%40s | %s"):format("Red", "Blue"))
end

---Prints the score now and then, and ends the game when a side has fallen.
function report.referee()
  local red, blue = armies.soldiers("Red"):count(), armies.soldiers("Blue"):count()
  local is_over = red == 0 or blue == 0
  if is_over or world.time >= next_line_at then
    next_line_at = next_line_at + INTERVAL
    print_line(red, blue)
  end
  if not is_over then return end

  if red == blue then print("Both armies have fallen.") else print_victory(red > 0 and "Red" or "Blue") end
  print(("Arrows whose target died first: %d."):format(combat.wasted_arrows))
  world:quit()
end

return report
