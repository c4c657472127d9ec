//! Data about entities that is kept outside their components, and cleaned up when they die.
//!
//! Each slot has a mask with a bit for each table that its entity may be in. A despawn calls only those
//! tables, and one whose mask is empty goes straight to storage.

use std::any::Any;

use undangle_storage::{Entity, grow_to};

use crate::history::DeathCause;

/// A table of data about some entities; see [`World::add_state`](crate::World::add_state), which
/// has an example.
pub trait SideTable: Any + Send + Sync {
    /// Forgets an entity that dies. It comes after the entity's listeners and hooks.
    fn on_despawn(&mut self, entity: Entity, despawn: &mut Despawning);

    /// Hears that an entity is [recreated](crate::World::recreate), which keeps its handle and its ties.
    fn on_recreate(&mut self, _entity: Entity) {}

    /// Forgets every entity, since a restore or a rollback is replacing them all.
    fn clear(&mut self);
}

/// What follows from one entity's death.
#[derive(Default)]
pub struct Despawning {
    pub(crate) dependants: Vec<(Entity, DeathCause)>,
    /// The entities that lose a tie, which the change log lists.
    pub(crate) touched: Vec<Entity>,
}

/// One bit of a slot's mask. A death visits the tables in the order of their bits.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct TableBit(u8);

impl TableBit {
    pub(crate) const LEVELS: Self = Self(0);
    pub(crate) const HOLDS: Self = Self(1);
    pub(crate) const LINKS: Self = Self(2);
    pub(crate) const CALLBACKS: Self = Self(3);
    /// Marks an entity that has, or has had, a parent or a child. A despawn follows those itself.
    pub(crate) const HIERARCHY: Self = Self(14);
    /// Marks an entity that has been despawned, and waits for its turn to die.
    pub(crate) const DYING: Self = Self(15);

    /// The bit of a table that was added at run time. From the tenth on they share one.
    pub(crate) fn of_added(position: usize) -> Self {
        let (first, last) =
            (usize::from(Self::CALLBACKS.0) + 1, usize::from(Self::HIERARCHY.0) - 1);
        Self((first + position).min(last) as u8)
    }
}

/// The marks of one entity.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Mask(u16);

impl Mask {
    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub(crate) fn has(self, mark: TableBit) -> bool {
        self.0 & 1 << mark.0 != 0
    }

    /// Whether any of its marks stands for a side table.
    #[inline]
    pub(crate) fn is_in_tables(self) -> bool {
        const TABLE_BITS: u16 = (1 << TableBit::HIERARCHY.0) - 1;
        self.0 & TABLE_BITS != 0
    }
}

/// The mask of each slot. Callers check that an entity exists, or is awaited.
#[derive(Default)]
pub(crate) struct Marks(Vec<Mask>);

impl Marks {
    #[inline]
    pub(crate) fn of(&self, entity: Entity) -> Mask {
        self.0.get(entity.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn set(&mut self, entity: Entity, mark: TableBit) {
        grow_to(&mut self.0, entity.index(), Mask::default).0 |= 1 << mark.0;
    }

    #[inline]
    pub(crate) fn clear(&mut self, entity: Entity) {
        self.0.get_mut(entity.index()).map(std::mem::take);
    }

    /// Whether no entity has ever been marked.
    pub(crate) fn are_unused(&self) -> bool {
        self.0.is_empty()
    }

    /// Panics if any entity but these is marked, or one is dying though none may be.
    #[cfg(feature = "_testing")]
    pub(crate) fn check(&self, existing: &[Entity], may_be_dying: bool) {
        let marked = existing.iter().filter(|&&it| !self.of(it).is_empty()).count();
        assert_eq!(
            self.0.iter().filter(|it| !it.is_empty()).count(),
            marked,
            "a dead entity is marked"
        );
        assert!(may_be_dying || !self.0.iter().any(|mask| mask.has(TableBit::DYING)));
    }
}
