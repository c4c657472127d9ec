-- The functions that a game may define in `undangle`. Defining one adds the system or the listener that calls it.

local rawset, tostring, type, warn, world = rawset, tostring, type, warn, world

---@type any
local given = undangle

-- Public.

---@class undangle.Player
---@field load? fun() starts a new game
---@field update? fun(dt: number) runs in each tick
---@field draw? fun(ahead: number) draws a frame, that share of a tick after the last. It changes nothing
---@field keypressed? fun(key: string, scancode: string, is_repeat: boolean)
---@field keyreleased? fun(key: string, scancode: string)
---@field textinput? fun(text: string)
---@field mousemoved? fun(x: number, y: number)
---@field mousepressed? fun(x: number, y: number, button: integer)
---@field mousereleased? fun(x: number, y: number, button: integer)
---@field wheelmoved? fun(x: number, y: number)
---@field gamepadpressed? fun(joystick: undangle.Joystick, button: undangle.GamepadButton)
---@field gamepadreleased? fun(joystick: undangle.Joystick, button: undangle.GamepadButton)
undangle = undangle or {}

-- Private.

---All that these files remember. It is empty at first, so whatever is put in it is saved.
---@type table<string, any>
local state = {}
given.state = state

---@param number integer
---@return undangle.Joystick
local function joystick(number)
  return given.joystick.get(number)
end

---What each callback is given for its event.
---@type table<string, fun(event: any): ...>
local arguments = {
  load = function() end,
  keypressed = function(event) return event.key, event.key, false end,
  keyreleased = function(event) return event.key, event.key end,
  textinput = function(event) return event.text end,
  mousemoved = function(event) return event.x, event.y end,
  mousepressed = function(event) return event.x, event.y, event.button end,
  mousereleased = function(event) return event.x, event.y, event.button end,
  wheelmoved = function(event) return event.x, event.y end,
  gamepadpressed = function(event) return joystick(event.gamepad), event.button end,
  gamepadreleased = function(event) return joystick(event.gamepad), event.button end,
}

---A save knows these by their place here.
---@type table<string, function>
local callers = {}
given.callers = callers

for name, unpack in pairs(arguments) do
  callers[name] = function(_, event)
    if given[name] then given[name](unpack(event)) end
  end
end

---@param dt number
function callers.update(dt)
  if given.update then given.update(dt) end
end

given.metatable = {
  __newindex = function(self, name, value)
    if callers[name] and not state["calls " .. name] then
      if name == "update" then
        world:system("undangle.update", callers.update)
      else
        world:on(name == "load" and "new_game" or name, callers[name])
      end
      state["calls " .. name] = true
    elseif type(value) == "function" and not callers[name] and name ~= "draw" then
      warn("undangle.", tostring(name), " is not one of the player's callbacks, so nothing calls it")
    end
    rawset(self, name, value)
  end,
}
setmetatable(given, given.metatable)
