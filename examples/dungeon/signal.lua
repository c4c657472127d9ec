-- Named signals. Connecting returns a function that disconnects.

local signal = {}

---@type table<string, function[]>
local slots = setmetatable({}, {
  __index = function(all, name)
    all[name] = {}
    return all[name]
  end,
})

---@param name string
---@param callback function
---@return function disconnect
function signal.connect(name, callback)
  local list = slots[name]
  list[#list + 1] = callback
  return function()
    for i, other in ipairs(list) do
      if other == callback then return table.remove(list, i) end
    end
  end
end

---@param name string
---@param callback function
function signal.once(name, callback)
  local disconnect
  disconnect = signal.connect(name, function(...)
    disconnect()
    callback(...)
  end)
end

---@param name string
---@param ... any
function signal.emit(name, ...)
  -- A copy, since a callback may disconnect.
  for _, callback in ipairs { table.unpack(slots[name]) } do callback(...) end
end

return signal
