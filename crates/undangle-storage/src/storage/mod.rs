//! The [`Storage`] of one world, with a file for each kind of change.
//!
//! Entities with the same components share an archetype: a table with a column for each. The entity's
//! slot gives archetype and row; the component's [`Store`] gives its column in that archetype.
//!
//! Invariant: a living entity's slot names the one row that holds it, and each `Store` knows the
//! current base of each of its columns. Values are dropped only while that holds.

mod access;
mod bulk;
mod bundle;
#[cfg(feature = "_testing")]
mod check;
mod directory;
mod image;
mod loose;
mod parts;
mod row;
mod rows;
mod shelving;
mod spawning;
mod toggling;
mod tracking;
mod typed;

use std::any::TypeId;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

pub use self::bulk::NewColumn;
use self::bundle::Bundles;
pub(crate) use self::bundle::for_each_tuple;
pub use self::bundle::{Bundle, Joined, into_values};
pub use self::directory::Directory;
pub use self::image::Image;
pub use self::loose::Loose;
pub use self::parts::{Part, Parts};
pub use self::row::Row;
use crate::columns::{Archetypes, ChangeMark, Meter, Node, Roster, SparseSet, Store};
use crate::descriptor::{ComponentId, Descriptor, Key};
use crate::entity::Entity;
use crate::erased::Cloner;
use crate::error::{Error, Result};
use crate::slots::{ArchetypeId, Location, Slots};
use crate::type_map::TypeMap;

/// Tells the worlds of one process apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorldId(u64);

impl WorldId {
    /// How many worlds were made before this one.
    #[doc(hidden)]
    pub fn number(self) -> u64 {
        self.0
    }
}

/// The entities of one world and their values.
pub struct Storage {
    world: WorldId,
    slots: Slots,
    /// The values of the entities that are out of reach but keep their slots.
    shelf: FxHashMap<Entity, Parts>,
    stores: Vec<Store>,
    types: TypeMap,
    /// The foreign types, by the address of their descriptors.
    foreign: FxHashMap<usize, ComponentId>,
    sparse: Vec<ComponentId>,
    archetypes: Archetypes,
    bundles: Bundles,
    epoch_limit: u32,
    /// The stamp that a change gets now. It is later than every mark given out.
    now: ChangeMark,
    /// How often the tracking of a component has begun. It is atomic only so that a query can begin
    /// that through a shared borrow.
    trackings: AtomicU64,
    /// That count when every tracked instance was last given stamps. Later instances get theirs as they come.
    covered: u64,
    /// The types that are bundles, which would be lost inside a tuple.
    bundle_types: Vec<TypeId>,
    rosters: Meter,
}

impl Storage {
    /// Storage whose serials and epochs each count `counter_limit` values.
    pub fn new(counter_limit: u32) -> Self {
        static WORLDS: AtomicU64 = AtomicU64::new(0);
        Self {
            world: WorldId(WORLDS.fetch_add(1, Relaxed)),
            slots: Slots::new(counter_limit),
            shelf: FxHashMap::default(),
            stores: Vec::new(),
            types: TypeMap::default(),
            foreign: FxHashMap::default(),
            sparse: Vec::new(),
            archetypes: Archetypes::new(),
            bundles: Bundles::default(),
            epoch_limit: counter_limit,
            now: ChangeMark(1),
            trackings: AtomicU64::new(0),
            covered: 0,
            bundle_types: Vec::new(),
            rosters: Meter::default(),
        }
    }

    /// The identity of its world.
    #[inline]
    pub fn world(&self) -> WorldId {
        self.world
    }

    /// The state of every handle.
    #[inline]
    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    /// Ends a reservation that will never be spawned.
    pub fn cancel_reservation(&mut self, reserved: Entity) {
        self.slots.cancel(reserved);
    }

    /// Hands up to `count` free slots to the reserver.
    pub fn restock_reserver(&mut self, count: usize) {
        self.slots.restock_reserver(count);
    }

    /// The store of a component.
    #[inline]
    pub fn store(&self, id: ComponentId) -> Option<&Store> {
        self.stores.get(id.index())
    }

    /// The store of a Rust type, if that has been used.
    #[inline]
    pub fn store_of(&self, ty: TypeId) -> Option<&Store> {
        self.types.find(ty, &self.stores)
    }

    /// The store of a Rust type or of a foreign one, if that has been used.
    #[inline]
    pub fn store_for(&self, info: &Descriptor) -> Option<&Store> {
        match info.is_foreign() {
            true => self.store(*self.foreign.get(&ptr::from_ref(info).addr())?),
            false => self.store_of(info.id),
        }
    }

    /// The id of a type, which gets one at its first use.
    pub fn register(&mut self, info: &'static Descriptor) -> ComponentId {
        self.store_for(info).map(Store::id).unwrap_or_else(|| {
            let id = self.add_store(info);
            match info.is_foreign() {
                true => {
                    self.foreign.insert(ptr::from_ref(info).addr(), id);
                }
                false => self.types.insert_new(info.id, id.0),
            }
            id
        })
    }

    /// A new component whose values are keys.
    pub fn define_keyed(&mut self) -> ComponentId {
        self.add_store(Descriptor::of::<Key>())
    }

    /// Lets the values of the cloner's type be cloned.
    pub fn add_cloner(&mut self, cloner: Cloner) {
        let id = self.register(cloner.descriptor);
        self.stores[id.index()].cloner = Some(cloner);
    }

    fn add_store(&mut self, info: &'static Descriptor) -> ComponentId {
        let id = ComponentId(self.stores.len() as u32);
        self.stores.push(Store::new(id, info, self.epoch_limit));
        id
    }

    /// Keeps a Rust type outside the archetypes. It fails once one has a column of it.
    pub fn make_sparse(&mut self, info: &'static Descriptor) -> Result<()> {
        let id = self.register(info);
        let store = &mut self.stores[id.index()];
        if !store.archetypes().is_empty() {
            return Err(Error::invalid(format_args!(
                "{info} is stored in archetypes already; make it sparse before its first use"
            )));
        }
        if !store.is_sparse() {
            store.sparse = Some(Box::new(SparseSet::new(store.new_column())));
            self.sparse.push(id);
        }
        Ok(())
    }

    /// Every archetype, oldest first.
    #[inline]
    pub(crate) fn archetype_ids(&self) -> &[ArchetypeId] {
        self.archetypes.ids()
    }

    /// The entities of an archetype, by row.
    #[inline]
    pub fn entities_in(&self, archetype: ArchetypeId) -> &[Entity] {
        self.archetypes[archetype].entities()
    }

    /// The entity at a location. It checks nothing, so a lookup that does not use it pays nothing.
    ///
    /// # Safety
    /// A living entity is there.
    #[inline(always)]
    pub(crate) unsafe fn entity_at(&self, at: Location) -> &Entity {
        // SAFETY: the caller's promise.
        unsafe {
            self.archetypes
                .tables()
                .get_unchecked(at.archetype.index())
                .entities()
                .get_unchecked(at.row as usize)
        }
    }

    /// The entities of some archetypes as they are now.
    pub(crate) fn roster_of_archetypes(&mut self, archetypes: Vec<ArchetypeId>) -> Roster {
        let share = |archetype| self.archetypes[archetype].share_entities(&self.rosters);
        Roster::new(Arc::new(Node::Branch(archetypes.into_iter().map(share).collect())))
    }

    /// A roster of any entities.
    pub fn roster_of(&self, entities: impl IntoIterator<Item = Entity>) -> Roster {
        Roster::new(self.rosters.leaf(entities.into_iter().collect()))
    }

    /// The bytes that all of its rosters take together.
    pub fn roster_bytes(&self) -> usize {
        self.rosters.bytes()
    }

    /// The components of an archetype, sorted.
    pub fn components_in(&self, archetype: ArchetypeId) -> impl Iterator<Item = ComponentId> {
        self.archetypes.components(archetype)
    }

    /// Groups the archetypes that differ only in components that are not kept, oldest first. Each group
    /// comes with the components that are.
    pub fn archetypes_alike(
        &self,
        is_kept: impl Fn(&ComponentId) -> bool,
    ) -> Vec<(Vec<ComponentId>, Vec<ArchetypeId>)> {
        let mut groups: Vec<(Vec<ComponentId>, Vec<ArchetypeId>)> = Vec::new();
        let mut positions = FxHashMap::default();
        for &archetype in self.archetype_ids() {
            let kept: Vec<_> = self.components_in(archetype).filter(&is_kept).collect();
            let position = *positions.entry(kept).or_insert_with_key(|kept| {
                groups.push((kept.clone(), Vec::new()));
                groups.len() - 1
            });
            groups[position].1.push(archetype);
        }
        groups
    }

    /// The stores, by component.
    pub fn stores(&self) -> &[Store] {
        &self.stores
    }

    /// Every living entity, in the order of iteration.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.archetype_ids().iter().flat_map(|&archetype| self.entities_in(archetype)).copied()
    }

    /// The entities that have a component, in groups.
    pub fn holders<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = &'a [Entity]> {
        let dense = store.archetypes().iter().map(|&archetype| self.entities_in(archetype));
        dense.chain(store.sparse_entities())
    }

    /// The components of an entity: those of its archetype, then the sparse ones.
    pub fn components_of(&self, entity: Entity) -> impl Iterator<Item = ComponentId> {
        self.slots.locate(entity).into_iter().flat_map(move |location| {
            let is_on_entity = move |id: &_| self.has_at(entity, location, *id);
            let sparse = self.sparse.iter().copied().filter(is_on_entity);
            self.archetypes.components(location.archetype).chain(sparse)
        })
    }

    /// Whether an entity is alive and has a component.
    #[inline]
    pub fn has(&self, entity: Entity, id: ComponentId) -> bool {
        self.slots.locate(entity).is_some_and(|location| self.has_at(entity, location, id))
    }

    #[inline]
    pub(crate) fn has_at(&self, living: Entity, location: Location, id: ComponentId) -> bool {
        self.store(id).is_some_and(|store| store.contains(living, location))
    }
}
