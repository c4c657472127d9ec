//! The memory of the slots. Serials lie apart from the rest, so that asking whether a handle is
//! alive touches only four bytes of the twelve.

use super::Location;
use crate::entity::Entity;

/// One slot. The mark of a vacant one is the last serial that it has given.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Alive { serial: u32, location: Location },
    Vacant { mark: u32, kept_for: Keeping },
}

/// What a vacant slot is kept for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keeping {
    /// The slot is free, retired, or set aside for a chosen id.
    Nothing,
    /// The handle with its mark as the serial is still to be spawned.
    Reservation,
    /// The slot's entity is on the shelf.
    Shelf,
}

impl Slot {
    pub(crate) fn vacant(mark: u32) -> Self {
        Self::Vacant { mark, kept_for: Keeping::Nothing }
    }

    pub(crate) fn reserved(serial: u32) -> Self {
        Self::Vacant { mark: serial, kept_for: Keeping::Reservation }
    }

    #[inline]
    fn split(self) -> (u32, [u32; 2]) {
        match self {
            Self::Alive { serial, location } => (serial, location.to_words()),
            Self::Vacant { mark, kept_for } => (0, [mark, kept_for as u32]),
        }
    }
}

/// All slots, in two lists of one length.
#[derive(Default)]
pub(crate) struct SlotTable {
    /// Zero, which no handle can equal, for a slot that is not alive.
    serials: Vec<u32>,
    details: Vec<[u32; 2]>,
}

impl SlotTable {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.serials.len()
    }

    #[inline]
    pub(crate) fn is_alive(&self, entity: Entity) -> bool {
        self.serials.get(entity.index()) == Some(&entity.serial())
    }

    #[inline(always)]
    pub(crate) fn locator(&self) -> Locator<'_> {
        Locator { serials: &self.serials, details: &self.details }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<Slot> {
        let (serial, words) = (*self.serials.get(index)?, self.details[index]);
        Some(match serial {
            1.. => Slot::Alive { serial, location: Location::from_words(words) },
            0 => Slot::Vacant {
                mark: words[0],
                kept_for: match words[1] {
                    0 => Keeping::Nothing,
                    1 => Keeping::Reservation,
                    _ => Keeping::Shelf,
                },
            },
        })
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, index: usize, slot: Slot) {
        (self.serials[index], self.details[index]) = slot.split();
    }

    #[inline]
    pub(crate) fn relocate(&mut self, living: Entity, location: Location) {
        self.details[living.index()] = location.to_words();
    }

    pub(crate) fn extend(&mut self, slots: impl Iterator<Item = Slot> + Clone) {
        // In this order, no slot has a serial without details even if memory runs out.
        self.details.extend(slots.clone().map(|slot| slot.split().1));
        self.serials.extend(slots.map(|slot| slot.split().0));
    }
}

/// What finds entities. A loop can keep it in registers, where it would have to read the table again
/// after each write.
#[derive(Clone, Copy)]
pub(crate) struct Locator<'w> {
    serials: &'w [u32],
    details: &'w [[u32; 2]],
}

impl Locator<'_> {
    #[inline(always)]
    pub(crate) fn locate(self, entity: Entity) -> Option<Location> {
        let is_alive = self.serials.get(entity.index()) == Some(&entity.serial());
        // SAFETY: the slot has a serial, and so has details.
        is_alive
            .then(|| Location::from_words(unsafe { *self.details.get_unchecked(entity.index()) }))
    }
}
