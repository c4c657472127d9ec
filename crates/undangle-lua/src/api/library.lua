-- Cuts Lua's standard library down to what scripts may have. It runs once, before any script,
-- and takes what it needs into locals so that no script can change how it works.

---@class undangle.LibraryHost
---@field write fun(line: string)
---@field find_module fun(name: string): function, string, boolean
---@field is_stopping fun(): boolean
---@field system_access boolean
---@field modules table<string, any> What `require` has loaded.
---@field run_as_code function Runs a module as the game's code.
---@field sorted_keys? fun(t: table): any[] It is there if `pairs` is to be deterministic.

---@type undangle.LibraryHost
local host = ...
local write, find_module, is_stopping = host.write, host.find_module, host.is_stopping
local modules, run_as_code, sorted_keys = host.modules, host.run_as_code, host.sorted_keys

local error, select, setmetatable, tostring, type = error, select, setmetatable, tostring, type
local concat, lua_xpcall = table.concat, xpcall
local create, close, resume, status = coroutine.create, coroutine.close, coroutine.resume, coroutine.status

---@type table<string, any>
local globals = _G

if not host.system_access then
  globals.io = nil
  globals.os = { clock = os.clock, date = os.date, time = os.time }
end

---@param ... any
function globals.print(...)
  local texts = { ... }
  for i = 1, select("#", ...) do texts[i] = tostring(texts[i]) end
  write(concat(texts, "\t") .. "\n")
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
