-- `undangle.graphics`. The colours, the font and the width of lines are state, and each frame begins with those that
-- the ticks have left.

local error, getmetatable, setmetatable, type = error, getmetatable, setmetatable, type

---@type any
local given = undangle
local native, state, get_mode = given.native, given.state, given.window.getMode

---Takes a colour as one table or as its parts.
---@param red any
---@param green number?
---@param blue number?
---@param alpha number?
---@return number, number, number, number
local function parts(red, green, blue, alpha)
  if type(red) == "table" then red, green, blue, alpha = red[1], red[2], red[3], red[4] end
  return red, green --[[@as number]], blue --[[@as number]], alpha or 1
end

---Takes coordinates as one table or one by one.
---@param first any
---@param ... number
---@return number[]
local function coordinates(first, ...)
  return type(first) == "table" and first or { first, ... }
end

---@param text any
---@return any
local function as_text(text)
  return type(text) == "number" and "" .. text or text
end

-- Public.

---@alias undangle.DrawMode "fill"|"line"

---@class undangle.Image
---@field path string
---@field width integer
---@field height integer
local Image = {}

---@return integer
function Image:getWidth()
  return self.width
end

---@return integer
function Image:getHeight()
  return self.height
end

---@return integer width
---@return integer height
function Image:getDimensions()
  return self.width, self.height
end

---A rectangle of an image, such as one frame of a sprite sheet.
---@class undangle.Quad
---@field x number
---@field y number
---@field width number
---@field height number

---@class undangle.Font
---@field path string?
---@field size number
local Font = {}

---@param text string|number
---@return number
function Font:getWidth(text)
  return native.text_width(as_text(text), self.path, self.size)
end

---@return number distance from one line to the next
function Font:getHeight()
  return native.line_height(self.path, self.size)
end

---@class undangle.Graphics
undangle.graphics = {}

---@param path string a PNG or a JPEG in the game folder
---@return undangle.Image
function undangle.graphics.newImage(path)
  local size = native.image_size(path)
  return setmetatable({ path = path, width = size[1], height = size[2] }, Image)
end

---@param x number
---@param y number
---@param width number
---@param height number
---@param ... any the image or its size, which is not needed
---@return undangle.Quad
function undangle.graphics.newQuad(x, y, width, height, ...) -- luacheck: no unused args
  return { x = x + 0, y = y + 0, width = width + 0, height = height + 0 }
end

---@param path? string a TrueType or OpenType file in the game folder
---@param size? number in pixels; 12 if left out
---@return undangle.Font
---@overload fun(size: number): undangle.Font
function undangle.graphics.newFont(path, size)
  if type(path) == "number" then path, size = nil, path end
  local font = setmetatable({ path = path, size = size or 12 }, Font)
  native.line_height(font.path, font.size)
  return font
end

---@param font undangle.Font
function undangle.graphics.setFont(font)
  if getmetatable(font) ~= Font then error("expected a font from newFont", 2) end
  native.set_font(font.path, font.size)
  state.font = font
end

---@return undangle.Font
function undangle.graphics.getFont()
  return state.font or setmetatable({ size = 12 }, Font)
end

---Sets the colour of shapes and text, by which images are multiplied too. Each part is from 0 to 1.
---@param red number
---@param green number
---@param blue number
---@param alpha? number
---@overload fun(color: number[])
function undangle.graphics.setColor(red, green, blue, alpha)
  red, green, blue, alpha = parts(red, green, blue, alpha)
  native.set_color(red, green, blue, alpha)
  state.red, state.green, state.blue, state.alpha = red, green, blue, alpha
end

---@return number red
---@return number green
---@return number blue
---@return number alpha
function undangle.graphics.getColor()
  return state.red or 1, state.green or 1, state.blue or 1, state.alpha or 1
end

---Sets the colour that each frame begins with.
---@param red number
---@param green number
---@param blue number
---@overload fun(color: number[])
function undangle.graphics.setBackgroundColor(red, green, blue)
  red, green, blue = parts(red, green, blue)
  state.background = { red + 0, green + 0, blue + 0 }
  native.set_background(red, green, blue)
end

---@param width number
function undangle.graphics.setLineWidth(width)
  native.set_line_width(width)
  state.line_width = width
end

---@return integer
function undangle.graphics.getWidth()
  return (get_mode())
end

---@return integer
function undangle.graphics.getHeight()
  local _, height = get_mode()
  return height
end

---@return integer width
---@return integer height
function undangle.graphics.getDimensions()
  return get_mode()
end

---Gives the whole picture one colour.
---@param red? number
---@param green? number
---@param blue? number
---@overload fun(color: number[])
function undangle.graphics.clear(red, green, blue)
  native.clear(parts(red or 0, green or 0, blue or 0))
end

---@param mode undangle.DrawMode
---@param x number
---@param y number
---@param width number
---@param height number
---@param radius? number of its corners
function undangle.graphics.rectangle(mode, x, y, width, height, radius)
  native.rectangle(mode, x, y, width, height, radius or 0)
end

---@param mode undangle.DrawMode
---@param x number
---@param y number
---@param radius number
function undangle.graphics.circle(mode, x, y, radius)
  native.ellipse(mode, x, y, radius, radius)
end

---@param mode undangle.DrawMode
---@param x number
---@param y number
---@param radius_x number
---@param radius_y number
function undangle.graphics.ellipse(mode, x, y, radius_x, radius_y)
  native.ellipse(mode, x, y, radius_x, radius_y)
end

---Draws a slice of a circle. Angles are radians, clockwise from the right.
---@param mode undangle.DrawMode
---@param x number
---@param y number
---@param radius number
---@param from number
---@param to number
function undangle.graphics.arc(mode, x, y, radius, from, to)
  native.arc(mode, x, y, radius, from, to)
end

---@param mode undangle.DrawMode
---@param ... number|number[] the x and the y of each corner
function undangle.graphics.polygon(mode, ...)
  native.polygon(mode, coordinates(...))
end

---@param ... number|number[] the x and the y of each point
function undangle.graphics.line(...)
  native.line(coordinates(...))
end

---Draws an image, or a quad of it. It is turned and scaled about the point `origin` of its own, which is put at x, y.
---@param image undangle.Image
---@param quad undangle.Quad
---@param x? number
---@param y? number
---@param angle? number
---@param scale_x? number
---@param scale_y? number
---@param origin_x? number
---@param origin_y? number
---@overload fun(image: undangle.Image, x?: number, y?: number, ...: number?)
function undangle.graphics.draw(image, quad, x, y, angle, scale_x, scale_y, origin_x, origin_y)
  if getmetatable(image) ~= Image then error("expected an image from newImage", 2) end
  if type(quad) == "table" then
    native.set_quad(quad.x, quad.y, quad.width, quad.height)
    native.draw(image.path, x, y, angle, scale_x, scale_y, origin_x, origin_y)
  else
    native.draw(image.path, quad, x, y, angle, scale_x, scale_y, origin_x)
  end
end

---@param text string|number
---@param x? number
---@param y? number
---@param angle? number
---@param scale_x? number
---@param scale_y? number
---@param origin_x? number
---@param origin_y? number
function undangle.graphics.print(text, x, y, angle, scale_x, scale_y, origin_x, origin_y)
  native.print(as_text(text), x, y, angle, scale_x, scale_y, origin_x, origin_y)
end

---Draws text with its lines broken to fit a width.
---@param text string|number
---@param x number
---@param y number
---@param width number
---@param align? "left"|"center"|"right"
function undangle.graphics.printf(text, x, y, width, align)
  native.print_wrapped(as_text(text), x, y, width, align or "left")
end

---Draws a level's background and its visible layers, or only the layers with these names.
---@param level string
---@param ... string
function undangle.graphics.drawLevel(level, ...)
  native.draw_level(level, { ... })
end

---Draws the picture that an object has in its map, moved by so much from its place there.
---@param object Entity
---@param right? number
---@param down? number
function undangle.graphics.drawObject(object, right, down)
  native.draw_object(object, right or 0, down or 0)
end

---Shows a point in the middle of the picture, in place of any other transform.
---@param x number
---@param y number
---@param zoom? number
---@param angle? number
function undangle.graphics.setCamera(x, y, zoom, angle)
  native.set_camera(x, y, zoom or 1, angle or 0)
end

---Keeps the transform for the next `pop`.
function undangle.graphics.push()
  native.push()
end

function undangle.graphics.pop()
  native.pop()
end

---Ends all transforms, the camera's too.
function undangle.graphics.origin()
  native.origin()
end

---@param x number
---@param y number
function undangle.graphics.translate(x, y)
  native.translate(x, y)
end

---@param angle number radians, clockwise
function undangle.graphics.rotate(angle)
  native.rotate(angle)
end

---@param x number
---@param y? number
function undangle.graphics.scale(x, y)
  native.scale(x, y or x)
end

-- Private.

---@cast Image any
---@cast Font any
Image.__index, Font.__index = Image, Font
given.Image, given.Font = Image, Font

local get_color, get_font = undangle.graphics.getColor, undangle.graphics.getFont

given.frame = {
  ---@param ahead number
  draw = function(ahead)
    local font, width, height = get_font(), get_mode()
    native.begin(width, height, state.title or "undangle")
    native.clear(parts(state.background or { 0, 0, 0 }))
    native.set_color(get_color())
    native.set_font(font.path, font.size)
    native.set_line_width(state.line_width or 1)
    if given.draw then given.draw(ahead) end
  end,
}
