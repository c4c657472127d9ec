//! Each library behind one trait, written in its fastest ordinary way.

mod bevy;
mod flecs;
mod hecs;
mod ours;
mod sparsey;

pub use self::{bevy::Bevy, flecs::Flecs, hecs::Hecs, ours::Ours, sparsey::Sparsey};

pub trait Ecs: 'static {
    const NAME: &str;
    type Id: Copy;

    fn new() -> Self;

    /// Arranges storage for the iteration rows, where the library has such a choice.
    fn for_iteration() -> Self
    where
        Self: Sized,
    {
        Self::new()
    }

    fn spawn(&mut self, number: usize) -> Self::Id;
    fn spawn_batch(&mut self, count: usize);
    fn despawn(&mut self, id: Self::Id);
    fn is_alive(&self, id: Self::Id) -> bool;
    /// The first coordinate of `Position`.
    fn get(&mut self, id: Self::Id) -> f32;
    fn mark(&mut self, id: Self::Id, bits: usize);
    /// Moves every entity.
    fn iterate(&mut self);
    /// Moves those with `Mark0` and without `Mark1`.
    fn iterate_filtered(&mut self);
    /// The sum of all positions and all `Burning`.
    fn checksum(&mut self) -> f64;
}

/// A library that can keep `Stunned` outside its tables.
pub trait SparseEcs: Ecs {
    fn prepare_sparse(&mut self) {}
    fn add_sparse(&mut self, id: Self::Id);
    /// Returns the value removed.
    fn remove_sparse(&mut self, id: Self::Id) -> f32;
}

/// A library that moves an entity to another table when it gains or loses `Burning`.
pub trait TableEcs: Ecs {
    fn add(&mut self, id: Self::Id);
    fn remove(&mut self, id: Self::Id);
}
