-- `require` and `package`. It returns the function that runs a module.

---@class undangle.ModulesHost
---@field find_module fun(name: string, patterns: any, is_optional: boolean): function?, string?
---@field require_in_play fun(name: string): boolean Loads a module, unless a top level is running.
---@field searchpath function
---@field loaded table<string, any>

---@type undangle.ModulesHost
local host = ...
local find_module, require_in_play = host.find_module, host.require_in_play

local error, setmetatable = error, setmetatable

---@type table<string, any>
local globals = _G

local loaded, preload = host.loaded, {}
local package = {
  config = "/\n;\n?\n!\n-\n",
  -- Libraries add to it, but no module in C is ever loaded.
  cpath = "",
  loaded = loaded,
  path = "?.lua;?/init.lua",
  preload = preload,
  searchpath = host.searchpath,
}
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
  ---@type function?, string?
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
