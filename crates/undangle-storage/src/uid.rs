//! The lasting name of an entity.

use std::fmt;

use uuid::Uuid;

/// What names are hashed under. It is part of the save format.
const NAMESPACE: Uuid = Uuid::from_u128(0x756e_6461_6e67_4c65_8000_6e61_6d65_7321);

/// A generated id is the 48 bits of a [`Lineage`], this marker (UUID version 8, `da9`, and the
/// variant), and a birth number.
const MARKER: u128 = 0x8da9_8000 << 48;
const MARKER_MASK: u128 = 0xffff_c000 << 48;
/// An entity's name in files, other processes and logs: 128 bits, printed as a UUID.
///
/// Every entity has one. It is *generated* by its world, or
/// *chosen* by whoever spawns it. Text converts to a `Uid`: a UUID in any letter case stands for
/// itself, and anything else is a [name](Self::named).
///
/// ```
/// # use undangle::Uid;
/// let player = Uid::from("player");
/// assert_eq!(Uid::from(player.to_string().to_uppercase().as_str()), player);
/// assert_ne!(Uid::from("Player"), player);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uid(u128);

/// The part of a generated [`Uid`] that all those of one timeline share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lineage(pub u64);

impl Lineage {
    /// The highest lineage.
    pub const MAX: u64 = (1 << 48) - 1;
    /// The highest birth number.
    pub const MAX_BIRTH: u64 = (1 << 62) - 1;

    /// The lineage of a seed, by a one-way hash: clients see ids, and must not learn the server's
    /// dice from them.
    pub fn of_seed(seed: u64) -> Self {
        Self(Uuid::new_v5(&NAMESPACE, &seed.to_le_bytes()).as_u128() as u64 & Self::MAX)
    }

    /// The id with this birth number.
    pub fn uid(self, birth: u64) -> Uid {
        Uid(u128::from(self.0) << 80 | MARKER | u128::from(birth))
    }
}

impl Uid {
    /// Returns the id that stands for `name`, the same on every machine: a version 5 UUID.
    ///
    /// ```
    /// # use undangle::{prelude::*, Uid};
    /// let door = Uid::named("cellar door");
    /// assert_eq!(Uid::parse(&door.to_string()), Some(door));
    /// assert_eq!(Uid::from_bits(door.to_bits()), door);
    ///
    /// # let mut world = World::new();
    /// let orc = world.spawn(());
    /// assert!(world.uid(orc)?.is_generated() && !door.is_generated());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn named(name: &str) -> Self {
        Self(Uuid::new_v5(&NAMESPACE, name.as_bytes()).as_u128())
    }

    /// Reads a UUID with hyphens, in any letter case, and returns `None` for any other text.
    /// [`named`](Self::named) has an example.
    pub fn parse(text: &str) -> Option<Self> {
        text.parse::<uuid::fmt::Hyphenated>().ok().map(|uuid| Self(uuid.into_uuid().as_u128()))
    }

    /// Returns the id with these bits, the first digit of its UUID highest.
    /// [`named`](Self::named) has an example.
    pub const fn from_bits(bits: u128) -> Self {
        Self(bits)
    }

    /// Returns the inverse of [`from_bits`](Self::from_bits).
    /// [`named`](Self::named) has an example.
    pub const fn to_bits(self) -> u128 {
        self.0
    }

    /// Says whether a world has made it up. Such an id can be found, but not chosen.
    /// [`named`](Self::named) has an example.
    pub const fn is_generated(self) -> bool {
        self.0 & MARKER_MASK == MARKER
    }
}

impl From<&str> for Uid {
    fn from(text: &str) -> Self {
        Self::parse(text).unwrap_or_else(|| Self::named(text))
    }
}

impl From<&String> for Uid {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for Uid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Uuid::from_u128(self.0).fmt(f)
    }
}

impl fmt::Debug for Uid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Uid({self})")
    }
}
