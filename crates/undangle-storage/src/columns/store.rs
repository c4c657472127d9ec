//! Everything about one component: where its values are, its epochs and its changes.

use std::any::TypeId;
use std::ptr::NonNull;

use super::SparseSet;
use super::changes::{Changes, Stamper};
use super::column::{Base, Column};
use super::epochs::Epochs;
use crate::descriptor::{ComponentId, Descriptor, Key};
use crate::entity::Entity;
use crate::erased::Cloner;
use crate::reference::AnyRef;
use crate::slots::{ArchetypeId, Location};
use crate::util::{grow_to, rarely};

use crate::ChangeMark;

/// One component of one world. It lends no values, so it may be read while a loop writes them.
// Invariant: `bases[archetype]` is the base of this component's column there, if it has one.
// A sparse component is in no archetype.
pub struct Store {
    pub(crate) id: ComponentId,
    pub(crate) info: &'static Descriptor,
    /// That of one value, copied from `info` to save a load.
    pub(crate) size: usize,
    pub(crate) changes: Changes,
    bases: Vec<Option<Base>>,
    archetypes: Vec<ArchetypeId>,
    pub(crate) sparse: Option<Box<SparseSet>>,
    pub(crate) epochs: Epochs,
    /// Set once its type is known to have `Clone`.
    pub(crate) cloner: Option<Cloner>,
    /// Whether its type is [`Key`].
    pub(crate) holds_keys: bool,
}

impl Store {
    pub(crate) fn new(id: ComponentId, info: &'static Descriptor, epoch_limit: u32) -> Self {
        Self {
            id,
            info,
            size: info.layout.size(),
            changes: Changes::default(),
            bases: Vec::new(),
            archetypes: Vec::new(),
            sparse: None,
            epochs: Epochs::new(epoch_limit),
            cloner: Cloner::by_copying(info),
            holds_keys: info.id == TypeId::of::<Key>(),
        }
    }

    /// The component's id.
    #[inline]
    pub fn id(&self) -> ComponentId {
        self.id
    }

    /// The descriptor of its values.
    #[inline]
    pub fn descriptor(&self) -> &'static Descriptor {
        self.info
    }

    /// Whether its changes are tracked.
    #[inline]
    pub fn is_tracked(&self) -> bool {
        self.changes.is_tracked()
    }

    /// Where the stamps of a living entity's instance are. A sparse component is in no archetype, so it
    /// keeps them by slot, under the archetype that has no components.
    #[inline(always)]
    pub(crate) fn stamped_at(&self, living: Entity, location: Location) -> Location {
        match self.is_sparse() {
            true => Location { archetype: ArchetypeId::EMPTY, row: living.slot() },
            false => location,
        }
    }

    /// What stamps the instances of `len` neighbours, of which the first is `living`, if they are tracked.
    #[inline(always)]
    pub(crate) fn stamper(&self, living: Entity, at: Location, len: usize) -> Option<Stamper<'_>> {
        if !self.is_tracked() {
            return None;
        }
        self.changes.stamper(self.stamped_at(living, at), len)
    }

    /// A view of the store's columns, for many lookups.
    #[inline(always)]
    pub(crate) fn columns(&self) -> Columns<'_> {
        Columns { store: self, bases: &self.bases }
    }

    /// Has the instance of the entity at `location` count as added.
    #[inline]
    pub(crate) fn note_added(&mut self, living: Entity, location: Location, now: ChangeMark) {
        if self.is_tracked() {
            self.changes.note_added(&[living], self.stamped_at(living, location), now);
        }
    }

    /// Has the instance of the entity at `location` count as changed.
    #[inline]
    pub(crate) fn note_changed(&mut self, living: Entity, location: Location, now: ChangeMark) {
        if self.is_tracked() {
            self.changes.note_changed(living, self.stamped_at(living, location), now);
        }
    }

    /// Whether its values are an extension's keys.
    #[inline]
    pub fn holds_keys(&self) -> bool {
        self.holds_keys
    }

    /// How its values are cloned, if they are known to have `Clone`.
    pub fn cloner(&self) -> Option<Cloner> {
        self.cloner
    }

    pub(crate) fn new_column(&self) -> Column {
        Column::new(self.id, self.info)
    }

    /// Forgets every archetype, and hands over the sparse values, if any.
    pub(crate) fn reset(&mut self) -> Option<SparseSet> {
        self.bases.clear();
        self.archetypes.clear();
        self.changes.clear();
        let empty = SparseSet::new(self.new_column());
        self.sparse.as_deref_mut().map(|set| std::mem::replace(set, empty))
    }

    /// Records where the column in `archetype` is, when it is made and whenever it moves.
    pub(crate) fn publish(&mut self, archetype: ArchetypeId, base: Base) {
        if grow_to(&mut self.bases, archetype.index(), || None).replace(base).is_none() {
            self.archetypes.push(archetype);
        }
    }

    /// The archetypes that have this component, oldest first.
    #[inline]
    pub(crate) fn archetypes(&self) -> &[ArchetypeId] {
        &self.archetypes
    }

    /// Whether its values are outside the archetypes.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        self.sparse.is_some()
    }

    /// The entities that have this component, if it is sparse.
    #[inline]
    pub fn sparse_entities(&self) -> Option<&[Entity]> {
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
        self.columns().cell(living, location)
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
        // SAFETY: the caller's promise.
        unsafe { self.columns().typed(living, location) }
    }

    /// As [`typed`](Self::typed), unless an epoch is given and the instance has another.
    ///
    /// # Safety
    /// As for that.
    #[inline(always)]
    pub(crate) unsafe fn instance<T>(
        &self,
        living: Entity,
        location: Location,
        epoch: Option<u32>,
    ) -> Option<NonNull<T>> {
        if epoch.is_some_and(|epoch| epoch != self.epoch(living)) {
            return None;
        }
        // SAFETY: the caller's promise.
        unsafe { self.typed(living, location) }
    }

    /// The address of an entity's value.
    ///
    /// # Safety
    /// `location` is where `living` is now.
    #[inline(always)]
    pub(crate) unsafe fn untyped(&self, living: Entity, location: Location) -> Option<NonNull<u8>> {
        let (base, row) = self.cell(living, location)?;
        // SAFETY: the row is in use, so it lies within the column.
        Some(unsafe { base.0.add(row * self.size) })
    }

    /// The epoch of the instance that an entity has, or last had.
    #[inline]
    pub fn epoch(&self, entity: Entity) -> u32 {
        self.epochs.current(entity)
    }

    /// A reference to the instance of `entity` that has this epoch.
    #[inline]
    pub fn reference(&self, entity: Entity, epoch: u32) -> AnyRef {
        AnyRef { entity, epoch, info: self.info, component: self.id }
    }

    /// Whether any epoch is other than 0.
    pub fn has_epochs(&self) -> bool {
        !self.epochs.are_unused()
    }

    /// Whether an entity's slot has ever had this epoch.
    pub fn has_given_epoch(&self, entity: Entity, epoch: u32) -> bool {
        self.epochs.has_given(entity, epoch)
    }

    /// Whether a reference with this epoch could be told from those to later instances.
    #[inline]
    pub fn can_refer_to(&self, epoch: u32) -> bool {
        !self.epochs.is_limit(epoch)
    }
}

/// A store, with a copy of where its columns are listed. A loop can keep that in registers, where it would
/// have to read the store again after each write.
#[derive(Clone, Copy)]
pub struct Columns<'w> {
    pub(crate) store: &'w Store,
    bases: &'w [Option<Base>],
}

impl Columns<'_> {
    /// The column and the row of an entity's value.
    #[inline(always)]
    fn cell(self, living: Entity, location: Location) -> Option<(Base, usize)> {
        match self.bases.get(location.archetype.index()).copied().flatten() {
            Some(base) => Some((base, location.row as usize)),
            None => {
                rarely();
                self.store.sparse.as_ref()?.cell(living)
            }
        }
    }

    /// The address of an entity's value.
    ///
    /// # Safety
    /// `location` is where `living` is now, and the component is a `T`.
    #[inline(always)]
    pub(crate) unsafe fn typed<T>(self, living: Entity, location: Location) -> Option<NonNull<T>> {
        let (base, row) = self.cell(living, location)?;
        // SAFETY: the row is in use, so it lies within the column of `T`s.
        Some(unsafe { base.0.cast::<T>().add(row) })
    }
}
