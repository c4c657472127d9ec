-- The data that only scripts use. Cell, Unit, Health and the rest are Rust's.

-- The name of the template that a unit was made from.
world:component("Kind", { name = "" })

-- An effect that hurts as each of its victim's turns begins.
world:component("Poison", { damage = 0, turns = 0 })

-- The effect of a foe that has not noticed the heroes yet.
world:component("Sleep")

world:component("Door")
world:component("Lever")

-- A summon is bound to its caster, and a banner's blessing to the banner. Neither outlives it.
world:relation("BoundTo", { on_target_death = "despawn" })
