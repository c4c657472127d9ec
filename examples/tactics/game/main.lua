-- The Hollow Keep. Save any of these scripts while the game runs, and it changes at once.

require "components"
require "training"
require "ai"
require "scenario"
