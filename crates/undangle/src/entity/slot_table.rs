//! The memory of the slots. Serials lie apart from the rest, so that asking whether a handle is
//! alive touches only four bytes of the twelve.

use super::Entity;
use crate::storage::Location;

#[derive(Clone, Copy)]
pub(super) enum Slot {
    Alive {
        serial: u32,
        location: Location,
    },
    /// If `reserved`, the handle with the serial `mark` is still to be spawned.
    Vacant {
        mark: u32,
        reserved: bool,
    },
}

impl Slot {
    pub(super) fn vacant(mark: u32) -> Self {
        Self::Vacant { mark, reserved: false }
    }

    pub(super) fn reserved(serial: u32) -> Self {
        Self::Vacant { mark: serial, reserved: true }
    }

    #[inline]
    fn split(self) -> (u32, [u32; 2]) {
        match self {
            Self::Alive { serial, location } => (serial, location.to_words()),
            Self::Vacant { mark, reserved } => (0, [mark, reserved.into()]),
        }
    }
}

/// Invariant: the two are of one length.
#[derive(Default)]
pub(super) struct SlotTable {
    /// Zero, which no handle can equal, for a slot that is not alive.
    serials: Vec<u32>,
    details: Vec<[u32; 2]>,
}

impl SlotTable {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.serials.len()
    }

    #[inline]
    pub(super) fn is_alive(&self, entity: Entity) -> bool {
        self.serials.get(entity.index()) == Some(&entity.serial())
    }

    #[inline(always)]
    pub(super) fn locate(&self, entity: Entity) -> Option<Location> {
        self.is_alive(entity).then(|| Location::from_words(self.details[entity.index()]))
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> Option<Slot> {
        let (serial, words) = (*self.serials.get(index)?, self.details[index]);
        Some(match serial {
            1.. => Slot::Alive { serial, location: Location::from_words(words) },
            0 => Slot::Vacant { mark: words[0], reserved: words[1] != 0 },
        })
    }

    #[inline]
    pub(super) fn set(&mut self, index: usize, slot: Slot) {
        (self.serials[index], self.details[index]) = slot.split();
    }

    #[inline]
    pub(super) fn relocate(&mut self, living: Entity, location: Location) {
        self.details[living.index()] = location.to_words();
    }

    pub(super) fn extend(&mut self, slots: impl Iterator<Item = Slot> + Clone) {
        self.serials.extend(slots.clone().map(|slot| slot.split().0));
        self.details.extend(slots.map(|slot| slot.split().1));
    }
}
