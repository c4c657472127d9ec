//! Where a living entity is.

/// Names one archetype, until a restore or a rollback replaces them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArchetypeId(pub(crate) u32);

impl ArchetypeId {
    /// The archetype without components, from which every spawn sets out.
    pub(crate) const EMPTY: Self = Self(0);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a living entity is. It holds only until the storage next changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub(crate) archetype: ArchetypeId,
    pub(crate) row: u32,
}

impl Location {
    #[inline]
    pub(crate) fn to_words(self) -> [u32; 2] {
        [self.archetype.0, self.row]
    }

    #[inline]
    pub(crate) fn from_words([archetype, row]: [u32; 2]) -> Self {
        Self { archetype: ArchetypeId(archetype), row }
    }
}
