-- Takes away the parts of Lua's standard library by which a script could break memory safety.

---@type table<string, any>
local globals = _G

-- They take bytecode. The host makes another `load` from `Stack::compile`.
globals.dofile, globals.load, globals.loadfile = nil, nil, nil
globals.string.dump = nil
globals.debug = { traceback = debug.traceback }
-- Its `__gc` must stay out of reach.
getmetatable(io.stdout).__metatable = "file"
-- It would allow a `__gc`. The host makes another from `Stack::set_metatable`.
globals.setmetatable = nil
