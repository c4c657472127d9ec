//! Where a query looks. There is no cache to keep current: each component lists its archetypes,
//! and a query walks the shortest list among the components that it requires.

use std::borrow::Cow;
use std::slice;

use crate::columns::{Roster, Store};
use crate::descriptor::ComponentId;
use crate::entity::{Entity, EntitySet};
use crate::slots::{ArchetypeId, Location, Locator};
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
pub struct Span<'w> {
    pub(crate) entities: &'w [Entity],
    /// The first of those. A lookup has it at hand, and so need not read it from the archetype.
    pub(crate) first: Entity,
    pub(crate) at: Location,
}

impl<'w> Span<'w> {
    #[inline(always)]
    pub(super) fn new(entities: &'w [Entity], at: Location) -> Self {
        Self { entities, first: entities[0], at }
    }

    /// The row of one entity, if that is alive.
    ///
    /// # Safety
    /// The locator is the storage's.
    #[inline(always)]
    pub(super) unsafe fn of(
        storage: &'w Storage,
        locator: Locator<'w>,
        entity: Entity,
    ) -> Option<Self> {
        let at = locator.locate(entity)?;
        // SAFETY: the locator is the storage's, so the entity is there.
        let entities = slice::from_ref(unsafe { storage.entity_at(at) });
        Some(Self { entities, first: entity, at })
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
    /// The next archetype that has entities.
    #[inline(always)]
    pub(crate) fn next_archetype(&mut self) -> Option<Span<'w>> {
        self.next_wanted(|_| true)
    }

    /// Passes over the archetypes that are empty or not wanted, and says whether another comes.
    #[inline(always)]
    pub(crate) fn seek_archetype(&mut self, wanted: impl Fn(ArchetypeId) -> bool) -> bool {
        while let Some(&archetype) = self.archetypes.as_slice().first() {
            if !self.storage.entities_in(archetype).is_empty() && wanted(archetype) {
                return true;
            }
            self.archetypes.next();
        }
        false
    }

    #[inline(always)]
    fn next_wanted(&mut self, wanted: impl Fn(ArchetypeId) -> bool) -> Option<Span<'w>> {
        loop {
            let archetype = *self.archetypes.next()?;
            let entities = self.storage.entities_in(archetype);
            if !entities.is_empty() && wanted(archetype) {
                return Some(Span::new(entities, Location { archetype, row: 0 }));
            }
        }
    }

    /// The next row. `wanted` only saves work: listed rows come whatever it says.
    #[inline(always)]
    pub(crate) fn next_row(&mut self, wanted: impl Fn(ArchetypeId) -> bool) -> Option<Span<'w>> {
        while let Some(listed) = &self.listed {
            let entity = *listed.get(self.next_listed)?;
            self.next_listed += 1;
            // SAFETY: the locator is taken from the same storage.
            let span = unsafe { Span::of(self.storage, self.storage.slots().locator(), entity) };
            if let Some(span) = span {
                return Some(span);
            }
        }
        let Span { entities, at, .. } = match self.rest {
            Some(rest) => rest,
            None => self.next_wanted(wanted)?,
        };
        let (first, rest) = entities.split_at(1);
        let next = at.plus(1);
        self.rest = (!rest.is_empty()).then(|| Span::new(rest, next));
        Some(Span::new(first, at))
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
        self.matching_spans(with, without, listed).flat_map(|span| span.entities.iter().copied())
    }

    /// The same as a roster. Unless a component is sparse, that copies next to nothing.
    pub fn roster(&mut self, with: &[ComponentId], without: &[ComponentId]) -> Roster {
        if self.goes_by_row(with, without) {
            return self.roster_of(self.matching(with, without, None));
        }
        let archetypes =
            self.matching_spans(with, without, None).map(|it| it.at.archetype).collect();
        self.roster_of_archetypes(archetypes)
    }

    fn goes_by_row(&self, with: &[ComponentId], without: &[ComponentId]) -> bool {
        with.iter().any(|&id| self.store(id).is_none_or(Store::is_sparse))
            || without.iter().any(|&id| self.store(id).is_some_and(Store::is_sparse))
    }

    pub(super) fn matching_spans<'a>(
        &'a self,
        with: &'a [ComponentId],
        without: &'a [ComponentId],
        listed: Option<Vec<Entity>>,
    ) -> impl Iterator<Item = Span<'a>> {
        let stores = |ids: &'a [ComponentId]| ids.iter().filter_map(|&id| self.store(id));
        let by_row = listed.is_some() || self.goes_by_row(with, without);
        let mut candidates = Candidates { listed: listed.map(Cow::Owned), ..Candidates::all(self) };
        stores(with).for_each(|store| candidates.require(store));

        let may_match = move |archetype| {
            stores(with).all(|store| store.may_be_in(archetype))
                && stores(without).all(|store| store.base_in(archetype).is_none())
        };
        let matches = move |span: &Span<'_>| {
            let has = |&id: &ComponentId| self.has_at(span.first, span.at, id);
            !by_row || (with.iter().all(has) && !without.iter().any(has))
        };
        let mut walk = candidates.walk();
        let spans = std::iter::from_fn(move || match by_row {
            true => walk.next_row(may_match),
            false => walk.next_wanted(may_match),
        });
        spans.filter(matches)
    }
}
