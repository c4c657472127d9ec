-- Foxes chase hens until none is left. In this folder:
--
--   undangle run .            plays it as fast as it goes
--   undangle run . --watch    plays it in real time, and reloads whenever you save a script
--   undangle types .          tells your editor about components that you have changed

require "components"

local FOXES, HENS, YARD_SIZE = { "Ash", "Rusty", "Vixen" }, 12, 20

local eggs = 0

local function anywhere()
  return { x = math.random() * YARD_SIZE, y = math.random() * YARD_SIZE }
end

---@param text string
local function tell(text)
  print(("%5.2f s  %s"):format(world.time, text))
end

world:on("new_game", function()
  for _, name in ipairs(FOXES) do
    world:spawn { name = name, Position = anywhere(), Fox = {} }
  end
  for number = 1, HENS do
    local hen = world:spawn { name = "hen " .. number, Position = anywhere(), Hen = {} }
    -- A timer ends with its owner, so a hen that has been caught lays no more.
    hen:every(1, function() eggs = eggs + 1 end)
  end
  tell(("%d foxes creep up on %d hens."):format(#FOXES, HENS))
end)

world:system("choose", function()
  local hens = world:query("Hen"):list()
  if #hens == 0 then
    tell(("The yard is quiet. Eggs left behind: %d."):format(eggs))
    return world:quit()
  end
  for _, fox in world:each("Fox") do
    if not world:valid(fox.prey) then fox.prey = hens[math.random(#hens)] end
  end
end)

world:system("chase", function(dt)
  for e, fox, position in world:each("Fox", "Position") do
    local prey = fox.prey
    -- Another fox may have been faster. The reference then says so, and never reaches another hen.
    if prey and prey.valid and position:approach(prey.Position, fox.speed * dt) then
      tell(("%s catches %s."):format(e.name, prey.name))
      prey:despawn()
    end
  end
end)
