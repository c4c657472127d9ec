-- Tells the story, and keeps the score. No other module knows of it.

local signal = require "signal"

local kills, harm = {}, {}

local function write(format, ...) print(("%5.1f s  "):format(world.time) .. format:format(...)) end

for name, format in pairs { noticed = "A %s stirs.", fled = "The %s runs.", resting = "%s rests." } do
  signal.connect(name, function(e) write(format, e.name) end)
end

signal.connect("entered", function(room) write("This is the %s.", room.name) end)
signal.connect("found", function(name) write("Here lies %s.", name) end)

signal.connect("hurt", function(victim, damage, cause)
  harm[cause] = (harm[cause] or 0) + damage
  write("%s takes %d from %s, and has %d left.", victim.name, damage, cause, math.max(victim.Creature.hp, 0))
end)

signal.connect("slain", function(victim, cause)
  kills[victim.name] = (kills[victim.name] or 0) + 1
  write("%s falls to %s.", victim.name, cause)
end)

signal.connect("credits", function()
  for _, tally in ipairs { { "Slain", kills }, { "Damage by", harm } } do
    local parts = {}
    for name, count in pairs(tally[2]) do parts[#parts + 1] = name .. " " .. count end
    print(("%s: %s."):format(tally[1], table.concat(parts, ", ")))
  end
end)
