-- Cuts `os` down to what scripts may have without system access.

---@type table<string, any>
local globals = _G

globals.os = { clock = os.clock, date = os.date, difftime = os.difftime, time = os.time }

---Finds no variable, so that a library which looks for a setting takes its default.
---@return nil
function globals.os.getenv() return nil end
