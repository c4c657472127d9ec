-- The half of tasks that yields. A wait tells Rust what it wants, and then yields to `resume`.

---@type fun(...), fun(...): boolean
local plan_wait, plan_wait_for = ...

local error, rawequal, setmetatable, tostring, traceback = error, rawequal, setmetatable, tostring, debug.traceback
local close, create, resume, status = coroutine.close, coroutine.create, coroutine.resume, coroutine.status
local isyieldable, running, yield = coroutine.isyieldable, coroutine.running, coroutine.yield

---The coroutines that the world is resuming right now. A task may start or wake another.
---@type table<thread, Task?>
local resumed = setmetatable({}, { __mode = "k" })

---Each return from the world renews the budget, so a task must not be able to make them for ever.
local MAX_VAIN_WAITS <const> = 64

---The token of each task, by its coroutine.
---@type table<thread, { cancel: function }?>
local tokens = setmetatable({}, { __mode = "k" })

local exports = {}

---@class Task
---@field [1] function? the body, until it has started
---@field [2] any its owner
---@field [3] any its data
---@field thread thread?
---@field vain_waits integer? how many waits in a row were for something dead already

---Returns whether the task waits, or else its error with a traceback.
---@param task Task
---@param first any at the start, the task's token
---@param second any
---@return boolean|string
function exports.resume(task, first, second)
  local thread = task.thread
  if not thread then
    thread = create(task[1])
    tokens[thread], first, second = first, task[2], task[3]
    task.thread, task[1], task[2], task[3] = thread, nil, nil, nil
  end
  resumed[thread] = task
  local ok, message = resume(thread, first, second)
  resumed[thread] = nil
  if ok then return status(thread) == "suspended" end
  local report = traceback(thread, tostring(message))
  if status(thread) ~= "dead" then return report end
  local _, closing_error = close(thread)
  if closing_error == nil or rawequal(closing_error, message) then return report end
  return tostring(closing_error) .. ", while closing after: " .. report
end

---Closes the variables of a task that has been ended while it waited.
---@param task Task
function exports.close(task)
  if status(task.thread) ~= "suspended" then return end
  local ok, message = close(task.thread)
  if not ok then error(message, 0) end
end

---Ends the task, if any, whose coroutine a script has just closed or run to its end.
---@param thread thread
---@return any ...
local function end_if_dead(thread, ...)
  local token = tokens[thread]
  if token and status(thread) == "dead" then token:cancel() end
  return ...
end

function exports.coroutine_close(thread) return end_if_dead(thread, close(thread)) end

function exports.coroutine_resume(thread, ...) return end_if_dead(thread, resume(thread, ...)) end

---@param name string
---@return Task
local function running_task(name)
  local task = resumed[running()]
  if not task then
    error(name .. " works only inside a task; start one with world:task or e:task", 3)
  elseif not isyieldable() then
    error(name .. " works only inside a task, not in a callback that the task has set off", 3)
  end
  return task
end

function exports.wait(...)
  running_task("world:wait").vain_waits = nil
  plan_wait(...)
  yield()
end

---A wait for something dead yields too, since only the world knows whether the task has been ended.
---@return boolean, any
function exports.wait_for(world, ...)
  local task = running_task("world:wait_for")
  if plan_wait_for(world, ...) then
    task.vain_waits = nil
  elseif task.vain_waits == MAX_VAIN_WAITS then
    -- As if nothing had been planned.
    plan_wait(world)
    return false, "dead"
  else
    task.vain_waits = (task.vain_waits or 0) + 1
  end
  return yield()
end

return exports
