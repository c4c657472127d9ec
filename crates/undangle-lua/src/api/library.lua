-- Cuts Lua's standard library down to what scripts may have. It runs once, before any script,
-- and takes what it needs into locals so that no script can change how it works.

---@type fun(line: string), fun(name: string): (function, string, boolean), fun(): boolean, boolean
local write, find_module, is_stopping, system_access = ...
---What `require` has loaded; what runs a module as the game's code; and, if `pairs` is to be
---deterministic, what sorts a table's keys.
---@type table<string, any>, function, (fun(t: table): any[])?
local modules, run_as_code, sorted_keys = table.unpack({ ... }, 5, 7)

local error, select, setmetatable, tostring, type = error, select, setmetatable, tostring, type
local concat, lua_load, lua_xpcall = table.concat, load, xpcall
local create, close, resume, status = coroutine.create, coroutine.close, coroutine.resume, coroutine.status

---@type table<string, any>
local globals = _G

globals.dofile, globals.loadfile = nil, nil
globals.string.dump = nil
globals.debug = { traceback = debug.traceback }
-- Its `__gc` must stay out of reach.
getmetatable(io.stdout).__metatable = "file"
if not system_access then
  globals.io = nil
  globals.os = { clock = os.clock, date = os.date, time = os.time }
end

---@param ... any
function globals.print(...)
  local texts = { ... }
  for i = 1, select("#", ...) do texts[i] = tostring(texts[i]) end
  write(concat(texts, "\t") .. "\n")
end

---Text only: bytecode can break the virtual machine.
---@param chunk string|function
---@param name? string
---@param ... table the environment, which may be given as nil
---@return function?, string?
function globals.load(chunk, name, _, ...)
  if type(chunk) ~= "string" and type(chunk) ~= "function" then error("load needs a string or a function", 2) end
  return lua_load(chunk, name, "t", ...)
end

---A handler runs with hooks off, so while scripts are being stopped it must not run at all.
---@param body function
---@param handler function
---@return boolean, any ...
function globals.xpcall(body, handler, ...)
  if type(handler) ~= "function" then error("the handler of xpcall must be a function", 2) end
  return lua_xpcall(body, function(message)
    if is_stopping() then return message end
    return handler(message)
  end, ...)
end

---@param thread thread
---@param ok boolean
---@return any ...
local function results_or_error(thread, ok, ...)
  if ok then return ... end
  local message = ...
  if status(thread) == "dead" then
    local closed, closing_error = close(thread)
    if not closed then message = closing_error end
  end
  error(message, 0)
end

---Lua's own would switch coroutines unseen by the time budget.
---@param body function
---@return function
function globals.coroutine.wrap(body)
  if type(body) ~= "function" then error("the body of a coroutine must be a function", 2) end
  local thread = create(body)
  return function(...)
    if status(thread) == "dead" then error("cannot resume dead coroutine", 2) end
    return results_or_error(thread, resume(thread, ...))
  end
end

if sorted_keys then
  local lua_pairs, next, rawget = pairs, next, rawget

  ---@param value any
  ---@return function, any, any
  function globals.pairs(value)
    if type(value) ~= "table" and type(value) ~= "userdata" then
      error("bad argument #1 to 'pairs' (table expected, got " .. type(value) .. ")", 2)
    end
    local step, t, start = lua_pairs(value)
    if step ~= next or type(t) ~= "table" then return step, t, start end
    local keys, position = sorted_keys(t), 0
    return function()
      while position < #keys do
        position = position + 1
        local entry = rawget(t, keys[position])
        if entry ~= nil then return keys[position], entry end
      end
    end, t, nil
  end
end

---@type table<string, true?>
local loading = {}

---@param name string
---@return any
function globals.require(name)
  if modules[name] ~= nil then return modules[name] end
  if loading[name] then error('module "' .. name .. '" requires itself, directly or through others', 2) end
  local chunk, path, is_late = find_module(name)
  loading[name] = true
  local _ <close> = setmetatable({}, { __close = function() loading[name] = nil end })
  local module
  if is_late then module = run_as_code(chunk, name, path) else module = chunk(name, path) end
  modules[name] = module == nil or module
  return modules[name]
end
