---@alias State { enter: function?, turn: fun(): string? }

---Makes a state machine, and returns the function that runs one turn of it. A state's `turn` may return
---the name of the next state.
---@param first string
---@param states table<string, State>
---@return function
return function(first, states)
  local current = states[first]
  return function()
    local name = current.turn()
    if not name then return end
    current = states[name]
    if current.enter then current.enter() end
  end
end
