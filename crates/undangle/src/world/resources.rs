//! The world's resources.

use undangle_storage::{Component, Descriptor, Owned, Result};

use super::World;

/// # Resources
impl World {
    /// Gives the world its one value of type `R`, and returns the one it had.
    ///
    /// ```
    /// struct Score(u32);
    ///
    /// let mut world = undangle::World::new();
    /// world.insert_resource(Score(0));
    /// world.resource_mut::<Score>()?.0 += 10;
    /// assert_eq!(world.resource::<Score>()?.0, 10);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn insert_resource<R: Component>(&mut self, resource: R) -> Option<R> {
        self.meta
            .resources
            .replace(Descriptor::of::<R>(), Some(Owned::new(Box::new(resource))))?
            .downcast()
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<R: Component>(&mut self) -> Option<R> {
        self.meta.resources.replace(Descriptor::of::<R>(), None)?.downcast()
    }

    /// Borrows a resource.
    #[inline]
    pub fn resource<R: Component>(&self) -> Result<&R> {
        self.meta.resources.get()
    }

    /// Borrows a resource mutably.
    #[inline]
    pub fn resource_mut<R: Component>(&mut self) -> Result<&mut R> {
        self.meta.resources.get_mut()
    }
}
