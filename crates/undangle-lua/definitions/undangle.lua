---@meta
-- The script API, for lua-language-server. The manual, in docs/, says what each part does.

---@class Token
---@field active boolean
local Token = {}

---@return boolean was_active
function Token:cancel() end

---An entity or the world.
---@class Scope
local Scope = {}

---@param seconds number
---@param callback string|fun(owner: any, data: any)
---@param data? any
---@return Token
function Scope:after(seconds, callback, data) end

---@param period number
---@param callback string|fun(owner: any, data: any)
---@param data? any
---@return Token
function Scope:every(period, callback, data) end

---@param event string
---@param callback string|fun(owner: any, data: any, source: any)
---@return Token
function Scope:on(event, callback) end

---@param source Scope
---@param event string
---@param callback string|fun(owner: any, data: any, source: any)
---@return Token
function Scope:watch(source, event, callback) end

---@param event string
---@param data? any
function Scope:emit(event, data) end

---@param body string|async fun(owner: any, data: any)
---@param data? any
---@return Token
function Scope:task(body, data) end

---@param target Entity
function Scope:hold(target) end

---@param target Entity
---@return boolean was_held
function Scope:release(target) end

---@class Entity: Scope
---@field valid boolean
---@field state "alive"|"unloaded"|"dead"
---@field uid string
---@field name string?
---@field parent Entity?
---@field level string?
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

---@param template? table
---@param overrides? table
---@return Entity self
function Entity:recreate(template, overrides) end

---@return Entity[]
function Entity:children() end

---@param relation string
---@param target Entity
function Entity:link(relation, target) end

---@param relation string
---@param target Entity
---@return boolean was_linked
function Entity:unlink(relation, target) end

---@param relation string
---@return Entity[]
function Entity:links(relation) end

---@param relation string
---@return Entity[]
function Entity:linked_by(relation) end

---@return Entity[]? path
---@return "unshared"|"world"|"host"|nil root
function Entity:why_alive() end

---@class Query
local Query = {}

---@param ... string
---@return Query
function Query:with(...) end

---@param ... string
---@return Query
function Query:without(...) end

---@param relation string
---@param target? Entity
---@return Query
function Query:linked(relation, target) end

---@param relation string
---@param target? Entity
---@return Query
function Query:unlinked(relation, target) end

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

---@class World: Scope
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

---@param name string
---@param options? { on_target_death: "unlink"|"despawn" }
function world:relation(name, options) end

---@param component string
---@param hook fun(e: Entity, value: any, cause: string)
---@return Token
function world:on_add(component, hook) end

---@param component string
---@param hook fun(e: Entity, value: any, cause: string)
---@return Token
function world:on_remove(component, hook) end

---@param event string
---@param callback string|fun(source: Entity, data: any)
---@return Token
function world:on_any(event, callback) end

---@param name string
---@param callback function
function world:handler(name, callback) end

---@param seconds? number
function world:wait(seconds) end

---@param source Scope
---@param event string
---@param timeout? number
---@return boolean came
---@return any data_or_why
function world:wait_for(source, event, timeout) end

---@return integer deaths
function world:collect() end

---@param uid string
---@return Entity?
function world:find(uid) end

---@param uid string
---@return Entity
function world:refer(uid) end

---@param uid string
---@return boolean was_known
function world:forget(uid) end

---@class SaveReport
---@field skipped string[]
---@field dropped string[]? after a restore
---@field kept string[]? after a restore

---@param name string
---@param done? fun(ok: boolean, report_or_message: SaveReport|string)
function world:save(name, done) end

---@param name string
---@param done? fun(ok: boolean, report_or_message: SaveReport|string)
function world:restore(name, done) end

---@return string[] names
---@return table<string, { size: integer, modified: integer }> details
function world:saves() end

---@param name string
---@return boolean was_there
function world:delete_save(name) end

---@return string
function world:checksum() end

---@class Prefab

---@param root Entity
---@return Prefab
function world:prefab(root) end

---@param name string
---@param root Entity
function world:save_prefab(name, root) end

---@param prefab Prefab|string
---@return Entity root
function world:instantiate(prefab) end

---A save that is being upgraded.
---@class Migration
local Migration = {}

---@return Entity[]
function Migration:entities() end

---@param old string
---@param new string
function Migration:rename(old, new) end

---@param name string
---@param old string
---@param new string
function Migration:rename_field(name, old, new) end

---@param old string
---@param new string
function Migration:rename_handler(old, new) end

---@param old string
---@param new string
function Migration:rename_level(old, new) end

---@param name string
function Migration:remove(name) end

---@param name string
---@param change fun(owner: any, value: any): any
function Migration:update(name, change) end

---@param owner Scope
---@param name string
---@param fields? any
function Migration:add(owner, name, fields) end

---@param version integer
---@param step fun(save: Migration)
function world:migrate(version, step) end

---@param name string
function world:load_level(name) end

---@param name string
function world:unload_level(name) end

---@param name string
function world:reset_level(name) end

---@param name string
---@return boolean
function world:is_level_loaded(name) end

---@class Tile
---@field image string?
---@field source { x: integer, y: integer, width: integer, height: integer }
---@field x number
---@field y number
---@field flip_x boolean
---@field flip_y boolean
---@field flip_diagonal boolean
---@field opacity number

---@class Layer
---@field name string
---@field kind "grid"|"tiles"|"image"|"objects"
---@field cell_width integer
---@field cell_height integer
---@field first_column integer
---@field first_row integer
---@field columns integer
---@field rows integer
---@field offset_x number
---@field offset_y number
---@field opacity number
---@field visible boolean
---@field fields table<string, any>
local Layer = {}

---@param cx integer
---@param cy integer
---@return integer?
function Layer:get(cx, cy) end

---@return Tile[]
function Layer:tiles() end

---@class Level
---@field name string
---@field world string?
---@field x number
---@field y number
---@field width number
---@field height number
---@field fields table<string, any>
---@field neighbours { level: string, direction: string }[]
---@field layers table<integer|string, Layer>

---@class Map
---@field name string
local Map = {}

---@return string[]
function Map:levels() end

---@return string[]
function Map:loaded() end

---@param name string
function Map:load(name) end

---@param name string
function Map:unload(name) end

---@param name string
function Map:reset(name) end

---@param name string
---@return Level
function Map:level(name) end

---@param path string
---@param options? { prefix: string }
---@return Map
function world:open_map(path, options) end

---@type table
storage = {}
