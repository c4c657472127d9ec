-- A module that is first required in play, and does more than define things.
local late, calls = { marker = world:spawn { name = "marker" }, roll = math.random(6) }, 0

function late.count() calls = calls + 1 end

world:on("alarm", late.count)
world:handler("late", late.count)
world:every(0.75, "late")

return late
