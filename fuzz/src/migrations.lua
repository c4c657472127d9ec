-- Steps that use every call of a migration, and still let the game's own saves through.
world:migrate(2, function(save)
  save:rename("Quest", "Errand")
  save:rename_field("Errand", "done", "over")
  save:rename_handler("patrol", "roam")
  save:rename_level("hills", "downs")
  save:remove("Marked")
  save:update("Errand", function(_, errand) errand.done, errand.over = errand.over, nil end)
  save:update("Inventory", function(_, inventory) return inventory end)
  save:rename("Errand", "Quest")
  for _, e in ipairs(save:entities()) do save:add(e, "Marked") end
  storage.upgraded = { storage.numbers }
end)
world:handler("roam", function() world:wait(1e9) end)
