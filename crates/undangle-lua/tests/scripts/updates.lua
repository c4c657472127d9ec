world:component("Body", { a = 0, b = 0 })
world:component("Twin", { a = 0, b = 0 })

local numbers = { 0, 1, -7, math.maxinteger, math.mininteger, 0.0, -0.0, 2.5, 1e308, math.huge, 1 << 53 | 1 }
for _, a in ipairs(numbers) do
  for _, b in ipairs(numbers) do world:spawn { Body = { a = a, b = b }, Twin = { a = a, b = b } } end
end
local bodies = world:query():fields("Body.a", "Body.b")

local function spelled(number) return number ~= number and "nan" or ("%q"):format(number) end

do -- the results are those of calling the function, whatever it does
  local rate, settings = 0.25, { drag = 3, deep = { gain = 1.5 } }
  local function clamp(value) return math.max(value, 0) end
  for _, change in ipairs {
    function(a, b) return a + b * rate, b - a end,
    function(a, b) return a * b, a / b end,
    function(a, b) return -a, 2 - b end,
    function(a) return a - 1 end,
    function(a, b) return 1000 + a * 3 - 0.5, b / 4 + -128 end,
    function(a, b) return b, a end,
    function() return 7, 2.0 end,
    function(a, b) local sum = a + b return sum * settings.drag, sum * settings.deep.gain + math.pi end,
    function(a, b) if a > b then return b, a end end,
    function(a, b) return clamp(a), b end,
    function(...) return select(2, ...) end,
    function() end,
  } do
    bodies:update(change)
    local row = 0
    for _, body, twin in world:each("Body", "Twin") do
      local a, b = change(twin.a, twin.b)
      same(spelled(body.a) .. spelled(body.b), spelled(a or twin.a) .. spelled(b or twin.b))
      body.a, body.b, row = twin.a, twin.b, row + 1
    end
    same(row, #numbers * #numbers)
  end
end

do -- a function that reads a component sees the rows before it written
  local first = bodies:first().Body
  first.a = 1
  bodies:update(function() return first.a + 1 end)
  for e, a in bodies:each() do same(a, e.Body == first and 2 or 3) end
end

do -- filters hold, and writes count as changes
  local written, seen = world:query():changed("Twin"), nil
  world:system("count", function() seen = written:count() end)
  world:step(2)
  local chosen = { table.unpack(bodies:list(), 1, 5) }
  world:query():among(chosen):fields("Twin.a"):update(function(a) return a + 1 end)
  world:step()
  same(seen, 5)
  bodies:where(function(e) return e == chosen[2] end):update(function() return 9 end)
  same(chosen[1].Body.a .. chosen[2].Body.a .. chosen[3].Body.a, "293")
end

do -- a row that is refused stays as it was, and so do those after it
  local patients = {}
  for hp = 253, 255 do patients[#patients + 1] = world:spawn { Body = {}, Health = { hp = hp } } end
  local healing = world:query():fields("Body.a", "Health.max", "Health.hp")
  raises(function() healing:update(function(a, max, hp) return a + 1, max + 1, hp + 2 end) end, "255")
  local state = {}
  for _, a, max, hp in healing:each() do state[#state + 1] = a .. max .. hp end
  same(table.concat(state, " "), "11255 00254 00255")

  patients[2].Body.a = "x"
  raises(function() healing:update(function(a) return a + 1 end) end, "attempt to add")
  same(patients[1].Body.a .. patients[3].Body.a, "20")
  healing:update(function() patients[1]:despawn() return 5 end)
  same(patients[2].Body.a, 5)
end

raises(function() bodies:update(function() return 1, 2, 3 end) end, "q:fields chose 2")
raises(function() world:query("Body"):update(function() end) end, "q:fields")
raises(function() bodies:update(1) end, "function")
