-- `print` and `load`, and stand-ins for the functions of `debug` that libraries use in passing.

---@class undangle.BaseHost
---@field write fun(text: string)
---@field compile fun(text: string, name: string, ...: any): function?, string?

---@type undangle.BaseHost
local host = ...
local write, compile = host.write, host.compile

local error, pcall, rawequal, select, tostring, type = error, pcall, rawequal, select, tostring, type
local getmetatable, setmetatable = getmetatable, setmetatable
local concat = table.concat

---@type table<string, any>
local globals = _G

---@param ... any
function globals.print(...)
  local texts = { ... }
  for i = 1, select("#", ...) do texts[i] = tostring(texts[i]) end
  write(concat(texts, "\t") .. "\n")
end

---@param reader fun(): string?
---@return string
local function read_all(reader)
  local pieces = {}
  for piece in reader do
    if piece == "" then break end
    pieces[#pieces + 1] = piece
  end
  return concat(pieces)
end

---Text only: bytecode can break the virtual machine.
---@param chunk string|function
---@param name? string
---@param ... table the environment, which may be given as nil
---@return function?, string?
function globals.load(chunk, name, _, ...)
  if type(chunk) == "string" then return compile(chunk, name or chunk, ...) end
  if type(chunk) ~= "function" then error("load needs a string or a function", 2) end
  local is_read, text = pcall(read_all, chunk)
  if not is_read then return nil, text end
  return compile(text, name or "=(load)", ...)
end

-- Unlike Lua's own it respects `__metatable`, which protects the runtime's objects.
globals.debug.getmetatable = getmetatable

---Sets a table's metatable as `setmetatable` does. That of strings stays, since no save could hold another; but
---libraries take it away while they evaluate data, and put it back, so neither of those is an error.
---@generic T
---@param value T
---@param metatable table?
---@return T
function globals.debug.setmetatable(value, metatable)
  if type(value) == "table" then return setmetatable(value, metatable) end
  if type(value) == "string" and (metatable == nil or rawequal(metatable, getmetatable(value))) then return value end
  error("scripts can set the metatable only of a table, not of a " .. type(value), 2)
end

---Serves only the usual stand-in for `getfenv`, which asks the function at a level for its `_ENV`. `getinfo` has given
---nil for that function, and the answer is the globals. Penlight's `class.Name()` depends on it.
---@param withheld nil
---@param index integer
---@return string?, table?
function globals.debug.getupvalue(withheld, index)
  if withheld ~= nil then error("scripts cannot read a function's upvalues", 2) end
  if index == 1 then return "_ENV", globals end
end

---Says that there is no hook.
---@return nil
function globals.debug.gethook() return nil end

---Only clears the hook, which does nothing: the time budget needs Lua's one hook.
---@param first? function|thread
---@param second? function|string
function globals.debug.sethook(first, second)
  local hook = first ---@type any
  if type(first) == "thread" then hook = second end
  if hook ~= nil then error("scripts cannot set a hook", 2) end
end
