-- `undangle.window`, and the calls that a LÖVE game makes to read the time and to quit.

---@type any
local given = undangle
local native, state, world = given.native, given.state, world

-- Public.

---@class undangle.Window
undangle.window = {}

---Sets the size of the picture, which is 800 by 600 at first. A window of another size shows it scaled.
---@param width integer
---@param height integer
function undangle.window.setMode(width, height)
  native.check_size(width, height)
  state.width, state.height = width, height
end

---@return integer width
---@return integer height
function undangle.window.getMode()
  return state.width or 800, state.height or 600
end

---@param title string
function undangle.window.setTitle(title)
  state.title = "" .. title
end

---@class undangle.Timer
undangle.timer = {}

---@return number seconds of game time
function undangle.timer.getTime()
  return world.time
end

---@return number seconds in a tick
function undangle.timer.getDelta()
  return world.dt
end

---@class undangle.Events
undangle.event = {}

---Ends the game after this tick.
---@param code? integer
function undangle.event.quit(code)
  world:quit(code)
end
