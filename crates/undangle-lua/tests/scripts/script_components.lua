local STALE = "handle is not valid"
world:component("Mana", { now = 5, max = 10, source = world.none }, {
  percent = function(self) return 100 * self.now // self.max end,
})
world:component("Bag", { items = { { count = 1 } } })
world:component("Tag")

do -- fields, methods and owner
  local e = world:spawn { Mana = { now = 2 }, Tag = {}, Health = {} }
  same(e.Mana:percent(), 20)
  same(world:owner(e.Mana), e)
  same(e.Bag, nil)
  local all = e:components()
  assert(all.Mana == e.Mana and all.Tag == e.Tag and all.Health == e.Health and all.Bag == nil)
  e.Mana.now = nil
  same(e.Mana.now, nil)
end

do -- add on an existing instance keeps it and resets the rest, or else changes nothing
  local e = world:spawn { Mana = { now = 1, max = 2, source = "well" } }
  local mana = e.Mana
  raises(function() e:add("Mana", { now = 9, mxa = 1 }) end, '"mxa"', 'did you mean "max"')
  same(mana.now, 1)
  same(e:add("Mana", { max = 3 }), mana)
  assert(mana.now == 5 and mana.max == 3 and mana.source == nil)
  same(e:add("Mana", mana).max, 3)
  same(e:remove("Bag"), false)
end

do -- templates merge field by field, and are never shared
  local orc = { name = "orc", Mana = { now = 1, max = 2, source = "well" }, Bag = { items = { {} } } }
  local a = world:spawn(orc, { name = "chief", Mana = { max = 7, source = world.none }, Tag = {} })
  assert(a.name == "chief" and a.Mana.now == 1 and a.Mana.max == 7 and a.Mana.source == nil and a.Tag)
  a.Bag.items[1].count = 9
  same(world:spawn(orc).Bag.items[1].count, nil)
  world:spawn { Bag = {} }.Bag.items[1].count = 9
  same(world:spawn { Bag = {} }.Bag.items[1].count, 1)
end

do -- copies keep cycles and sharing at any depth, and leave objects alone
  local ring, deep, object = {}, {}, setmetatable({}, {})
  ring.next = ring
  for _ = 1, 50000 do deep = { deep } end
  local mana = world:spawn { Mana = {} }.Mana
  local items = world:spawn { Bag = { items = { ring, ring, deep, object, mana } } }.Bag.items
  assert(items[1] ~= ring and items[1].next == items[1] and items[2] == items[1])
  assert(items[3] ~= deep and items[3][1][1] ~= deep[1][1] and items[4] == object and items[5] == mana)
end

do -- nothing gets round the checks
  local e = world:spawn { name = "wizard", Mana = {} }
  local mana = e.Mana
  raises(function() rawset(mana, "extra", 1) end, '"extra"')
  raises(function() table.insert(mana, 1) end, "Mana field")
  raises(function() mana.percent = 1 end, "is a method")
  raises(function() setmetatable(mana, nil) end, "protected")
  same(getmetatable(mana), "Mana")
  e:remove("Mana")
  local why = ("%s: Mana of %s was removed at script_components.lua:58"):format(STALE, e)
  raises(function() return mana.now end, why)
  raises(function() mana:percent() end, why)
  raises(function() rawset(mana, "now", 1) end, why)
  raises(function() pairs(mana) end, why)
  raises(function() world:owner(mana) end, why)
  raises(function() world:spawn { Mana = mana } end, why)
  e:add("Mana")
  e:remove("Mana")
  raises(function() return mana.now end, why)
  assert(next(mana) == nil and not world:valid(mana))
end

do -- a spawn is all or nothing
  local before = world:count()
  raises(function() world:spawn { Mana = {}, Tga = {} } end, '"Tga"', 'did you mean "Tag"')
  raises(function() world:spawn { Mana = {}, nmae = "x" } end, '"nmae"', 'did you mean "name"')
  raises(function() world:spawn { Mana = {}, Tag = true } end, "Tag must be a table")
  raises(function() world:spawn { Mana = {}, Health = { hp = -1 } } end, "Health.hp")
  raises(function() world:spawn { "Tag" } end, "must be a string")
  same(world:count(), before)
end

do -- definitions are checked
  raises(function() world:component("mana") end, "capital", '"mana"')
  raises(function() world:component("Mana") end, '"Mana" is defined already')
  raises(function() world:component("Health") end, "the host's type")
  raises(function() world:component("Listed", { 1, 2 }) end, "field's name")
  raises(function() world:component("Clash", { a = 1 }, { a = print }) end, "both a field and a method")
  local long, field = "Überlang" .. ("g"):rep(60), ("f"):rep(60)
  world:component(long, { [field] = 1 })
  same(world:spawn { [long] = {} }["Überlang" .. ("g"):rep(60)][("f"):rep(60)], 1)
end

do -- a copy of an instance keeps its nil fields, and a class serves as methods
  local Lamp = { is_on = function(self) return self.on end }
  Lamp.__index = Lamp
  world:component("Lamp", { on = true }, Lamp)
  local e = world:spawn { Lamp = {}, Tag = {} }
  e.Lamp.on = nil
  same(world:spawn { Lamp = e.Lamp }.Lamp:is_on(), nil)
  raises(function() world:component("Meta", {}, { __newindex = print }) end, "metamethod __newindex")
  raises(function() e:has("Lamp", "Bag") end, "too many arguments")
  raises(function() e:remove("Lamp", "Tag") end, "too many arguments")
end
