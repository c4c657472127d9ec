-- Seeded random changes against a naive model. Every handle and component ever seen is kept, and
-- must reach its own value or nothing.
world:component("Score", { hp = 0 })
local KINDS = { "Score", "Health" }

local entities, instances = {}, {}

local function end_instance(record, kind)
  if record[kind] then record[kind].hp = nil end
  record[kind] = nil
end

local function change(record, kind)
  local choice, hp = math.random(4), math.random(200)
  if choice == 1 then
    same(record.handle:despawn(), true)
    record.alive = false
    for _, each in ipairs(KINDS) do end_instance(record, each) end
  elseif choice == 2 then
    same(record.handle:remove(kind), record[kind] ~= nil)
    end_instance(record, kind)
  else
    local object = record.handle:add(kind, { hp = hp })
    if not record[kind] then
      record[kind] = { object = object }
      instances[#instances + 1] = record[kind]
    end
    assert(rawequal(object, record[kind].object))
    record[kind].hp = hp
  end
end

local function compare()
  for _, instance in ipairs(instances) do
    local ok, hp = pcall(function() return instance.object.hp end)
    same(ok and hp or nil, instance.hp)
    same(world:valid(instance.object), instance.hp ~= nil)
  end
  local only_score = 0
  for _, record in ipairs(entities) do
    same(record.handle.valid, record.alive)
    if record.Score and not record.Health then only_score = only_score + 1 end
  end
  same(world:query("Score"):without("Health"):count(), only_score)
end

for step = 1, 4000 do
  local record = entities[#entities - math.random(0, 20)]
  if record and record.alive then
    change(record, KINDS[math.random(2)])
  else
    entities[#entities + 1] = { handle = world:spawn {}, alive = true }
  end
  if step % 100 == 0 then
    collectgarbage()
    compare()
  end
end
