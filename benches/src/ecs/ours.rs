use undangle::{Entity, World};

use super::{Ecs, SparseEcs, TableEcs};
use crate::components::*;

pub struct Ours(pub World);

impl Ecs for Ours {
    const NAME: &str = "undangle";
    type Id = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    #[inline]
    fn spawn(&mut self, number: usize) -> Entity {
        self.0.spawn(body(number))
    }

    fn spawn_batch(&mut self, count: usize) {
        self.0.spawn_batch((0..count).map(body));
    }

    #[inline]
    fn despawn(&mut self, id: Entity) {
        self.0.despawn(id).unwrap();
    }

    #[inline]
    fn is_alive(&self, id: Entity) -> bool {
        self.0.is_alive(id)
    }

    #[inline]
    fn get(&mut self, id: Entity) -> f32 {
        self.0.get::<Position>(id).unwrap().0[0]
    }

    fn mark(&mut self, id: Entity, bits: usize) {
        for_each_mark!(bits, |mark| self.0.insert_one(id, mark).unwrap());
    }

    fn iterate(&mut self) {
        for (p, v) in self.0.query::<(&mut Position, &Velocity)>() {
            advance(p, v);
        }
    }

    fn iterate_filtered(&mut self) {
        let query = self.0.query::<(&mut Position, &Velocity)>();
        for (p, v) in query.with::<Mark0>().without::<Mark1>() {
            advance(p, v);
        }
    }

    fn checksum(&mut self) -> f64 {
        let positions: f64 = self.0.query::<&Position>().into_iter().map(Position::sum).sum();
        positions + self.0.query::<&Burning>().count() as f64
    }
}

impl SparseEcs for Ours {
    fn prepare_sparse(&mut self) {
        self.0.make_sparse::<Stunned>().unwrap();
    }

    #[inline]
    fn add_sparse(&mut self, id: Entity) {
        self.0.insert_one(id, Stunned(1.0)).unwrap();
    }

    #[inline]
    fn remove_sparse(&mut self, id: Entity) -> f32 {
        self.0.remove_one::<Stunned>(id).unwrap().0
    }
}

impl TableEcs for Ours {
    #[inline]
    fn add(&mut self, id: Entity) {
        self.0.insert_one(id, Burning(1.0)).unwrap();
    }

    #[inline]
    fn remove(&mut self, id: Entity) {
        self.0.remove_one::<Burning>(id).unwrap();
    }
}
