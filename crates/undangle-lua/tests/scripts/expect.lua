-- The two checks that every test script uses.

---@param got any
---@param want any
function same(got, want)
  if got ~= want or math.type(got) ~= math.type(want) then
    error(("got %s, want %s"):format(tostring(got), tostring(want)), 2)
  end
end

---The error must be a string that blames the line on which `body` begins, and has each piece.
---@param body function
---@param ... string
function raises(body, ...)
  local ok, message = pcall(body)
  if ok then error("no error was raised", 2) end
  local here = select(2, pcall(error, "", 3))
  for _, piece in ipairs { here, ... } do
    if not message:find(piece, 1, true) then error(("%q lacks %q"):format(message, piece), 2) end
  end
end
