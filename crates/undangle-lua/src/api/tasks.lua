-- Resuming and closing a task's coroutine, with a report if that fails.

local error, rawequal, tostring, traceback = error, rawequal, tostring, debug.traceback
local close, resume, status = coroutine.close, coroutine.resume, coroutine.status

local exports = {}

---Returns whether the task waits, or else its error with a traceback.
---@param thread thread
---@param ... any
---@return boolean|string
function exports.resume(thread, ...)
  local ok, message = resume(thread, ...)
  if ok then return status(thread) == "suspended" end

  local report = traceback(thread, tostring(message))
  if status(thread) ~= "dead" then return report end
  local _, closing_error = close(thread)
  if closing_error == nil or rawequal(closing_error, message) then return report end
  return tostring(closing_error) .. ", while closing after: " .. report
end

---Closes the variables of a task that has been ended while it waited.
---@param thread thread
function exports.close(thread)
  if status(thread) ~= "suspended" then return end
  local ok, message = close(thread)
  if not ok then error(message, 0) end
end

return exports
