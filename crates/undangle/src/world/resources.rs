//! State that belongs to no entity: one value per type.

use std::any::{Any, TypeId};

use crate::storage::{BoxedValue, TypeInfo, TypeMap};
use crate::{Component, Error, ErrorKind, Result, World};

#[derive(Default)]
pub(super) struct Resources {
    positions: TypeMap<usize>,
    values: Vec<Option<BoxedValue>>,
}

impl Resources {
    #[inline]
    pub(super) fn get(&self, info: &TypeInfo) -> Result<&dyn Any> {
        let value = self.positions.get(info.id).and_then(|at| self.values[at].as_deref());
        Ok(value.ok_or_else(|| missing(info))?)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, info: &TypeInfo) -> Result<&mut dyn Any> {
        let value = self.positions.get(info.id).and_then(|at| self.values[at].as_deref_mut());
        Ok(value.ok_or_else(|| missing(info))?)
    }

    fn entry(&mut self, ty: TypeId) -> &mut Option<BoxedValue> {
        let position = self.positions.get(ty).unwrap_or_else(|| {
            self.positions.insert_new(ty, self.values.len());
            self.values.push(None);
            self.values.len() - 1
        });
        &mut self.values[position]
    }
}

#[cold]
fn missing(info: &TypeInfo) -> Error {
    Error::new(ErrorKind::Missing, format_args!("the world has no resource {info}"))
}

const KEYED_BY_TYPE: &str = "a resource is kept under its own type";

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
        let old = self.resources.entry(TypeId::of::<R>()).replace(Box::new(resource))?;
        Some(*old.downcast().expect(KEYED_BY_TYPE))
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<R: Component>(&mut self) -> Option<R> {
        let old = self.resources.entry(TypeId::of::<R>()).take()?;
        Some(*old.downcast().expect(KEYED_BY_TYPE))
    }

    /// Borrows a resource.
    #[inline]
    pub fn resource<R: Component>(&self) -> Result<&R> {
        Ok(self.resources.get(TypeInfo::of::<R>())?.downcast_ref().expect(KEYED_BY_TYPE))
    }

    /// Borrows a resource mutably.
    #[inline]
    pub fn resource_mut<R: Component>(&mut self) -> Result<&mut R> {
        Ok(self.resources.get_mut(TypeInfo::of::<R>())?.downcast_mut().expect(KEYED_BY_TYPE))
    }
}
