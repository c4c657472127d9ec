---@meta _
-- The script API, for lua-language-server. It opens each game's undangle.d.lua, which goes on to
-- declare `undangle.Name` and to add the game's components to `Entity` and `undangle.Template`.
-- These lines are left out there.
---@alias undangle.Name string

---@class undangle.Open
---@field [string] any

---Gives a name that is not declared a type that nothing has, so that a misspelt one is flagged.
---A key that is computed may have the inherited type too, and so passes.
---@class undangle.Closed: undangle.Open
---@field [string] fun(no_such_field)

---@class undangle.Token
---@field active boolean
---@field remaining number? seconds until a timer fires or a task's wait ends
local Token = {}

---@return boolean was_active
function Token:cancel() end

---An entity or the world.
---@class undangle.Scope
local Scope = {}

---@generic Owner
---@param self Owner
---@param seconds number
---@param callback string|fun(owner: Owner, data: any)
---@param data? any
---@return undangle.Token
function Scope.after(self, seconds, callback, data) end

---@generic Owner
---@param self Owner
---@param period number
---@param callback string|fun(owner: Owner, data: any)
---@param data? any
---@return undangle.Token
function Scope.every(self, period, callback, data) end

---@generic Owner
---@param self Owner
---@param event string
---@param callback string|fun(owner: Owner, data: any, source: any)
---@return undangle.Token
function Scope.on(self, event, callback) end

---@generic Owner
---@param self Owner
---@param source undangle.Scope
---@param event string
---@param callback string|fun(owner: Owner, data: any, source: any)
---@return undangle.Token
function Scope.watch(self, source, event, callback) end

---@param event string
---@param data? any
function Scope:emit(event, data) end

---@generic Owner
---@param self Owner
---@param body string|async fun(owner: Owner, data: any)
---@param data? any
---@return undangle.Token
function Scope.task(self, body, data) end

---@param target Entity
function Scope:hold(target) end

---@param target Entity
---@return boolean was_held
function Scope:release(target) end

---What is spawned: these, and components by name.
---@class undangle.Template
---@field name? string
---@field parent? Entity
---@field level? string
---@field uid? string

---@class Entity: undangle.Scope
---@field valid boolean
---@field state "alive"|"unloaded"|"dead"
---@field uid string
---@field last_uid string? also after its death
---@field last_name string? also after its death
---@field name string?
---@field parent Entity?
---@field root Entity
---@field level string?
local Entity = {}

---@generic T
---@param name `T`
---@param fields? table|string
---@return T component
function Entity:add(name, fields) end

---@param name undangle.Name
---@return boolean was_there
function Entity:remove(name) end

---@param name undangle.Name
---@return boolean
function Entity:has(name) end

---@return table<string, any>
function Entity:components() end

---@return boolean was_alive
function Entity:despawn() end

---@param template? undangle.Template
---@param overrides? undangle.Template
---@return Entity self
function Entity:recreate(template, overrides) end

---@return Entity[]
function Entity:children() end

---@return Entity[]
function Entity:ancestors() end

---@return Entity[]
function Entity:descendants() end

---@param relation string
---@param target Entity
---@param data? any
function Entity:link(relation, target, data) end

---@param relation string
---@param target Entity
---@return any copy
function Entity:link_data(relation, target) end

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

-- The numbered fields beside a query's class do not exist. They carry the types of its first six
-- components from `world:query` to a loop, which lua-language-server's generic classes do not.

---@class undangle.Query
local Query = {}

---@generic Q
---@param self Q
---@param ... undangle.Name
---@return Q
function Query.with(self, ...) end

---@generic Q
---@param self Q
---@param ... undangle.Name
---@return Q
function Query.without(self, ...) end

---@generic Q
---@param self Q
---@param ... undangle.Name
---@return Q
function Query.optional(self, ...) end

---@generic Q
---@param self Q
---@param ... undangle.Name
---@return Q
function Query.added(self, ...) end

---@generic Q
---@param self Q
---@param ... undangle.Name
---@return Q
function Query.changed(self, ...) end

---@generic Q
---@param self Q
---@param relation string
---@param target? Entity
---@return Q
function Query.linked(self, relation, target) end

---@generic Q
---@param self Q
---@param relation string
---@param target? Entity
---@return Q
function Query.unlinked(self, relation, target) end

---@generic A, B, C, D, E, F
---@param self undangle.Query|{ [1]: A, [2]: B, [3]: C, [4]: D, [5]: E, [6]: F }
---@param predicate fun(entity: Entity, a: A, b: B, c: C, d: D, e: E, f: F, ...: any): any
---@return undangle.Query|{ [1]: A, [2]: B, [3]: C, [4]: D, [5]: E, [6]: F }
function Query.where(self, predicate) end

---@generic Q
---@param self Q
---@param entities Entity[]
---@return Q
function Query.among(self, entities) end

---@param ... string paths like "Position.x"
---@return undangle.Query
function Query:fields(...) end

---@param e Entity
---@param ... any values for the first fields
function Query:set(e, ...) end

---@param change fun(...: any): ...: any is given the fields of each match, and returns the new values of the first ones
function Query:update(change) end

---@generic A, B, C, D, E, F
---@param self undangle.Query|{ [1]: A, [2]: B, [3]: C, [4]: D, [5]: E, [6]: F }
---@return fun(): Entity, A, B, C, D, E, F, ...: any
function Query.each(self) end

---@return integer
function Query:count() end

---@generic A, B, C, D, E, F
---@param self undangle.Query|{ [1]: A, [2]: B, [3]: C, [4]: D, [5]: E, [6]: F }
---@return Entity?, A, B, C, D, E, F, any ...
function Query.first(self) end

---@return Entity[]
function Query:list() end

---@alias undangle.Cause "add"|"remove"|"despawn"|"recreate"|"load"|"unload"|"restore"

---@class undangle.SystemOptions
---@field before? string|string[]
---@field after? string|string[]
---@field set? string|string[]
---@field run_if? fun(): any
---@field in_state? string|string[]
---@field on_enter? string
---@field on_exit? string
---@field schedule? string

---@class undangle.ReadEvent
---@field source Entity|undangle.World
---@field data any

---@class undangle.System
---@field init? fun(self: undangle.System)
---@field run? fun(self: undangle.System, dt: number)
---@field before? string|string[]
---@field after? string|string[]
---@field run_if? nil belongs in the options
---@field in_state? nil belongs in the options
---@field [string] any

---@class undangle.World: undangle.Scope
---@field none any stands for nil in defaults and given fields, at any depth
---@field tick integer
---@field time number
---@field dt number
---@field time_scale number
world = {}

---@param name string
---@param defaults? table<string, any>
---@param methods? table
function world:component(name, defaults, methods) end

---@param template? undangle.Template
---@param overrides? undangle.Template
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

---@generic T
---@param name `T`
---@return T
function world:resource(name) end

---@generic A, B, C, D, E, F
---@param a? `A`
---@param b? `B`
---@param c? `C`
---@param d? `D`
---@param e? `E`
---@param f? `F`
---@param ... undangle.Name
---@return undangle.Query|{ [1]: A, [2]: B, [3]: C, [4]: D, [5]: E, [6]: F }
function world:query(a, b, c, d, e, f, ...) end

---@generic A, B, C, D, E, F
---@param a? `A`
---@param b? `B`
---@param c? `C`
---@param d? `D`
---@param e? `E`
---@param f? `F`
---@param ... undangle.Name
---@return fun(): Entity, A, B, C, D, E, F, ...: any
function world:each(a, b, c, d, e, f, ...) end

---@param name string
---@param system undangle.System|fun(dt: number)
---@param options? undangle.SystemOptions
function world:system(name, system, options) end

---@param name string
---@param options undangle.SystemOptions
function world:system_set(name, options) end

---@param name string
---@param dt? number
function world:run_schedule(name, dt) end

---@param name string
---@param states string[]
function world:game_states(name, states) end

---@param name string
---@return string
function world:game_state(name) end

---@param name string
---@param state string
function world:set_game_state(name, state) end

---@param event string
---@return undangle.ReadEvent[]
function world:read_events(event) end

---@param component undangle.Name
---@return Entity[]
function world:read_removed(component) end

---@param resource undangle.Name
---@return boolean
function world:is_resource_changed(resource) end

---@return Entity[]
function world:roots() end

---@param name string
---@return undangle.System?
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

---@generic T
---@param component `T`
---@param hook fun(e: Entity, value: T, cause: undangle.Cause)
---@return undangle.Token
function world:on_add(component, hook) end

---@generic T
---@param component `T`
---@param hook fun(e: Entity, value: T, cause: undangle.Cause)
---@return undangle.Token
function world:on_remove(component, hook) end

---@param event string
---@param callback string|fun(source: Entity, data: any)
---@return undangle.Token
function world:on_any(event, callback) end

---@param name string
---@param callback function
function world:handler(name, callback) end

---@param seconds? number
function world:wait(seconds) end

---@param source undangle.Scope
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

---@class undangle.SaveReport
---@field skipped string[]
---@field dropped string[]? after a restore
---@field kept string[]? after a restore
---@field restarted string[]? after a restore

---@param name string
---@param done? fun(ok: boolean, report_or_message: undangle.SaveReport|string)
function world:save(name, done) end

---@param name string
---@param done? fun(ok: boolean, report_or_message: undangle.SaveReport|string)
function world:restore(name, done) end

---@return string[] names
---@return table<string, { size: integer, modified: integer }> details
function world:saves() end

---@param name string
---@return boolean was_there
function world:delete_save(name) end

---Takes a table or a token out of the game's state: it is not saved, and a restore leaves it alone.
---@generic T
---@param value T
---@return T
function world:transient(value) end

---@return string
function world:checksum() end

---@param path string in the game folder
---@return string
function world:read_file(path) end

---@class undangle.Prefab

---@param root Entity
---@return undangle.Prefab
function world:prefab(root) end

---@param name string
---@param root Entity
function world:save_prefab(name, root) end

---@param prefab undangle.Prefab|string
---@return Entity root
function world:instantiate(prefab) end

---A save that is being upgraded.
---@class undangle.Migration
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

---@param name string
---@param field string
function Migration:remove_field(name, field) end

---@param old string
---@param new string
function Migration:rename_handler(old, new) end

---@param old string
---@param new string
function Migration:rename_level(old, new) end

---@param old string of a function or a class
---@param new string
function Migration:rename_function(old, new) end

---@param name string of a function or a handler
function Migration:restart(name) end

---@param name string of a function, a class or a handler
function Migration:cancel(name) end

---@param name string
function Migration:remove(name) end

---@param name string
---@param change fun(owner: any, value: any): any
function Migration:update(name, change) end

---@param owner undangle.Scope
---@param name string
---@param fields? any
function Migration:add(owner, name, fields) end

---@param version integer
---@param step fun(save: undangle.Migration)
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

---@alias undangle.Rect { x: integer, y: integer, width: integer, height: integer }
---@alias undangle.Color { red: integer, green: integer, blue: integer, alpha: integer }
---@alias undangle.Group { name: string, class: string, fields: table<string, any> }
---@alias undangle.Frame { image: string?, source: undangle.Rect, seconds: number }
---@alias undangle.Parallax { factor_x: number, factor_y: number, origin_x: number, origin_y: number, scale: number }

---@class undangle.Collider
---@field name string
---@field kind string
---@field x number
---@field y number
---@field width number
---@field height number
---@field rotation number degrees clockwise about `x` and `y`
---@field shape string
---@field points number[][]
---@field fields table<string, any>

---@class undangle.Tile
---@field image string?
---@field source undangle.Rect
---@field color_key undangle.Color?
---@field x number
---@field y number
---@field width number
---@field height number
---@field fill "stretch"|"repeat"|"nine_slice"
---@field borders { top: integer, right: integer, bottom: integer, left: integer }?
---@field flip_x boolean
---@field flip_y boolean
---@field flip_diagonal boolean
---@field rotation number degrees clockwise about its centre
---@field opacity number
---@field kind string
---@field fields table<string, any>
---@field tags string[]?
---@field animation undangle.Frame[]?
---@field colliders undangle.Collider[]? in the level's pixels
---@field tileset undangle.Group

---@class undangle.Layer
---@field name string
---@field class string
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
---@field tint undangle.Color
---@field parallax undangle.Parallax
---@field repeat_x boolean
---@field repeat_y boolean
---@field sorts_by_y boolean
---@field groups undangle.Group[]
---@field fields table<string, any>
local Layer = {}

---@param cx integer
---@param cy integer
---@return integer?
function Layer:get(cx, cy) end

---@param cx integer
---@param cy integer
---@return undangle.Tile?
function Layer:tile(cx, cy) end

---@return undangle.Tile[]
function Layer:tiles() end

---@class undangle.Level
---@field name string
---@field id string?
---@field class string
---@field world string?
---@field x number
---@field y number
---@field depth integer
---@field left number
---@field top number
---@field width number
---@field height number
---@field background undangle.Color?
---@field background_image undangle.Tile?
---@field fields table<string, any>
---@field neighbours { level: string, direction: string }[]
---@field layers table<integer|string, undangle.Layer>

---@class undangle.Map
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
---@return undangle.Level
function Map:level(name) end

---@param path string
---@param options? { prefix: string }
---@return undangle.Map
function world:open_map(path, options) end

---@param e Entity
---@return undangle.Tile?
function world:tile_of(e) end

---@type table
storage = {}
