-- What the player reads, and the end of the battle.

local armies = require "armies"
local combat = require "combat"

local report = {}

local BAR_WIDTH = 24

local army_size = 0

---@return integer red
---@return integer blue
local function strengths()
  return armies.soldiers("Red"):count(), armies.soldiers("Blue"):count()
end

---@param count integer
---@return string
local function bar(count)
  return ("#"):rep(math.ceil(BAR_WIDTH * count / army_size))
end

---@param winner Side
local function print_victory(winner)
  local survivors = armies.soldiers(winner)
  local hero = assert(survivors:first())
  for e, soldier in survivors:each() do
    if soldier.kills > hero.Soldier.kills then hero = e end
  end
  local left = ("%d of %d left"):format(survivors:count(), army_size)
  print(("%s wins after %.1f s, with %s."):format(winner, world.time, left))
  print(("Best survivor: %s. Kills: %d."):format(hero.name, hero.Soldier.kills))
end

local function print_score()
  local red, blue = strengths()
  print(("%5.1f s  %6d %24s | %-24s %d"):format(world.time, red, bar(red), bar(blue), blue))
end

---@param size integer soldiers a side
function report.begin(size)
  army_size = size
  print(("%40s | %s"):format("Red", "Blue"))
  print_score()
  world:every(0.5, print_score)
end

---Ends the game when a side has fallen.
function report.referee()
  local red, blue = strengths()
  if red > 0 and blue > 0 then return end

  print_score()
  if red == blue then print("Both armies have fallen.") else print_victory(red > 0 and "Red" or "Blue") end
  print(("Arrows whose target died first: %d."):format(combat.wasted_arrows))
  world:quit()
end

return report
