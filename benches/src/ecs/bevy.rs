use bevy_ecs::prelude::*;

use super::{Ecs, SparseEcs, TableEcs};
use crate::components::*;

type Movers = (&'static mut Position, &'static Velocity);

/// Queries are cached. Loops take whole columns, and bypass change detection, which the others do
/// not do either.
pub struct Bevy {
    pub world: World,
    all: QueryState<Movers>,
    filtered: QueryState<Movers, (With<Mark0>, Without<Mark1>)>,
}

impl Ecs for Bevy {
    const NAME: &str = "bevy_ecs";
    type Id = Entity;

    fn new() -> Self {
        let mut world = World::new();
        Self { all: world.query(), filtered: world.query_filtered(), world }
    }

    #[inline]
    fn spawn(&mut self, number: usize) -> Entity {
        self.world.spawn(body(number)).id()
    }

    fn spawn_batch(&mut self, count: usize) {
        self.world.spawn_batch((0..count).map(body));
    }

    #[inline]
    fn despawn(&mut self, id: Entity) {
        assert!(self.world.despawn(id));
    }

    #[inline]
    fn is_alive(&self, id: Entity) -> bool {
        self.world.entities().contains(id)
    }

    #[inline]
    fn get(&mut self, id: Entity) -> f32 {
        self.world.get::<Position>(id).unwrap().0[0]
    }

    fn mark(&mut self, id: Entity, bits: usize) {
        for_each_mark!(bits, |mark| self.world.entity_mut(id).insert(mark));
    }

    fn iterate(&mut self) {
        for (mut ps, vs) in self.all.contiguous_iter_mut(&mut self.world).unwrap() {
            ps.bypass_change_detection().iter_mut().zip(vs).for_each(|(p, v)| advance(p, v));
        }
    }

    fn iterate_filtered(&mut self) {
        for (mut ps, vs) in self.filtered.contiguous_iter_mut(&mut self.world).unwrap() {
            ps.bypass_change_detection().iter_mut().zip(vs).for_each(|(p, v)| advance(p, v));
        }
    }

    fn checksum(&mut self) -> f64 {
        // As an app does each frame; otherwise the list of removals would grow without end.
        self.world.clear_trackers();
        let positions: f64 =
            self.world.query::<&Position>().iter(&self.world).map(Position::sum).sum();
        positions + self.world.query::<&Burning>().iter(&self.world).count() as f64
    }
}

impl SparseEcs for Bevy {
    #[inline]
    fn add_sparse(&mut self, id: Entity) {
        self.world.entity_mut(id).insert(Stunned(1.0));
    }

    #[inline]
    fn remove_sparse(&mut self, id: Entity) -> f32 {
        self.world.entity_mut(id).take::<Stunned>().unwrap().0
    }
}

impl TableEcs for Bevy {
    #[inline]
    fn add(&mut self, id: Entity) {
        self.world.entity_mut(id).insert(Burning(1.0));
    }

    #[inline]
    fn remove(&mut self, id: Entity) {
        self.world.entity_mut(id).remove::<Burning>();
    }
}
