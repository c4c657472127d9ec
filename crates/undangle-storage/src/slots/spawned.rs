//! The handles of a batch, which for the most part need no memory.

use std::iter::FusedIterator;
use std::num::NonZeroU32;
use std::ops::Range;
use std::vec;

use crate::entity::Entity;

/// The entities that `World::spawn_batch` has made, in order. They are
/// alive whether or not this is looped over, and it does not borrow the world.
#[derive(Clone, Debug)]
pub struct Spawned {
    listed: vec::IntoIter<Entity>,
    /// Slots that are in use for the first time, and so all have one serial.
    new_slots: Range<u32>,
    serial: NonZeroU32,
}

impl Spawned {
    pub(crate) fn new(listed: Vec<Entity>, new_slots: Range<u32>, serial: NonZeroU32) -> Self {
        Self { listed: listed.into_iter(), new_slots, serial }
    }

    /// A batch of these entities.
    #[doc(hidden)]
    pub fn listing(entities: Vec<Entity>) -> Self {
        Self::new(entities, 0..0, NonZeroU32::MIN)
    }

    /// The first entities, whose slots have been used before.
    #[doc(hidden)]
    pub fn in_old_slots(&self) -> &[Entity] {
        self.listed.as_slice()
    }

    /// The other entities, whose slots lie side by side.
    #[inline]
    #[doc(hidden)]
    pub fn in_new_slots(&self) -> impl ExactSizeIterator<Item = Entity> {
        let serial = self.serial;
        self.new_slots.clone().map(move |slot| Entity::new(slot, serial))
    }
}

impl Iterator for Spawned {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.listed.next().or_else(|| Some(Entity::new(self.new_slots.next()?, self.serial)))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.listed.len() + self.new_slots.len();
        (len, Some(len))
    }
}

impl ExactSizeIterator for Spawned {}

impl FusedIterator for Spawned {}
