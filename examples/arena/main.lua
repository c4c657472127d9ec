-- Two armies close in and shoot until one is left.
--
--   undangle run examples/arena [--seed N] [-- SOLDIERS_A_SIDE]
--
-- Soldiers and arrows keep plain references to their targets, which die all the time. Nothing here
-- clears a reference: whoever uses one asks `valid` first.

require "components"
local armies = require "armies"
local combat = require "combat"
local report = require "report"

local size = math.tointeger(tonumber(arg[1] or 5000))
if not size or size < 1 then
  error(("the size of an army must be a whole number above 0, not %q"):format(arg[1]), 0)
end

world:system("muster", {
  init = function()
    armies.muster(size)
    report.opening(size)
  end,
})

world:system("aim", combat.aim)
world:system("advance", combat.advance)
world:system("shoot", combat.shoot)
world:system("fly", combat.fly)
world:system("referee", report.referee)
