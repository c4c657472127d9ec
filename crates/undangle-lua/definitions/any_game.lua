---@meta _
-- Stands in for what `undangle types` says about one game: here any component may exist.

---@class Entity
---@field [string] any

---@class undangle.Template
---@field [string] any

---@alias undangle.Name string
