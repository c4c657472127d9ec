-- Cuts Lua's standard library down to what scripts may have. It runs once, before any script,
-- and takes what it needs into locals so that no script can change how it works.

---@class undangle.LibraryHost
---@field write fun(line: string)
---@field compile fun(text: string, name: string, ...: any): function?, string?
---@field find_module fun(name: string, patterns: any, is_optional: boolean): function?, string?
---@field require_in_play fun(name: string): boolean Loads a module, unless a top level is running.
---@field system_access boolean
---@field loaded table<string, any>

---@type undangle.LibraryHost
local host = ...
local write, compile, find_module, require_in_play = host.write, host.compile, host.find_module, host.require_in_play

local error, pcall, select, setmetatable, tostring, type = error, pcall, select, setmetatable, tostring, type
local concat = table.concat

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

local loaded, preload = host.loaded, {}
local package = { loaded = loaded, preload = preload, path = "?.lua;?/init.lua", config = "/\n;\n?\n!\n-\n" }
globals.package = package

---What `require` gives for a name that is no file of the game's.
---@type table<string, table?>
local libraries = {}
for name, value in pairs(globals) do
  if type(value) == "table" then libraries[name] = value end
end

---@type table<string, true?>
local loading = {}

---Runs a module, unless it has been loaded or is one of the libraries.
---@param name string
local function load_module(name)
  if loaded[name] ~= nil then return end
  local chunk, path = preload[name], ":preload:"
  if not chunk then chunk, path = find_module(name, package.path, libraries[name] ~= nil) end
  if not chunk then return end

  loading[name] = true
  local _ <close> = setmetatable({}, { __close = function() loading[name] = nil end })
  local module = chunk(name, path)
  if module ~= nil or loaded[name] == nil then loaded[name] = module == nil or module end
end

---@param name string
---@return any
function globals.require(name)
  if loaded[name] == nil then
    if loading[name] then error('module "' .. name .. '" requires itself, directly or through others', 2) end
    if not require_in_play(name) then load_module(name) end
  end
  if loaded[name] == nil then return libraries[name] end
  return loaded[name]
end

return load_module
