//! The handle of an entity, and collections of those.

mod map;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::{NonZeroU32, NonZeroU64};

pub use map::{EntityMap, EntitySet, borrowed_entries, borrowed_members};

/// A weak reference to one entity: 8 bytes, and so is an `Option<Entity>`.
///
/// It is a slot and a serial. A slot never gives the same serial twice, so a handle that has
/// outlived its entity reaches nothing. The numbers differ from run to run, which is why there is
/// no `Ord`; [`EntityMap`] and [`EntitySet`] keep a repeatable order.
///
/// ```
/// # use undangle::prelude::*;
/// struct Target(Entity);
///
/// let mut world = World::new();
/// let ship = world.spawn(());
/// let missile = world.spawn((Target(ship),));
/// world.despawn(ship)?;
///
/// let newcomer = world.spawn(());
/// let target = world.get::<Target>(missile)?.0;
/// assert!(target != newcomer && !world.is_alive(target));
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
// One number, so that it is moved and compared in one piece.
#[repr(transparent)]
pub struct Entity(NonZeroU64);

impl Entity {
    /// Returns the entity's slot, for side tables. No two living entities of a world share one, but
    /// a later entity may take it over, so keep the whole handle beside the data.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let orc = world.spawn(());
    /// let mut sprites = vec![None; 64];
    /// sprites[orc.index()] = Some((orc, "orc.png"));
    /// assert!(sprites[orc.index()].is_some_and(|(owner, _)| owner == orc));
    /// ```
    #[inline]
    pub fn index(self) -> usize {
        self.slot() as usize
    }

    #[inline]
    pub(crate) fn new(slot: u32, serial: NonZeroU32) -> Self {
        let bits = NonZeroU64::new(u64::from(serial.get()) << 32 | u64::from(slot));
        Self(bits.expect("a serial is never zero"))
    }

    /// The handle with these numbers, which the caller checks against its world.
    #[doc(hidden)]
    #[inline]
    pub fn from_parts(slot: u32, serial: u32) -> Option<Self> {
        Some(Self::new(slot, NonZeroU32::new(serial)?))
    }

    #[inline]
    pub(crate) fn slot(self) -> u32 {
        self.to_bits().get() as u32
    }

    /// The number that tells it from the other entities of its slot. It is never zero.
    #[doc(hidden)]
    #[inline]
    pub fn serial(self) -> u32 {
        (self.to_bits().get() >> 32) as u32
    }

    /// Returns a number that tells this handle from every other of its world, within this process.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let barrel = world.spawn(());
    /// let user_data: u64 = barrel.to_bits().get(); // For a physics engine to keep.
    /// assert_eq!(Entity::from_bits(user_data), Some(barrel));
    /// ```
    #[inline]
    pub fn to_bits(self) -> NonZeroU64 {
        self.0
    }

    /// Returns the handle whose [`to_bits`](Self::to_bits) another language has kept, unless none
    /// can have these. [`to_bits`](Self::to_bits) has an example.
    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        Self::from_parts(bits as u32, (bits >> 32) as u32)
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
pub fn are_apart(entities: &[Entity]) -> bool {
    const SPARSE: usize = 64;
    let span = entities.iter().map(|entity| entity.index() + 1).max().unwrap_or(0);
    if entities.len() < span / SPARSE {
        let mut taken = rustc_hash::FxHashSet::default();
        return entities.iter().all(|entity| taken.insert(entity.slot()));
    }
    let mut is_taken = vec![false; span];
    entities.iter().all(|entity| !std::mem::replace(&mut is_taken[entity.index()], true))
}
