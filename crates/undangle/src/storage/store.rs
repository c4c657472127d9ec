//! Everything about one component: where its values are, its epochs and its changes.

use std::any::TypeId;
use std::ptr::NonNull;

use super::changes::Changes;
use super::column::{Base, Column};
use super::epochs::Epochs;
use super::sparse::SparseSet;
use super::{ArchetypeId, Caster, Cloner, Key, Location, TypeInfo};
use crate::Entity;
use crate::entity::{AnyRef, grow_to};
use crate::hint::rarely;

/// Names a component within one world: a Rust type, or one defined at run time.
/// Ids are ordered as their components were defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub(super) u32);

impl ComponentId {
    /// No world has it.
    pub(crate) const NONE: Self = Self(u32::MAX);

    /// A small number for side tables: the first component is 0, the next 1, and so on.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Invariant: `bases[archetype]` is the base of this component's column there, if it has one.
/// A sparse component is in no archetype.
pub struct Store {
    pub(crate) id: ComponentId,
    pub(crate) info: &'static TypeInfo,
    /// That of one value, copied from `info` to save a load.
    pub(super) size: usize,
    pub(crate) changes: Changes,
    bases: Vec<Option<Base>>,
    archetypes: Vec<ArchetypeId>,
    pub(super) sparse: Option<Box<SparseSet>>,
    pub(super) epochs: Epochs,
    /// Set once its type is known to have `Reflect`.
    pub(super) caster: Option<Caster>,
    /// Set once its type is known to have `Clone`.
    pub(crate) cloner: Option<Cloner>,
    /// Whether its type is [`Key`].
    pub(crate) holds_keys: bool,
}

impl Store {
    pub(super) fn new(id: ComponentId, info: &'static TypeInfo, epoch_limit: u32) -> Self {
        Self {
            id,
            info,
            size: info.layout.size(),
            changes: Changes::default(),
            bases: Vec::new(),
            archetypes: Vec::new(),
            sparse: None,
            epochs: Epochs::new(epoch_limit),
            caster: None,
            cloner: (info.id == TypeId::of::<Key>()).then(Cloner::of::<Key>),
            holds_keys: info.id == TypeId::of::<Key>(),
        }
    }

    pub(super) fn new_column(&self) -> Column {
        Column::new(self.id, self.info)
    }

    /// Forgets every archetype, and hands over the sparse values, if any.
    pub(super) fn reset(&mut self) -> Option<SparseSet> {
        self.bases.clear();
        self.archetypes.clear();
        let empty = SparseSet::new(self.new_column());
        self.sparse.as_deref_mut().map(|set| std::mem::replace(set, empty))
    }

    /// Records where the column in `archetype` is, when it is made and whenever it moves.
    pub(super) fn publish(&mut self, archetype: ArchetypeId, base: Base) {
        if grow_to(&mut self.bases, archetype.index(), || None).replace(base).is_none() {
            self.archetypes.push(archetype);
        }
    }

    /// The archetypes that have this component, oldest first.
    #[inline]
    pub(crate) fn archetypes(&self) -> &[ArchetypeId] {
        &self.archetypes
    }

    #[inline]
    pub(crate) fn is_sparse(&self) -> bool {
        self.sparse.is_some()
    }

    /// The entities that have this component, if it is sparse.
    #[inline]
    pub(crate) fn sparse_entities(&self) -> Option<&[Entity]> {
        self.sparse.as_deref().map(SparseSet::entities)
    }

    #[inline]
    pub(crate) fn base_in(&self, archetype: ArchetypeId) -> Option<Base> {
        *self.bases.get(archetype.index())?
    }

    /// Whether some entity of `archetype` could have this component.
    #[inline]
    pub(crate) fn may_be_in(&self, archetype: ArchetypeId) -> bool {
        self.base_in(archetype).is_some() || self.is_sparse()
    }

    /// The column and the row of an entity's value.
    #[inline(always)]
    pub(crate) fn cell(&self, living: Entity, location: Location) -> Option<(Base, usize)> {
        match self.base_in(location.archetype) {
            Some(base) => Some((base, location.row as usize)),
            None => {
                rarely();
                self.sparse.as_ref()?.cell(living)
            }
        }
    }

    #[inline]
    pub(crate) fn contains(&self, living: Entity, location: Location) -> bool {
        self.cell(living, location).is_some()
    }

    /// The address of an entity's value.
    ///
    /// # Safety
    /// `location` is where `living` is now, and the component is a `T`.
    #[inline(always)]
    pub(crate) unsafe fn typed<T>(&self, living: Entity, location: Location) -> Option<NonNull<T>> {
        let (base, row) = self.cell(living, location)?;
        // SAFETY: the row is in use, so it lies within the column of `T`s.
        Some(unsafe { base.0.cast::<T>().add(row) })
    }

    /// The address of an entity's value.
    ///
    /// # Safety
    /// `location` is where `living` is now.
    #[inline(always)]
    pub(super) unsafe fn untyped(&self, living: Entity, location: Location) -> Option<NonNull<u8>> {
        let (base, row) = self.cell(living, location)?;
        // SAFETY: the row is in use, so it lies within the column.
        Some(unsafe { base.0.add(row * self.size) })
    }

    #[inline]
    pub(crate) fn epoch(&self, entity: Entity) -> u32 {
        self.epochs.current(entity)
    }

    /// A reference to the instance that a living entity has.
    #[inline]
    pub(crate) fn reference(&self, living: Entity) -> AnyRef {
        let (epoch, info) = (self.epoch(living), self.info);
        AnyRef { entity: living, epoch, info, likely_component: self.id }
    }

    pub(crate) fn has_epochs(&self) -> bool {
        !self.epochs.are_unused()
    }

    pub(crate) fn has_given_epoch(&self, entity: Entity, epoch: u32) -> bool {
        self.epochs.has_given(entity, epoch)
    }

    /// Whether a reference with this epoch could be told from those to later instances.
    #[inline]
    pub(crate) fn can_refer_to(&self, epoch: u32) -> bool {
        !self.epochs.is_limit(epoch)
    }

    /// Whether a new reference to this entity's instance could be told from later ones.
    #[inline]
    pub(crate) fn can_be_referenced(&self, entity: Entity) -> bool {
        !self.epochs.is_used_up(entity)
    }
}
