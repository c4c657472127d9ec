-- Returns an `io` that reads only the game's files, and writes only where `print` and `warn` do.
--
-- An open file is a plain table with all its text, so it is saved like any other.

---@class undangle.FilesHost
---@field methods table To be filled with the methods of files. It is also the metatable of those that are opened.
---@field shared table To be filled with what else a save must know by name.
---@field stdin userdata
---@field stdout userdata
---@field stderr userdata
---@field own_chunk string The name of a chunk whose lines are never blamed.
---@field compile fun(text: string, name: string): function
---@field fail fun(message: string) Raises an error at the script's line.
---@field read fun(path: string): string?, string?, integer?
---@field write fun(text: string)
---@field write_error fun(text: string)

---@class undangle.OpenFile
---@field path string
---@field text string? It is nil once the file is closed.
---@field position integer How many bytes lie before the next one to read.

---@alias undangle.File undangle.OpenFile|userdata

---@type undangle.FilesHost
local host = ...
local File, shared, fail, read = host.methods, host.shared, host.fail, host.read
local stdin, stdout, stderr = host.stdin, host.stdout, host.stderr

local getmetatable, setmetatable, rawequal, select = getmetatable, setmetatable, rawequal, select
local ipairs, tonumber, tostring, type = ipairs, tonumber, tostring, type
local find, gsub, match, sub = string.find, string.gsub, string.match, string.sub
local concat, pack, unpack = table.concat, table.pack, table.unpack
local min, tointeger = math.min, math.tointeger

-- The numbers that C has for these errors.
local BAD_FILE, PERMISSION_DENIED, INVALID_ARGUMENT = 9, 13, 22

local WRITERS = { [stdout] = host.write, [stderr] = host.write_error }

local io = { stdin = stdin, stdout = stdout, stderr = stderr }

-- Checks

---@param value any
---@return "file"|"closed file"|nil
local function file_type(value)
  if rawequal(value, stdin) or WRITERS[value] then return "file" end
  if type(value) ~= "table" or not rawequal(getmetatable(value), File) then return nil end
  return value.text and "file" or "closed file"
end

---@param file any
local function check_open(file)
  local kind = file_type(file)
  if not kind then fail("this method needs a file, but got a " .. type(file) .. "; call it with ':', not '.'") end
  if kind == "closed file" then fail("attempt to use a closed file") end
end

---Returns what there is to read of a file, which of a standard one is nothing.
---@param file any
---@return undangle.OpenFile
local function contents(file)
  check_open(file)
  return type(file) == "table" and file or { path = "", text = "", position = 0 }
end

-- Reading

---@param file undangle.OpenFile
---@param count integer
---@return string
local function take(file, count)
  local start = file.position
  local piece = sub(file.text, start + 1, start + min(count, #file.text - start))
  file.position = start + #piece
  return piece
end

---@param file undangle.OpenFile
---@param keeps_newline boolean
---@return string?
local function read_line(file, keeps_newline)
  if file.position >= #file.text then return nil end
  local newline = find(file.text, "\n", file.position + 1, true)
  local line = take(file, (newline or #file.text) - file.position)
  return newline and not keeps_newline and sub(line, 1, -2) or line
end

---Takes the longest text that could begin a numeral, as Lua's own does.
---@param file undangle.OpenFile
---@return number?
local function read_number(file)
  if file.position >= #file.text then return nil end

  ---@param pattern string
  ---@return string
  local function accept(pattern) return take(file, #(match(file.text, pattern, file.position + 1) or "")) end

  accept("^%s*")
  local sign, prefix = accept("^[+-]"), accept("^0[xX]")
  local is_decimal = prefix == ""
  local digits = accept(is_decimal and "^%d*%.?%d*" or "^%x*%.?%x*")
  local exponent = find(digits, "%x") and accept(is_decimal and "^[eE][+-]?%d*" or "^[pP][+-]?%d*") or ""
  return tonumber(sign .. prefix .. digits .. exponent)
end

---@param file undangle.OpenFile
---@param format any
---@return string|number|nil
local function read_format(file, format)
  local count = type(format) == "number" and tointeger(format)
  if count and count >= 0 then return file.position < #file.text and take(file, count) or nil end

  local letter = type(format) == "string" and match(format, "^%*?(.)")
  if letter == "a" then return take(file, #file.text) end
  if letter == "l" or letter == "L" then return read_line(file, letter == "L") end
  if letter == "n" then return read_number(file) end
  return fail('a format must be "a", "l", "L", "n" or a count of bytes, but is ' .. tostring(format))
end

---Reads one value for each format, up to the first that fails.
---@param self undangle.File
---@param ... string|integer
---@return any ...
function File.read(self, ...)
  local file, values = contents(self), pack(...)
  if values.n == 0 then return read_line(file, false) end
  for i = 1, values.n do
    values[i] = read_format(file, values[i])
    if values[i] == nil then return unpack(values, 1, i) end
  end
  return unpack(values, 1, values.n)
end

---@param self undangle.File
---@param whence? "set"|"cur"|"end"
---@param offset? integer
---@return integer?, string?, integer?
function File.seek(self, whence, offset)
  local file = contents(self)
  local origin = ({ set = 0, cur = file.position, ["end"] = #file.text })[whence or "cur"]
  if not origin then fail('seek counts from "set", "cur" or "end", not from ' .. tostring(whence)) end
  local distance = tointeger(offset or 0)
  if not distance then fail("an offset must be a whole number, but is " .. tostring(offset)) end

  if origin + distance < 0 then return nil, "Invalid argument", INVALID_ARGUMENT end
  file.position = origin + distance
  return file.position
end

-- Writing

---@param self undangle.File
---@param ... string|number
---@return undangle.File?, string?, integer?
function File.write(self, ...)
  check_open(self)
  local pieces, writer = { ... }, WRITERS[self]
  for i = 1, select("#", ...) do
    local kind = type(pieces[i])
    if kind ~= "string" and kind ~= "number" then fail("only strings and numbers can be written, not a " .. kind) end
  end
  if not writer then return nil, "the file is open only for reading", BAD_FILE end
  writer(concat(pieces))
  return self
end

-- Nothing is buffered here, so these have nothing to do.
for _, name in ipairs { "flush", "setvbuf" } do
  File[name] = function(self)
    check_open(self)
    return self
  end
end

-- Opening and closing

---@param path string
---@param mode? string
---@return undangle.OpenFile?, string?, integer?
local function open(path, mode)
  mode = mode or "r"
  if type(mode) ~= "string" or not find(mode, "^[rwa]%+?b*$") then fail("invalid mode " .. tostring(mode)) end
  if not find(mode, "^rb*$") then
    return nil, tostring(path) .. ": scripts cannot write files; keep data in a save", PERMISSION_DENIED
  end

  local text, message, number = read(path)
  if not text then return nil, message, number end
  -- A text reads the same on every system, wherever it was saved.
  if mode == "r" then text = gsub(gsub(text, "^\u{FEFF}", ""), "\r\n?", "\n") end
  local file = setmetatable({ path = path, text = text, position = 0 }, File)
  return file
end

---@param path string
---@param mode? string
---@return undangle.OpenFile
local function open_or_fail(path, mode)
  local file, message = open(path, mode)
  return file or fail(message --[[@as string]])
end

---@param self undangle.File
---@return true?, string?
local function close(self)
  check_open(self)
  if type(self) ~= "table" then return nil, "cannot close standard file" end
  self.text = nil
  return true
end

File.__index, File.__name, File.close = File, "file", close

---@param self undangle.OpenFile
function File.__close(self) self.text = nil end

---@param self undangle.OpenFile
---@return string
function File.__tostring(self) return "file (" .. (self.text and self.path or "closed") .. ")" end

-- Loops

local read_file = File.read

---One step of a loop over a file.
---@param file undangle.File
---@param formats table
---@param closes_at_end boolean
---@return any ...
function shared.next_line(file, formats, closes_at_end)
  local values = pack(read_file(file, unpack(formats, 1, formats.n)))
  if values[1] == nil and closes_at_end then close(file) end
  return unpack(values, 1, values.n)
end

local next_line = shared.next_line

-- A closure of this file could not be saved. One of a loaded chunk is, with its text.
local make_iterator = host.compile(
  "local step, file, formats, closes = ... return function() return step(file, formats, closes) end",
  host.own_chunk
)

---@param self undangle.File
---@param ... string|integer
---@return function
local function lines(self, ...)
  check_open(self)
  return make_iterator(next_line, self, pack(...), false)
end

File.lines = lines

-- The default files are in `shared`, so that they are saved.

---@param name "input"|"output"
---@param mode string
---@param given? string|undangle.File
---@return undangle.File
local function default_file(name, mode, given)
  if given ~= nil then
    local file = type(given) == "string" and open_or_fail(given, mode) or given
    if not file_type(file) then fail("the default " .. name .. " must be a file or a path, not a " .. type(file)) end
    shared[name] = file
  end
  return shared[name] or (name == "input" and stdin or stdout)
end

---@param file? string|undangle.File
---@return undangle.File
local function input(file) return default_file("input", "r", file) end

---@param file? string|undangle.File
---@return undangle.File
local function output(file) return default_file("output", "w", file) end

io.input, io.open, io.output, io.type = input, open, output, file_type

---@param file? undangle.File
---@return true?, string?
function io.close(file) return close(file or output()) end

---@return undangle.File
function io.flush() return output() end

---@param path? string
---@param ... string|integer
---@return function, nil, nil, undangle.OpenFile?
function io.lines(path, ...)
  if path == nil then return lines(input(), ...) end
  local file = open_or_fail(path)
  return make_iterator(next_line, file, pack(...), true), nil, nil, file
end

---@param ... string|integer
---@return any ...
function io.read(...) return read_file(input(), ...) end

local write_file = File.write

---@param ... string|number
---@return undangle.File?, string?, integer?
function io.write(...) return write_file(output(), ...) end

return io
