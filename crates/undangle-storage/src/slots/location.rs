//! Where a living entity is.

use std::ops::Range;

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
    /// The numbers of `len` rows from this one on.
    #[inline]
    pub(crate) fn rows(self, len: usize) -> Range<usize> {
        self.row as usize..self.row as usize + len
    }

    /// The location so many rows further on.
    #[inline]
    pub(crate) fn plus(self, rows: usize) -> Self {
        Self { row: self.row + rows as u32, ..self }
    }

    #[inline]
    pub(crate) fn to_words(self) -> [u32; 2] {
        [self.archetype.0, self.row]
    }

    #[inline]
    pub(crate) fn from_words([archetype, row]: [u32; 2]) -> Self {
        Self { archetype: ArchetypeId(archetype), row }
    }
}
