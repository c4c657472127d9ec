-- Rust's maps, sets, boxes and tuples.
local foe, friend = world:spawn {}, world:spawn {}
local ledger = world:spawn {
  Ledger = { stock = { sword = { name = "Bit" } }, threat = { [foe] = 3 }, seen = { foe }, range = { 1, 2.5 } },
}.Ledger

same(ledger.stock.sword.name, "Bit")
same(ledger.stock.shield, nil)
local sword = ledger.stock.sword
sword.name = "Bite"
table.insert(sword.tags, "sharp")
same(ledger.stock.sword.name .. ledger.stock.sword.tags[1], "Bitesharp")
ledger.stock.shield, ledger.stock.sword = { name = "Wall" }, nil
same(#ledger.stock, 1)
raises(function() return sword.name end, "handle is not valid")
raises(function() ledger.stock.axe = { name = 5 } end, "Ledger.stock.axe.name")
raises(function() return ledger.threat.foe end, "Ledger.threat", "expected an entity")

ledger.threat[friend] = ledger.threat[foe] + 1
local total = 0
for who, level in pairs(ledger.threat) do total = total + (who == foe and level or 10 * level) end
same(total, 43)

ledger.seen[friend], ledger.seen[foe] = true, nil
assert(ledger.seen[friend] and not ledger.seen[foe] and #ledger.seen == 1)
ledger.seen = { [foe] = true, [friend] = false }
assert(ledger.seen[foe] and not ledger.seen[friend])

ledger.home = foe.uid
same(world:find(ledger.home), foe)
ledger.range[1] = -4
same(ledger.range[1] + ledger.range[2], -1.5)
raises(function() ledger.range[3] = 1 end, "fixed")
