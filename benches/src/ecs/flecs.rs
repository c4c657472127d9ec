use flecs_ecs::prelude::*;

use super::{Ecs, TableEcs};
use crate::components::*;

type Movers = (&'static mut Position, &'static Velocity);

/// Queries are cached, and drop before their world.
pub struct Flecs {
    all: Query<Movers>,
    filtered: Query<Movers>,
    pub world: World,
}

impl Ecs for Flecs {
    const NAME: &str = "flecs";
    type Id = Entity;

    fn new() -> Self {
        let world = World::new();
        let all = world.query::<Movers>().set_cached().build();
        let filtered =
            world.query::<Movers>().with(Mark0::id()).without(Mark1::id()).set_cached().build();
        Self { all, filtered, world }
    }

    #[inline]
    fn spawn(&mut self, number: usize) -> Entity {
        let (position, velocity, rotation, health) = body(number);
        self.world.entity().set(position).set(velocity).set(rotation).set(health).id()
    }

    /// Its bulk form takes one array for each component.
    fn spawn_batch(&mut self, count: usize) {
        let (positions, velocities, rotations, healths): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            (0..count).map(body).collect();
        let mut bulk = self.world.entity_bulk(count as u32);
        bulk.set(&positions).set(&velocities).set(&rotations).set(&healths).build();
    }

    #[inline]
    fn despawn(&mut self, id: Entity) {
        self.world.entity_from_id(id).destruct();
    }

    #[inline]
    fn is_alive(&self, id: Entity) -> bool {
        self.world.is_alive(id)
    }

    #[inline]
    fn get(&mut self, id: Entity) -> f32 {
        self.world.entity_from_id(id).get::<&Position>(|position| position.0[0])
    }

    fn mark(&mut self, id: Entity, bits: usize) {
        for_each_mark!(bits, |mark| self.world.entity_from_id(id).set(mark));
    }

    fn iterate(&mut self) {
        self.all.each(|(p, v)| advance(p, v));
    }

    fn iterate_filtered(&mut self) {
        self.filtered.each(|(p, v)| advance(p, v));
    }

    fn checksum(&mut self) -> f64 {
        let mut sum = 0.0;
        self.world.each::<&Position>(|position| sum += position.sum());
        self.world.each::<&Burning>(|_| sum += 1.0);
        sum
    }
}

impl TableEcs for Flecs {
    #[inline]
    fn add(&mut self, id: Entity) {
        self.world.entity_from_id(id).set(Burning(1.0));
    }

    #[inline]
    fn remove(&mut self, id: Entity) {
        self.world.entity_from_id(id).remove(Burning::id());
    }
}
