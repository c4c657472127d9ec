---@meta
-- The script API, for lua-language-server. docs/scripting.md says what each part does.

---@class Entity
---@field valid boolean
---@field state "alive"|"unloaded"|"dead"
---@field name string?
---@field [string] any its components, by name
local Entity = {}

---@param name string
---@param fields? table|string
---@return any component
function Entity:add(name, fields) end

---@param name string
---@return boolean was_there
function Entity:remove(name) end

---@param name string
---@return boolean
function Entity:has(name) end

---@return table<string, any>
function Entity:components() end

---@return boolean was_alive
function Entity:despawn() end

---@class Query
local Query = {}

---@param ... string
---@return Query
function Query:with(...) end

---@param ... string
---@return Query
function Query:without(...) end

---@param predicate fun(e: Entity, ...: any): any
---@return Query
function Query:where(predicate) end

---@param entities Entity[]
---@return Query
function Query:among(entities) end

---@param ... string paths like "Position.x"
---@return Query
function Query:fields(...) end

---@param e Entity
---@param ... any values for the first fields
function Query:set(e, ...) end

---@return fun(): Entity, ...: any
function Query:each() end

---@return integer
function Query:count() end

---@return Entity?, any ...
function Query:first() end

---@return Entity[]
function Query:list() end

---@class System
---@field init? fun(self: System)
---@field run? fun(self: System, dt: number)
---@field before? string|string[]
---@field after? string|string[]
---@field [string] any

---@class World
---@field none any stands for nil in defaults and given fields
---@field tick integer
---@field time number
---@field time_scale number
world = {}

---@param name string
---@param defaults? table<string, any>
---@param methods? table
function world:component(name, defaults, methods) end

---@param template? table
---@param overrides? table
---@return Entity
function world:spawn(template, overrides) end

---@param value any
---@return boolean
function world:valid(value) end

---@return integer
function world:count() end

---@param component any
---@return Entity
function world:owner(component) end

---@param name string
---@return any
function world:resource(name) end

---@param ... string
---@return Query
function world:query(...) end

---@param ... string
---@return fun(): Entity, ...: any
function world:each(...) end

---@param name string
---@param system System|fun(dt: number)
function world:system(name, system) end

---@param name string
---@return System?
function world:get_system(name) end

---@param name string
---@return boolean was_there
function world:remove_system(name) end

---@param ticks? integer
function world:step(ticks) end

---@param code? integer
function world:quit(code) end

---@type table
storage = {}
