//! Where a query looks. There is no cache to keep current: each component lists its archetypes,
//! and a query walks the shortest list among the components that it requires.

use std::borrow::Cow;
use std::slice;

use crate::columns::Store;
use crate::descriptor::ComponentId;
use crate::entity::{Entity, EntitySet};
use crate::slots::{ArchetypeId, Location};
use crate::storage::Storage;
use crate::util::rarely;

/// A superset of a query's matches. It holds no entity twice, which is what makes it sound to
/// lend each row mutably.
#[derive(Clone)]
pub(crate) struct Candidates<'w> {
    storage: &'w Storage,
    archetypes: &'w [ArchetypeId],
    /// Takes the place of `archetypes`. A borrowed list is a sparse component's, which a shorter one may
    /// replace. An owned list is the caller's, whose order is promised.
    listed: Option<Cow<'w, [Entity]>>,
}

impl<'w> Candidates<'w> {
    #[inline]
    pub(crate) fn all(storage: &'w Storage) -> Self {
        Self { storage, archetypes: storage.archetype_ids(), listed: None }
    }

    /// Looks only where a required component is, if that is less work. This decides the order of a
    /// loop: the smallest sparse set wins, and otherwise the component that is in the fewest
    /// archetypes.
    #[inline(always)]
    pub(crate) fn require(&mut self, store: &'w Store) {
        if let Some(entities) = store.sparse_entities() {
            rarely();
            let is_shorter = match &self.listed {
                None => true,
                Some(Cow::Borrowed(other)) => entities.len() < other.len(),
                Some(Cow::Owned(_)) => false,
            };
            if is_shorter {
                self.listed = Some(Cow::Borrowed(entities));
            }
        } else if store.archetypes().len() < self.archetypes.len() {
            self.archetypes = store.archetypes();
        }
    }

    /// Looks only at `entities`, unless the caller has chosen a list already.
    pub(crate) fn narrow(&mut self, entities: Option<Vec<Entity>>) {
        if let Some(entities) = entities
            && !matches!(self.listed, Some(Cow::Owned(_)))
        {
            self.restrict(entities.into_iter());
        }
    }

    /// Keeps only `entities`, in their order.
    pub(crate) fn restrict(&mut self, entities: impl Iterator<Item = Entity>) {
        let earlier = match &self.listed {
            Some(Cow::Owned(earlier)) => Some(earlier.as_slice()),
            _ => None,
        };
        self.listed = Some(Cow::Owned(among(earlier, entities)));
    }

    /// Whether the caller has chosen a list that lacks `entity`.
    #[inline]
    pub(crate) fn rule_out(&self, entity: Entity) -> bool {
        matches!(&self.listed, Some(Cow::Owned(chosen)) if !chosen.contains(&entity))
    }

    #[inline]
    pub(crate) fn are_listed(&self) -> bool {
        self.listed.is_some()
    }

    #[inline(always)]
    pub(crate) fn walk(self) -> Walk<'w> {
        Walk {
            storage: self.storage,
            archetypes: self.archetypes.iter(),
            listed: self.listed,
            next_listed: 0,
            rest: None,
        }
    }
}

/// Lists `entities`, each once, and only those that an earlier list has too.
pub fn among(earlier: Option<&[Entity]>, entities: impl Iterator<Item = Entity>) -> Vec<Entity> {
    let earlier: Option<EntitySet> = earlier.map(|earlier| earlier.iter().copied().collect());
    let kept = entities.filter(|&entity| earlier.as_ref().is_none_or(|set| set.contains(entity)));
    kept.collect::<EntitySet>().into_iter().collect()
}

/// Rows of one archetype that lie side by side. Never empty.
#[derive(Clone, Copy)]
pub(crate) struct Span<'w> {
    pub(crate) entities: &'w [Entity],
    pub(crate) at: Location,
}

impl<'w> Span<'w> {
    #[inline(always)]
    pub(crate) fn of(storage: &'w Storage, entity: Entity) -> Option<Self> {
        let at = storage.slots().locate(entity)?;
        let entity = &storage.entities_in(at.archetype)[at.row as usize];
        Some(Self { entities: slice::from_ref(entity), at })
    }
}

/// A pass over candidates, either by whole archetypes or by rows, but not both.
pub(crate) struct Walk<'w> {
    storage: &'w Storage,
    archetypes: slice::Iter<'w, ArchetypeId>,
    listed: Option<Cow<'w, [Entity]>>,
    next_listed: usize,
    /// The rows of the current archetype that are still to come.
    rest: Option<Span<'w>>,
}

impl<'w> Walk<'w> {
    #[inline(always)]
    pub(crate) fn next_archetype(
        &mut self,
        wanted: impl Fn(ArchetypeId) -> bool,
    ) -> Option<Span<'w>> {
        loop {
            let archetype = *self.archetypes.next()?;
            let entities = self.storage.entities_in(archetype);
            if !entities.is_empty() && wanted(archetype) {
                return Some(Span { entities, at: Location { archetype, row: 0 } });
            }
        }
    }

    /// The next row. `wanted` only saves work: listed rows come whatever it says.
    #[inline(always)]
    pub(crate) fn next_row(&mut self, wanted: impl Fn(ArchetypeId) -> bool) -> Option<Span<'w>> {
        while let Some(listed) = &self.listed {
            let entity = *listed.get(self.next_listed)?;
            self.next_listed += 1;
            if let Some(span) = Span::of(self.storage, entity) {
                return Some(span);
            }
        }
        let Span { entities, at } = match self.rest {
            Some(rest) => rest,
            None => self.next_archetype(wanted)?,
        };
        let (first, rest) = entities.split_at(1);
        let next = Location { row: at.row + 1, ..at };
        self.rest = (!rest.is_empty()).then_some(Span { entities: rest, at: next });
        Some(Span { entities: first, at })
    }
}

impl Storage {
    /// The entities that have all of `with` and none of `without`, in the order of a typed loop. With
    /// `listed` it looks only at those, in their order.
    pub fn matching<'a>(
        &'a self,
        with: &'a [ComponentId],
        without: &'a [ComponentId],
        listed: Option<Vec<Entity>>,
    ) -> impl Iterator<Item = Entity> {
        let stores = |ids: &'a [ComponentId]| ids.iter().filter_map(|&id| self.store(id));
        let mut candidates = Candidates { listed: listed.map(Cow::Owned), ..Candidates::all(self) };
        stores(with).for_each(|store| candidates.require(store));
        let by_row = candidates.are_listed()
            || stores(without).any(Store::is_sparse)
            || stores(with).count() < with.len();

        let may_match = move |archetype| {
            stores(with).all(|store| store.may_be_in(archetype))
                && stores(without).all(|store| store.base_in(archetype).is_none())
        };
        let matches = move |span: &Span<'_>| {
            let has = |&id: &ComponentId| self.has_at(span.entities[0], span.at, id);
            !by_row || (with.iter().all(has) && !without.iter().any(has))
        };
        let mut walk = candidates.walk();
        let spans = std::iter::from_fn(move || match by_row {
            true => walk.next_row(may_match),
            false => walk.next_archetype(may_match),
        });
        spans.filter(matches).flat_map(|span| span.entities.iter().copied())
    }
}
