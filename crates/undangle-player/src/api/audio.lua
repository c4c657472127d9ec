-- `undangle.audio`. A source has the fields of Rust's `Sound`, and is passed as one.

local setmetatable = setmetatable

---@type any
local given = undangle
local native, state = given.native, given.state

---Gives a source a number of its own, so that it can play beside others of its file.
---@param source table
---@return undangle.Source
local function numbered(source)
  state.sources = (state.sources or 0) + 1
  source.copy = state.sources
  return setmetatable(source, given.Source)
end

-- Public.

---@class undangle.Source
---@field path string
---@field volume number
---@field pitch number
---@field is_looping boolean
local Source = {}

---Starts it, or has it go on if it is paused or playing.
function Source:play()
  native.play(self)
end

function Source:pause()
  native.pause(self)
end

function Source:stop()
  native.stop(self)
end

---@return boolean
function Source:isPlaying()
  return native.is_playing(self)
end

---@return number seconds
function Source:getDuration()
  return native.duration(self)
end

---@param volume number 1 is as recorded
function Source:setVolume(volume)
  self.volume = volume
  native.adjust(self)
end

---@param pitch number 2 is an octave up
function Source:setPitch(pitch)
  self.pitch = pitch
  native.adjust(self)
end

---@param is_looping boolean
function Source:setLooping(is_looping)
  self.is_looping = is_looping
  native.adjust(self)
end

---@return undangle.Source copy which can play at the same time
function Source:clone()
  return numbered { path = self.path, volume = self.volume, pitch = self.pitch, is_looping = self.is_looping }
end

---@class undangle.Audio
undangle.audio = {}

---@param path string a WAV, an Ogg Vorbis or an MP3 file in the game folder
---@param _? "static"|"stream" makes no difference
---@return undangle.Source
function undangle.audio.newSource(path, _)
  local source = numbered { path = path, volume = 1, pitch = 1, is_looping = false }
  native.duration(source)
  return source
end

---@param source undangle.Source
function undangle.audio.play(source)
  native.play(source)
end

---@param source? undangle.Source without one, every sound ends
function undangle.audio.stop(source)
  native.stop(source)
end

-- Private.

---@cast Source any
Source.__index = Source
given.Source = Source
