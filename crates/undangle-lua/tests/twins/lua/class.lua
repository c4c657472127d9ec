-- The class library of every generated game.

---Lua does not look for metamethods through `__index`, so a class gets copies of its parent's.
local function class(name, parent)
  local new = {}
  for key, value in pairs(parent or {}) do
    if key:sub(1, 2) == "__" then new[key] = value end
  end
  new.__index, new.name, new.made = new, name, 0
  return setmetatable(new, {
    __index = parent,
    __call = function(self, n)
      self.made = self.made + 1
      return setmetatable({ n = n % 100, serial = self.made }, self)
    end,
  })
end

local Thing = class("Thing")

function Thing:act(n)
  self.n = (self.n + n) % 100
  return self.n
end

---Only a task may call it.
function Thing:work(n)
  world:wait()
  return self:act(n)
end

function Thing:__tostring() return ("%s#%d(%d)"):format(self.name, self.serial, self.n) end
function Thing:__add(other) return getmetatable(self)(self.n + other.n) end
function Thing:__eq(other) return self.n % 2 == other.n % 2 end
function Thing:__lt(other) return self.n < other.n end
function Thing:__len() return self.n end
function Thing:__concat(other) return tostring(self) .. "+" .. tostring(other) end
function Thing:__call(n) return self.n + n end
function Thing:__close(problem) print("closed", self, problem ~= nil) end

return { new = class, Thing = Thing }
