//! Loops over the entities that have certain components.
//!
//! There are no borrow flags. A [`Selection`] with mutable terms is made only from `&mut Storage` and
//! only if its terms do not alias, and it is consumed by its one loop, which lends each row once.

mod blocks;
mod candidates;
mod filter;
mod iter;
mod runs;
mod terms;
mod unlent;

use std::any::TypeId;

use self::candidates::Candidates;
pub use self::candidates::among;
pub use self::filter::Filter;
use self::filter::{EntityTest, Predicate, With, Without};
pub use self::iter::QueryIter;
pub use self::runs::Run;
use self::runs::{Runs, fetch_one};
pub use self::terms::{ReadOnly, Terms};
pub use self::unlent::{LeadsTo, Unlent};
use crate::columns::{ChangeMark, Store};
use crate::descriptor::{Component, Descriptor};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, Result};
use crate::storage::{Directory, Storage};

/// The entities that have the components in `Q` and pass the conditions in `F`.
pub struct Selection<'w, Q: Terms, F = ()> {
    storage: &'w Storage,
    stores: Option<Q::Stores<'w>>,
    candidates: Candidates<'w>,
    filter: F,
    since: ChangeMark,
}

impl Storage {
    /// Selects by any terms, or fails if they borrow one type mutably and once more. Changes count
    /// from `since`.
    #[inline(always)]
    pub fn select<Q: Terms>(&mut self, since: ChangeMark) -> Result<Selection<'_, Q>> {
        self.prepare_terms::<Q>()?;
        Ok(Selection::new(self, since))
    }

    /// Selects by terms that only read.
    #[inline]
    pub fn select_ref<Q: ReadOnly>(&self, since: ChangeMark) -> Selection<'_, Q> {
        Selection::new(self, since)
    }

    /// One entity's item if it matches, and a directory to say why not. It fails as
    /// [`select`](Self::select) does.
    #[inline]
    pub fn select_one<Q: Terms>(
        &mut self,
        entity: Entity,
    ) -> Result<(Option<Q::Item<'_>>, Directory<'_>)> {
        self.prepare_terms::<Q>()?;
        Ok((fetch_one::<Q>(self, entity), self.directory()))
    }

    #[inline(always)]
    fn prepare_terms<Q: Terms>(&mut self) -> Result<()> {
        if let Some(info) = terms::aliased_type::<Q>() {
            return Err(aliased(info));
        }
        Q::each_borrow(&mut |info, mutable| {
            if mutable {
                self.prepare_to_lend(info.id);
            }
        });
        Ok(())
    }
}

#[cold]
fn aliased(info: &Descriptor) -> Error {
    Error::new(ErrorKind::Aliased, format_args!("the query borrows {info} twice, once mutably"))
}

impl<'w, Q: Terms> Selection<'w, Q> {
    /// The storage is borrowed exclusively for `'w`, unless `Q` is read-only.
    #[inline(always)]
    fn new(storage: &'w Storage, since: ChangeMark) -> Self {
        let stores = Q::stores(storage);
        let mut candidates = Candidates::all(storage);
        if let Some(stores) = stores {
            Q::each_required(stores, &mut |store| candidates.require(store));
        }
        Self { storage, stores, candidates, filter: (), since }
    }
}

impl<'w, Q: Terms, F: Filter<Q>> Selection<'w, Q, F> {
    /// What can be read of the storage without its values.
    #[inline]
    pub fn directory(&self) -> Directory<'w> {
        self.storage.directory()
    }

    /// Keeps the entities that have a `T`.
    #[inline(always)]
    pub fn with<T: Component>(mut self) -> Selection<'w, Q, impl Filter<Q>> {
        let store = self.store::<T>();
        if let Some(store) = store {
            self.candidates.require(store);
        }
        self.and(With(store))
    }

    /// Keeps the entities that have no `T`.
    #[inline(always)]
    pub fn without<T: Component>(self) -> Selection<'w, Q, impl Filter<Q>> {
        let store = self.store::<T>();
        self.and(Without(store))
    }

    /// Keeps the entities whose item passes `predicate`.
    #[inline]
    pub fn filter(
        self,
        predicate: impl Fn(&Q::Item<'_>) -> bool,
    ) -> Selection<'w, Q, impl Filter<Q>> {
        self.and(Predicate(predicate))
    }

    /// Keeps the entities that pass `test`. If `passing` is given, it lists them all.
    pub fn test(
        mut self,
        passing: Option<Vec<Entity>>,
        test: impl Fn(Entity) -> bool,
    ) -> Selection<'w, Q, impl Filter<Q>> {
        self.candidates.narrow(passing);
        self.and(EntityTest(move |entity, _| test(entity)))
    }

    /// Looks only at `entities`: in their order, each once.
    pub fn among(mut self, entities: impl Iterator<Item = Entity>) -> Self {
        self.candidates.restrict(entities);
        self
    }

    /// Keeps the entities that have gained a `T` since the mark.
    pub fn added<T: Component>(self) -> Selection<'w, Q, impl Filter<Q>> {
        self.tracked::<T>(|store, entity, since| store.changes.added_since(entity, since))
    }

    /// Keeps the entities whose `T` has been added, overwritten or borrowed mutably since the mark.
    pub fn changed<T: Component>(self) -> Selection<'w, Q, impl Filter<Q>> {
        self.tracked::<T>(|store, entity, since| store.changes.changed_since(entity, since))
    }

    /// Has changes count from another mark.
    pub fn since(self, mark: ChangeMark) -> Self {
        Self { since: mark, ..self }
    }

    /// The number of matches. It borrows none, so none counts as changed.
    pub fn count(self) -> usize {
        Runs::new(self).count_rows()
    }

    /// The matches as slices of equal length.
    #[inline(always)]
    pub fn slices(self) -> impl Iterator<Item = Q::Slice<'w>> {
        Runs::new(self).map(|run| run.into_slices())
    }

    #[inline]
    fn store<T: Component>(&self) -> Option<&'w Store> {
        self.storage.store_of(TypeId::of::<T>())
    }

    fn tracked<T: Component>(
        self,
        is_recent: impl Fn(&Store, Entity, ChangeMark) -> bool,
    ) -> Selection<'w, Q, impl Filter<Q>> {
        let store = self.store::<T>();
        if let Some(store) = store {
            self.storage.track(store);
        }
        let test = move |entity, since| store.is_some_and(|store| is_recent(store, entity, since));
        self.with::<T>().and(EntityTest(test))
    }

    #[inline(always)]
    fn and<G>(self, next: G) -> Selection<'w, Q, (F, G)> {
        let Self { storage, stores, candidates, filter, since } = self;
        Selection { storage, stores, candidates, filter: (filter, next), since }
    }
}
