//! The world's resources.

use undangle_storage::{Component, ComponentId, Descriptor, Owned, Result};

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
            .replace(
                Descriptor::of::<R>(),
                Some(Owned::new(Box::new(resource))),
                self.storage.now(),
            )?
            .downcast()
    }

    /// Takes a resource out of the world.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Countdown(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Countdown(3));
    /// assert_eq!(world.remove_resource::<Countdown>().map(|left| left.0), Some(3));
    /// assert!(world.resource::<Countdown>().is_err());
    /// ```
    pub fn remove_resource<R: Component>(&mut self) -> Option<R> {
        self.meta.resources.replace(Descriptor::of::<R>(), None, self.storage.now())?.downcast()
    }

    /// Borrows a resource. [`insert_resource`](Self::insert_resource) has an example.
    #[inline]
    pub fn resource<R: Component>(&self) -> Result<&R> {
        self.meta.resources.get()
    }

    /// Borrows a resource mutably. [`insert_resource`](Self::insert_resource) has an example.
    #[inline]
    pub fn resource_mut<R: Component>(&mut self) -> Result<&mut R> {
        self.meta.resources.get_mut(self.storage.now())
    }

    /// Says whether there is an `R` that has lately been inserted or borrowed mutably. That is
    /// since the running system last ran or, outside a system, since the last tick began.
    ///
    /// ```
    /// struct Volume(u8);
    ///
    /// let mut world = undangle::World::new();
    /// world.insert_resource(Volume(5));
    /// world.step(0.1)?;
    /// assert!(!world.is_resource_changed::<Volume>());
    /// world.resource_mut::<Volume>()?.0 += 1;
    /// assert!(world.is_resource_changed::<Volume>());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn is_resource_changed<R: Component>(&self) -> bool {
        self.has_resource_changed(Descriptor::of::<R>())
    }

    /// As [`is_resource_changed`](Self::is_resource_changed), by id.
    pub fn is_resource_changed_dynamic(&self, resource: ComponentId) -> bool {
        self.storage.store(resource).is_some_and(|it| self.has_resource_changed(it.descriptor()))
    }

    fn has_resource_changed(&self, ty: &Descriptor) -> bool {
        let resources = &self.meta.resources;
        resources.changed_at(ty) > self.changes_since && resources.value(ty).is_ok()
    }
}
