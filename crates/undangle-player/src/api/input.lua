-- `undangle.keyboard`, `undangle.mouse` and `undangle.joystick`, which read the input of the current tick.

local select, setmetatable = select, setmetatable

---@type any
local given = undangle
local native = given.native

---Asks about every name, so that a wrong one is an error whatever is held down.
---@param is_down fun(name: any, number: integer?): boolean
---@param number integer?
---@param ... any
---@return boolean
local function any(is_down, number, ...)
  local found = false
  for position = 1, select("#", ...) do
    found = is_down((select(position, ...)), number) or found
  end
  return found
end

-- Public.

---@class undangle.Keyboard
undangle.keyboard = {}

---Whether any of these keys is down. A key has the name of its place on an American keyboard.
---@param ... string such as "w", "space", "return", "left" or "lshift"
---@return boolean
function undangle.keyboard.isDown(...)
  return any(native.is_key_down, nil, ...)
end

---@class undangle.Mouse
undangle.mouse = {}

---@return number x in the picture's pixels
---@return number y
function undangle.mouse.getPosition()
  local position = native.mouse()
  return position[1], position[2]
end

---@return number
function undangle.mouse.getX()
  return native.mouse()[1]
end

---@return number
function undangle.mouse.getY()
  return native.mouse()[2]
end

---Whether any of these buttons is down.
---@param ... integer 1 is the left, 2 the right and 3 the middle
---@return boolean
function undangle.mouse.isDown(...)
  return any(native.is_mouse_down, nil, ...)
end

---@alias undangle.GamepadButton
---|"a"|"b"|"x"|"y"|"back"|"guide"|"start"|"leftstick"|"rightstick"|"leftshoulder"|"rightshoulder"
---|"dpup"|"dpdown"|"dpleft"|"dpright"

---One of the gamepads, by number. While there is none with that number, it is at rest.
---@class undangle.Joystick
---@field number integer
local Joystick = {}

---Whether any of these buttons is down.
---@param ... undangle.GamepadButton
---@return boolean
function Joystick:isGamepadDown(...)
  return any(native.is_gamepad_down, self.number, ...)
end

---@param axis "leftx"|"lefty"|"rightx"|"righty"|"triggerleft"|"triggerright"
---@return number position from -1 to 1, or for a trigger from 0
function Joystick:getGamepadAxis(axis)
  return native.gamepad_axis(axis, self.number)
end

---@return boolean
function Joystick:isConnected()
  return self.number <= native.gamepad_count()
end

---@class undangle.Joysticks
undangle.joystick = {}

---@param number integer from 1
---@return undangle.Joystick
function undangle.joystick.get(number)
  return setmetatable({ number = number }, Joystick)
end

---@return undangle.Joystick[] connected
function undangle.joystick.getJoysticks()
  local all = {}
  for number = 1, native.gamepad_count() do
    all[number] = setmetatable({ number = number }, Joystick)
  end
  return all
end

-- Private.

---@cast Joystick any
Joystick.__index = Joystick
Joystick.__eq = function(a, b) return a.number == b.number end
given.Joystick = Joystick
