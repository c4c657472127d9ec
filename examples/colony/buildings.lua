local Object = require "lib.class"
local tween = require "lib.tween"
local log = require "log"
local stock = require "stock"

---@class Building: Object
---@field name string
---@field price table<string, integer>
---@field beds integer
---@field position Vector
---@field progress number
---@field builder Colonist?
local Building = Object:extend()
Building.beds = 0

function Building:init(position) self.position, self.progress = position, 0 end
function Building:__tostring() return ("the %s at %s"):format(self.name, self.position) end

---Runs once, when the building is finished.
function Building:open() log("%s has finished %s.", self.builder, self) end

---@class Hut: Building
local Hut = Building:extend()
Hut.name, Hut.price, Hut.beds = "hut", { wood = 6 }, 2

---@class Farm: Building
---@field growth number
local Farm = Building:extend()
Farm.name, Farm.price = "farm", { wood = 4, stone = 3 }

function Farm:open()
  Farm.super.open(self)
  self:sow()
end

function Farm:sow()
  self.growth = 0
  tween.to(self, 3, { growth = 1 }):ease("cubic_in"):on_complete(function()
    local crop = math.random(3, 6)
    stock.add("food", crop)
    log("A harvest of %d comes from %s.", crop, self)
    self:sow()
  end)
end

---@class Hall: Hut
local Hall = Hut:extend()
Hall.name, Hall.price = "hall", { wood = 10, stone = 8 }

function Hall:open()
  Hall.super.open(self)
  log("There is a feast.")
  stock.pay { food = stock.amount("food") // 2 }
end

return { Hut = Hut, Farm = Farm, Hall = Hall }
