use sparsey::world::WorldBuilder;
use sparsey::{Entity, World};

use super::{Ecs, SparseEcs};
use crate::components::*;

pub struct Sparsey(pub World);

fn builder() -> WorldBuilder {
    let mut builder = World::builder();
    builder
        .register::<Position>()
        .register::<Velocity>()
        .register::<Rotation>()
        .register::<Health>();
    builder
}

impl Ecs for Sparsey {
    const NAME: &str = "sparsey";
    type Id = Entity;

    /// A despawn visits every registered type, so the others are registered only when used.
    fn new() -> Self {
        Self(builder().build())
    }

    /// Groups make its loops fast and its changes slower, so only these rows have them.
    fn for_iteration() -> Self {
        let mut builder = builder();
        builder.add_group::<(Position, Velocity)>().add_group::<(Position, Velocity, Mark0)>();
        builder.add_group::<(Position, Velocity, Mark0, Mark1)>();
        builder.register::<Mark2>().register::<Mark3>().register::<Mark4>();
        Self(builder.build())
    }

    #[inline]
    fn spawn(&mut self, number: usize) -> Entity {
        self.0.create(body(number))
    }

    fn spawn_batch(&mut self, count: usize) {
        self.0.extend((0..count).map(body));
    }

    #[inline]
    fn despawn(&mut self, id: Entity) {
        assert!(self.0.destroy(id));
    }

    #[inline]
    fn is_alive(&self, id: Entity) -> bool {
        self.0.contains_entity(id)
    }

    #[inline]
    fn get(&mut self, id: Entity) -> f32 {
        self.0.borrow::<Position>().get(id).unwrap().0[0]
    }

    fn mark(&mut self, id: Entity, bits: usize) {
        for_each_mark!(bits, |mark| self.0.insert(id, (mark,)));
    }

    fn iterate(&mut self) {
        self.0.for_each::<(&mut Position, &Velocity)>(|(p, v)| advance(p, v));
    }

    fn iterate_filtered(&mut self) {
        let query = self.0.query_all::<(&mut Position, &Velocity)>();
        query.include::<&Mark0>().exclude::<&Mark1>().for_each(|(p, v)| advance(p, v));
    }

    fn checksum(&mut self) -> f64 {
        self.0.borrow::<Position>().as_slice().iter().map(Position::sum).sum()
    }
}

impl SparseEcs for Sparsey {
    fn prepare_sparse(&mut self) {
        self.0.register::<Stunned>();
    }

    #[inline]
    fn add_sparse(&mut self, id: Entity) {
        assert!(self.0.insert(id, (Stunned(1.0),)));
    }

    #[inline]
    fn remove_sparse(&mut self, id: Entity) -> f32 {
        self.0.remove::<(Stunned,)>(id).0.unwrap().0
    }
}
