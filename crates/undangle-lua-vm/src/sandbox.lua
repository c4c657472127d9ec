-- Takes away the parts of Lua's standard library by which a script could break memory safety.

---Returns one of Lua's C functions, called with what `rewrite` makes of its arguments.
---@type fun(original: function, rewrite: function): function
local with_arguments = ...
local own_chunk = debug.getinfo(1, "S").source

local getinfo, gsub, running, tointeger = debug.getinfo, string.gsub, coroutine.running, math.tointeger
local type = type

---@type table<string, any>
local globals = _G

-- They take bytecode. The host makes another `load` from `Stack::compile`.
globals.dofile, globals.load, globals.loadfile = nil, nil, nil
globals.string.dump = nil
-- Its `__gc` must stay out of reach.
getmetatable(io.stdout).__metatable = "file"
-- It would allow a `__gc`. The host makes another from `Stack::set_metatable`.
globals.setmetatable = nil

---The frames of `real_level` and `harmless_arguments`, with that of the `getinfo` that the former calls.
local FRAMES_OF_REWRITING = 3

---Translates a level as stock Lua would count it. There `require` and its kin are one frame each. Here they are written
---in Lua, so all from their outermost frame to their innermost counts as one.
---@param thread thread
---@param level integer
---@return integer
local function real_level(thread, level)
  local offset = thread == running() and FRAMES_OF_REWRITING or 0
  local real = 0
  for _ = 1, level do
    real = real + 1
    local probe = real
    local frame = getinfo(thread, probe + offset, "S")
    if not frame then break end

    local is_in_runtime = frame.source == own_chunk
    while is_in_runtime do
      probe = probe + 1
      frame = getinfo(thread, probe + offset, "S")
      if frame and frame.source == own_chunk then real = probe end
      is_in_runtime = frame and (real == probe or frame.what == "C")
    end
  end
  return real
end

---Rewrites the arguments of `debug.getinfo`, so that it never gives the function at a level: that may be a private one
---of the runtime's, which trusts its arguments. Wrong arguments stay wrong, for `getinfo` to refuse.
---@param ... any
---@return any ...
local function harmless_arguments(...)
  local thread, target, options = ...
  local has_thread = type(thread) == "thread"
  if not has_thread then thread, target, options = running(), ... end

  if type(target) ~= "function" then
    if options == nil then options = "lnSrtu" end
    -- Lua takes a number for its text, which may be "inf".
    if type(options) == "string" or type(options) == "number" then options = gsub(options, "f", "") end
    local level = tointeger(target or false)
    if level and level > 0 then target = real_level(thread, level) end
  end
  if has_thread then return thread, target, options end
  return target, options
end

globals.debug = { getinfo = with_arguments(getinfo, harmless_arguments), traceback = debug.traceback }
