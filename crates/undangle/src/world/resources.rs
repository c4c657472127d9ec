//! State that belongs to no entity: one value per type.

use std::any::Any;

use crate::storage::{BoxedValue, TypeInfo, TypeMap};
use crate::{Component, Error, ErrorKind, Result, World};

#[derive(Default)]
pub(crate) struct Resources {
    positions: TypeMap,
    values: Vec<Slot>,
    types: Vec<&'static TypeInfo>,
}

struct Slot {
    value: Option<BoxedValue>,
    /// How often it has been replaced or borrowed mutably.
    changes: u64,
}

impl Slot {
    #[inline]
    fn change(&mut self) -> &mut Option<BoxedValue> {
        self.changes += 1;
        &mut self.value
    }
}

impl Resources {
    #[inline]
    pub(super) fn get(&self, info: &TypeInfo) -> Result<&dyn Any> {
        let value = self.positions.find(info.id, &self.values).and_then(|it| it.value.as_deref());
        Ok(value.ok_or_else(|| missing(info))?)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, info: &TypeInfo) -> Result<&mut dyn Any> {
        let slot = self.positions.find_mut(info.id, &mut self.values);
        Ok(slot.and_then(|slot| slot.change().as_deref_mut()).ok_or_else(|| missing(info))?)
    }

    pub(super) fn change_count(&self, info: &TypeInfo) -> Option<u64> {
        Some(self.positions.find(info.id, &self.values)?.changes)
    }

    pub(crate) fn replace(
        &mut self,
        info: &'static TypeInfo,
        value: Option<BoxedValue>,
    ) -> Option<BoxedValue> {
        if let Some(place) = self.positions.find_mut(info.id, &mut self.values) {
            return std::mem::replace(place.change(), value);
        }
        self.positions.insert_new(info.id, self.values.len() as u32);
        self.values.push(Slot { value, changes: 0 });
        self.types.push(info);
        None
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static TypeInfo, &dyn Any)> {
        let entries = self.types.iter().zip(&self.values);
        entries.filter_map(|(&info, slot)| Some((info, slot.value.as_deref()? as &dyn Any)))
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
        let old = self.resources.replace(TypeInfo::of::<R>(), Some(Box::new(resource)))?;
        Some(*old.downcast().expect(KEYED_BY_TYPE))
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<R: Component>(&mut self) -> Option<R> {
        let old = self.resources.replace(TypeInfo::of::<R>(), None)?;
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
