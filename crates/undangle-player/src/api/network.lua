-- `undangle.network`, by which a game says what crosses the network, and learns how its connection is doing.

local pairs = pairs

---@type any
local given = undangle
local native = given.native

-- Public.

---@class undangle.Network
undangle.network = {}

---What a server and its clients exchange. Both run this script, and so list the same.
---@class undangle.Protocol
---@field name? string put the game's version here, to keep other versions out
---@field components? string[] those of entities that have `Replicated`
---@field resources? string[] a host's
---@field relations? string[]
---@field server_events? string[]
---@field client_events? string[] a client emits them on the world, and they arrive on its entity
---@field input? string the event that a client emits on the world in each tick, and whose listeners it predicts
---@field precision? table<string, number> by component, the step to which its floats are rounded
---@field interpolate? string[] the components that move smoothly on clients
---@field interpolation_delay? number in seconds; 0.1 by default
---@field limits? undangle.NetworkLimits

---@class undangle.NetworkLimits
---@field bytes_per_tick? integer for each client
---@field event_bytes? integer
---@field events_per_second? integer
---@field replicas? integer
---@field udp_clients? integer
---@field udp_clients_per_address? integer

---Makes this a game for `undangle serve` and `undangle play --join`. Call it at the top level.
---@param protocol undangle.Protocol
function undangle.network.replicate(protocol)
  native.replicate(protocol)
end

---Lets two players who would share a keyboard play by `undangle play --host` and `--join`. Call it at the top level.
---@param first string[] the first player's keys
---@param second string[] the second's, in the same order
function undangle.network.rollback(first, second)
  native.rollback(first, second)
end

---Whether this is `undangle serve`.
---@return boolean
function undangle.network.isServer()
  return native.role() == "Server"
end

---Whether this has joined a server, or is about to.
---@return boolean
function undangle.network.isClient()
  return native.role() == "Client"
end

---A client's own entity.
---@return Entity? client nil on a server, and until the client has joined
function undangle.network.getClient()
  return native.client()
end

---Which player of a rollback match sits here. Only drawing may ask, since both must play the same game.
---@return integer? player 1 or 2, or nil if they share a keyboard
function undangle.network.getPlayer()
  return native.player()
end

---Spawns an entity from a listener of the input. A client has it at once, and keeps its handle if the server
---spawns the same kind for that input.
---@param kind string
---@param components? table<string, table> each one's fields, by name
---@return Entity
function undangle.network.spawnPredicted(kind, components)
  local entity = native.spawn_predicted(kind)
  for name, fields in pairs(components or {}) do entity:add(name, fields) end
  return entity
end

---Whether a client is running an input again, after a correction. Its listeners should then play no sound.
---@return boolean
function undangle.network.isReplaying()
  return native.is_replaying()
end

---@class undangle.Statistics
---@field round_trip number in seconds
---@field loss number the share of this side's packets that have lately been lost
---@field bytes_sent integer
---@field bytes_received integer
---@field server_tick integer on a client, the latest that it has heard of
---@field corrections? integer on a client, how often the server has differed from its prediction

---How a connection is doing: a client's own or, on a server, that of a client.
---@param client? Entity
---@return undangle.Statistics? statistics nil without that connection
function undangle.network.getStatistics(client)
  return native.statistics(client)
end

---Ends a connection after this tick: a client's own or, on a server, that of a client, which is told the reason.
---@param client? Entity
---@param reason? string
function undangle.network.disconnect(client, reason)
  native.disconnect(client, reason)
end
