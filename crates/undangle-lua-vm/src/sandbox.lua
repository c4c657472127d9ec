-- Takes away the parts of Lua's standard library by which a script could break memory safety.

local error, lua_load, type = error, load, type

---@type table<string, any>
local globals = _G

globals.dofile, globals.loadfile = nil, nil
globals.string.dump = nil
globals.debug = { traceback = debug.traceback }
-- Its `__gc` must stay out of reach.
getmetatable(io.stdout).__metatable = "file"
-- It would allow a `__gc`. The host makes another from `Stack::set_metatable`.
globals.setmetatable = nil

---Text only: bytecode can break the virtual machine.
---@param chunk string|function
---@param name? string
---@param ... table the environment, which may be given as nil
---@return function?, string?
function globals.load(chunk, name, _, ...)
  if type(chunk) ~= "string" and type(chunk) ~= "function" then error("load needs a string or a function", 2) end
  return lua_load(chunk, name, "t", ...)
end
