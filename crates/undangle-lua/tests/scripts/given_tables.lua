-- How the tables that scripts give are read: inheritance, defaults with metatables, and `world.none`.
local Vector = { length = function(self) return self.x + self.y end }
Vector.__index = Vector
Vector.zero = setmetatable({ x = 0, y = 0 }, Vector)

---@param parent table
---@param own? table
---@return table
local function from(parent, own) return setmetatable(own or {}, { __index = parent }) end

world:component("Tag")
world:component("Aim", { target = world.none, range = 1, on_hit = world.none, last = { seen = world.none } })

do -- each entity has its own copy of a default, but a class, a component or a given object stays itself
  local Kind = from(Vector)
  Kind.__index = Kind
  local tag, start = world:spawn { Tag = {} }.Tag, setmetatable({ x = 1, y = 2, trail = {} }, Vector)
  world:component("Body", { at = start, path = { start }, kind = Kind, tag = tag })
  start.x = 50
  local a, b = world:spawn { Body = {} }.Body, world:spawn { Body = {} }.Body
  a.at.x, a.at.trail[1] = 10, true
  assert(a.at:length() == 12 and b.at:length() == 3 and #b.at.trail == 0)
  assert(a.path[1] == a.at and a.kind == Kind and a.tag == tag)
  assert(world:spawn { Body = { at = start } }.Body.at == start)
  same(world:owner(a):add("Body").at.x, 1)
end

do -- copying a default does not let a finalizer in
  local late, has_run = {}, false
  world:component("Late", { object = setmetatable({}, late) })
  late.__gc = function() has_run = true end
  world:spawn { Late = {} }:despawn()
  collectgarbage()
  collectgarbage()
  assert(late.__gc and not has_run)
end

do -- templates, overrides and fields inherit
  local orc = { name = "orc", Aim = from({ range = 5, on_hit = print, describe = print }), Health = from { hp = 7 } }
  orc.__index = orc
  local chief = world:spawn(from(setmetatable({ Tag = {} }, orc)), from { name = "chief" })
  assert(chief.name == "chief" and chief.Tag and chief.Health.hp == 7)
  assert(chief.Aim.range == 5 and chief.Aim.on_hit == print)
  same(world:spawn(orc).name, "orc")
  same(chief:add("Aim", from(chief.Aim, { target = chief })).range, 5)
  same(chief:recreate(from { Health = { hp = 2 } }).Health.hp, 2)
  raises(function() world:spawn { Aim = from { rnage = 1 } } end, 'did you mean "range"')
end

do -- so do values for Rust, without what belongs to their class
  local t = world:spawn { Transform = { pos = from({ x = 1 }, { y = 2 }) } }.Transform
  t.scale = setmetatable({ x = 3, y = 4 }, Vector)
  assert(t.pos.x == 1 and t.pos.y == 2 and t.scale.y == 4)
end

do -- and defaults, methods, options and arrays
  world:component("Point", from({ x = 1 }, { y = 2 }), from(Vector))
  local point, follower = world:spawn { Point = {} }, world:spawn {}
  same(point.Point:length(), 3)
  same(world:query():among(from { point }):first(), point)
  world:relation("Follows", from { on_target_death = "despawn" })
  follower:link("Follows", point)
  point:despawn()
  same(follower.valid, false)
end

do -- what cannot be listed is refused
  local ring = {}
  setmetatable(ring, { __index = ring })
  raises(function() world:spawn(ring) end, "without cycles")
  raises(function() world:spawn(setmetatable({}, { __index = print })) end, "its __index is no table")
end

do -- world.none is nil in defaults and given fields, at any depth
  local e = world:spawn { Aim = {} }
  same(e.Aim.last.seen, nil)
  same(e:add("Aim", { last = { { by = world.none } } }).last[1].by, nil)
  same(e:add("Aim", world.none).range, 1)
end

do -- and when it is assigned
  local e = world:spawn { Aim = {}, Inventory = { worn = {} } }
  local aim, field = e.Aim, "target"
  for _, clear in ipairs {
    function() e.Aim.target = world.none end,
    function() aim.target = world.none end,
    function() aim[field] = e.parent or world.none end,
    function() aim.target, aim.range = world.none, e.Aim.range end,
    function() rawset(aim, "target", world.none) end,
    function() world:query():fields("Aim.target"):set(e, world.none) end,
  } do
    aim.target = e
    clear()
    same(aim.target, nil)
  end
  e.Inventory.worn = world.none
  same(e.Inventory.worn, nil)
  local overrides = { Aim = {} }
  overrides.Aim.range = world.none
  same(world:spawn({ Aim = { range = 3 } }, overrides).Aim.range, nil)
end

do -- and as the data of a callback
  local nils = 0
  local function count(_, data) nils = nils + (data == nil and 1 or 0) end
  world:handler("count", count)
  world:on("ping", count)
  world:emit("ping", world.none)
  world:after(0, count, world.none)
  world:task(count, world.none)
  world:task("count", world.none)
  world:step()
  same(nils, 4)
end

do -- a class, a transient and a library are not copied, as defaults or as fields
  local Class, cache = {}, world:transient {}
  Class.__index = Class
  world:component("Kit", { kind = Class, cache = cache, tools = math, more = {} })
  local kit = world:spawn { Kit = { more = { Class, cache, math } } }.Kit
  assert(kit.kind == Class and kit.cache == cache and kit.tools == math)
  assert(kit.more[1] == Class and kit.more[2] == cache and kit.more[3] == math)
end
