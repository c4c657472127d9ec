-- The half of tasks that yields. A wait tells Rust what it wants, and then yields to `resume`.

---@type fun(...), fun(...): boolean
local plan_wait, plan_wait_for = ...

local error, setmetatable, tostring, traceback = error, setmetatable, tostring, debug.traceback
local close, create, resume, status = coroutine.close, coroutine.create, coroutine.resume, coroutine.status
local isyieldable, running, yield = coroutine.isyieldable, coroutine.running, coroutine.yield

---The coroutines that the world is resuming right now. A task may start or wake another.
---@type table<thread, true?>
local resumed = setmetatable({}, { __mode = "k" })

local exports = {}

---@class Task
---@field [1] function? the body, until it has started
---@field [2] any its owner
---@field [3] any its data
---@field thread thread?

---Returns whether the task waits, or else its error with a traceback.
---@param task Task
---@param first any
---@param second any
---@return boolean|string
function exports.resume(task, first, second)
  local thread = task.thread
  if not thread then
    thread, first, second = create(task[1]), task[2], task[3]
    task.thread, task[1], task[2], task[3] = thread, nil, nil, nil
  end
  resumed[thread] = true
  local ok, message = resume(thread, first, second)
  resumed[thread] = nil
  if ok then return status(thread) == "suspended" end
  local report = traceback(thread, tostring(message))
  if status(thread) == "dead" then close(thread) end
  return report
end

---@param name string
local function ensure_in_task(name)
  if not resumed[running()] then
    error(name .. " works only inside a task; start one with world:task or e:task", 3)
  elseif not isyieldable() then
    error(name .. " works only inside a task, not in a callback that the task has set off", 3)
  end
end

function exports.wait(...)
  ensure_in_task("world:wait")
  plan_wait(...)
  yield()
end

---@return boolean, any
function exports.wait_for(...)
  ensure_in_task("world:wait_for")
  if not plan_wait_for(...) then return false, "dead" end
  return yield()
end

return exports
