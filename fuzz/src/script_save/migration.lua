-- A step that reads all that it is shown of a save, and asks for each remedy.
local function read(value, depth)
  if depth == 0 then return end
  for _, field in pairs(value) do pcall(read, field, depth - 1) end
end

world:migrate(1, function(save)
  read(storage, 3)
  storage.moved, storage.weapon = { storage.weapon, read }, nil
  save:restart("patrol")
  save:cancel("ring")
  save:rename_function("waits.lua:gone", "waits.lua:fail")
end)
