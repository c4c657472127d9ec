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
local match, lua_move, lua_rep, pcall = string.match, table.move, string.rep, pcall
local maxinteger, min, tointeger = math.maxinteger, math.min, math.tointeger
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

---Has an error of one of Lua's own functions blame the script that called its wrapper.
---@param name string
---@param ok boolean
---@param result any
---@return any
local function blame_caller(name, ok, result)
  if ok then return result end
  local complaint = type(result) == "string" and match(result, "^(bad argument #%d+) to '[^']*'")
  if not complaint then error(result, 0) end
  -- A tail call has taken the wrapper's place, so the script is one level up.
  error(complaint .. " to '" .. name .. "'" .. match(result, "'[^']*'(.*)"), 2)
end

---Lua's own would copy nothing for as many times as it is told to, unseen by the time budget.
---@param text string
---@param count integer
---@param separator? string
---@return string
function globals.string.rep(text, count, separator)
  if text == "" and (separator or "") == "" and tointeger(count) then return "" end
  return blame_caller("rep", pcall(lua_rep, text, count, separator))
end

---Moves a piece at a time, so that the time budget can stop it in between.
---@param source table
---@param first integer
---@param last integer
---@param to integer
---@param target? table
---@return table
function globals.table.move(source, first, last, to, target)
  local PIECE <const> = 1 << 16
  local from, final, place = tointeger(first), tointeger(last), tointeger(to)
  -- It is negative too for a range that Lua's own refuses, whose length or end would wrap around.
  local span = from and final and place and final >= from and final - from or -1
  if span < PIECE or span == maxinteger or place > maxinteger - span then
    return blame_caller("move", pcall(lua_move, source, first, last, to, target))
  end
  local backwards = place > from and place <= final and (target == nil or target == source)
  for done = 0, span, PIECE do
    local extent = min(PIECE - 1, span - done)
    local offset = backwards and span - done - extent or done
    local ok, message = pcall(lua_move, source, from + offset, from + offset + extent, place + offset, target)
    if not ok then return blame_caller("move", ok, message) end
  end
  return target or source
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
