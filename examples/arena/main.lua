-- Two armies close in and shoot until one is left.
--
--   undangle run examples/arena [--seed N] [--ticks N --save FILE] [--load FILE] [-- SOLDIERS_A_SIDE]
--
-- Soldiers die all the time, while others aim at them, arrows fly at them and their bows reload.
-- Timers, listeners and children end with their owner by themselves. Whoever keeps a reference either
-- watches for its death, as soldiers do, or asks `valid` before using it, as arrows do.

require "components"
local armies = require "armies"
local combat = require "combat"
local report = require "report"

local size = math.tointeger(tonumber(arg[1] or 5000))
if not size or size < 1 then
  error(("the size of an army must be a whole number above 0, not %q"):format(arg[1]), 0)
end

world:on("new_game", function()
  combat.open_fire(armies.muster(size))
  report.begin(size)
end)

world:on_any("hit", combat.take_hit)

world:system("aim", combat.aim)
world:system("advance", combat.advance)
world:system("referee", report.referee)
