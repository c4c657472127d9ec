-- The game of soak.rs. Squads are born in each tick, and die a few ticks later: by a timer, with a
-- parent, by a link and for want of a holder. Callbacks are counted, so the host can tell they ran.

---@type table<string, integer>
local counts = { born = 0, timers = 0, events = 0, tasks = 0, hooks = 0 }
storage.counts = counts

---@param what string
---@return function
local function counting(what)
  return function() counts[what] = counts[what] + 1 end
end

world:component("Squad", { leader = world.none, orders = {} })
world:component("Health", { hp = 2 })
world:relation("Follows", { on_target_death = "despawn" })
world:relation("Knows")
world:handler("hit", counting "events")
world:on_remove("Squad", counting "hooks")

local count_timer, count_task = counting "timers", counting "tasks"
local banner

local function disband(leader)
  leader:emit("hit", 1)
  leader:despawn()
end

---It is woken by the death of what it waits on.
local function await_orders(_, leader)
  world:wait_for(leader, "orders")
  count_task()
end

local SQUAD_SIZE <const> = 10
local SOLDIER <const> = { Position = {} }

local function muster()
  local leader = world:spawn { name = "leader", Health = {}, Position = { x = 1 } }
  leader:after(0.05, disband)
  leader:every(0.03, count_timer)
  leader:link("Knows", banner)

  local standard = world:spawn { Squad = { leader = leader } }
  leader:hold(standard)
  standard:task(await_orders, leader)

  local follower = world:spawn { Health = {} }
  follower:link("Follows", leader)
  follower:watch(leader, "hit", "hit")
  follower:after(1e6, count_timer)

  for _ = 4, SQUAD_SIZE do world:spawn(SOLDIER).parent = leader end
  counts.born = counts.born + SQUAD_SIZE
end

world:on("new_game", function() banner = world:spawn {} end)

world:system("muster", function()
  for _ = 1, storage.squads_a_tick do muster() end
end)

world:system("wound", function()
  for _, health in world:each("Health") do health.hp = health.hp - 1 end
end)
