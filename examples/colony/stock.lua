-- What the colony owns.

local stock = {}

local function counts() return setmetatable({}, { __index = function() return 0 end }) end

local amounts, ever = counts(), counts()

---@param good string
---@param amount integer
function stock.add(good, amount)
  amounts[good], ever[good] = amounts[good] + amount, ever[good] + amount
end

---@param good string
---@return integer
function stock.amount(good) return amounts[good] end

---How much has ever come in.
---@param good string
---@return integer
function stock.gathered(good) return ever[good] end

---Takes all of a price, or nothing.
---@param price table<string, integer>
---@return boolean paid
function stock.pay(price)
  for good, amount in pairs(price) do
    if amounts[good] < amount then return false end
  end
  for good, amount in pairs(price) do
    local left = amounts[good] - amount
    amounts[good] = left > 0 and left or nil
  end
  return true
end

---@return string
function stock.describe()
  local parts = {}
  for good, amount in pairs(amounts) do parts[#parts + 1] = amount .. " " .. good end
  return #parts > 0 and table.concat(parts, ", ") or "nothing"
end

return stock
