//! Handles, and the tables that decide whether one still names something.

mod history;
mod ids;
mod map;
mod names;
mod reference;
mod reserve;
mod slot_table;
mod slots;
mod spawned;
mod uid;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::{NonZeroU32, NonZeroU64};

pub(crate) use history::{DEATHS_KEPT, Death, History, Removal};
pub(crate) use ids::{CHOSEN, Id, Ids};
pub use map::{EntityMap, EntitySet};
pub(crate) use names::Names;
pub use reference::{AnyRef, Ref};
pub(crate) use reserve::{Abandoned, Reserver};
pub(crate) use slots::{Absence, Slots};
pub use spawned::Spawned;
pub use uid::Uid;
pub(crate) use uid::{Lineage, MAX_BIRTH};

/// A weak reference to one entity: 8 bytes, and so is an `Option<Entity>`.
///
/// It is a slot and a serial. A slot never gives the same serial twice, so a handle that has
/// outlived its entity reaches nothing. The numbers differ from run to run, which is why there is
/// no `Ord`; [`EntityMap`] and [`EntitySet`] keep a repeatable order.
#[derive(Clone, Copy, PartialEq, Eq)]
// One number, so that it is moved and compared in one piece.
pub struct Entity(NonZeroU64);

/// Whether an entity can be reached; see [`World::state`](crate::World::state).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntityState {
    /// It is here.
    Alive,
    /// It is known but not here now: its level is unloaded, it is a replica that has not come or a
    /// chosen id that has only been [referred to](crate::World::refer), or its
    /// [`Commands`](crate::Commands) still wait.
    Unloaded,
    /// It has been despawned, or belongs to another world.
    Dead,
}

impl Entity {
    /// The entity's slot, for side tables. No two living entities of a world share one, but a
    /// later entity may take it over, so keep the whole handle beside the data.
    #[inline]
    pub fn index(self) -> usize {
        self.slot() as usize
    }

    #[inline]
    fn new(slot: u32, serial: NonZeroU32) -> Self {
        let bits = NonZeroU64::new(u64::from(serial.get()) << 32 | u64::from(slot));
        Self(bits.expect("a serial is never zero"))
    }

    /// The handle with these numbers, which the caller checks against its world.
    pub(crate) fn from_parts(slot: u32, serial: u32) -> Option<Self> {
        Some(Self::new(slot, NonZeroU32::new(serial)?))
    }

    #[inline]
    fn slot(self) -> u32 {
        self.to_bits().get() as u32
    }

    /// Never zero.
    #[inline]
    pub(crate) fn serial(self) -> u32 {
        (self.to_bits().get() >> 32) as u32
    }

    /// A number that tells this handle from every other of its world, within this process.
    #[inline]
    pub fn to_bits(self) -> NonZeroU64 {
        self.0
    }
}

impl Hash for Entity {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_bits().hash(state);
    }
}

/// Slot and serial, as in `3v1`.
impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.slot(), self.serial())
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entity({self})")
    }
}

/// Whether no two of `entities` share a slot.
pub(crate) fn are_apart(entities: &[Entity]) -> bool {
    const SPARSE: usize = 64;
    let span = entities.iter().map(|entity| entity.index() + 1).max().unwrap_or(0);
    if entities.len() < span / SPARSE {
        let mut taken = rustc_hash::FxHashSet::default();
        return entities.iter().all(|entity| taken.insert(entity.slot()));
    }
    let mut is_taken = vec![false; span];
    entities.iter().all(|entity| !std::mem::replace(&mut is_taken[entity.index()], true))
}

/// The element of a side table at `index`, which first grows to reach it.
#[inline]
pub(crate) fn grow_to<T>(table: &mut Vec<T>, index: usize, filler: impl FnMut() -> T) -> &mut T {
    #[cold]
    fn grow<T>(table: &mut Vec<T>, len: usize, filler: impl FnMut() -> T) {
        // Slots fill in order, so some slack saves most of these calls.
        table.resize_with(len.next_multiple_of(64).min(table.capacity()).max(len), filler);
    }

    if index >= table.len() {
        grow(table, index + 1, filler);
    }
    &mut table[index]
}
