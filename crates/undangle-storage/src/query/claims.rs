//! Lending several queries at once, to one thread or to many.
//!
//! Each query first claims what it borrows. Claims are gathered only if no two of them can reach one
//! value while either writes it, and a [`Lease`] then gives each query once.

use std::any::TypeId;
use std::slice;
use std::sync::Arc;

use super::terms::{Fetch, aliased_type};
use super::type_filters::Demand;
use super::{Filter, Reach, Selection, Terms, TypeFilter};
use crate::columns::ChangeMark;
use crate::descriptor::Descriptor;
use crate::entity::Entity;
use crate::storage::{Directory, Storage};

/// What one query borrows, and of which entities.
pub(crate) struct Claim {
    /// The type of its terms and its filter.
    query: TypeId,
    /// Each with whether it is written. A filter for changes counts as reading.
    borrows: Vec<(&'static Descriptor, bool)>,
    /// The types whose changes it filters by.
    watched: Vec<&'static Descriptor>,
    /// The types that all of its entities have, and those that none has.
    with: Vec<TypeId>,
    without: Vec<TypeId>,
}

impl Claim {
    fn of<Q: Terms, F: TypeFilter>() -> Self {
        let (mut borrows, mut watched, mut with, mut without) = (vec![], vec![], vec![], vec![]);
        Q::Fetch::each_borrow(&mut |ty, writes| borrows.push((ty, writes)));
        Q::Fetch::each_needed(&mut |ty| with.push(ty.id));
        F::each_demand(&mut |ty, demand| match demand {
            Demand::Present => with.push(ty.id),
            Demand::Absent => without.push(ty.id),
            Demand::Changes => watched.push(ty),
        });
        borrows.extend(watched.iter().map(|&ty| (ty, false)));
        Self { query: TypeId::of::<(Q::Fetch, F)>(), borrows, watched, with, without }
    }

    /// A type of which both could borrow one value, at least one of them mutably.
    fn overlap(&self, other: &Self) -> Option<&'static Descriptor> {
        let clashes = |&&(ty, writes): &&(&Descriptor, bool)| {
            other.borrows.iter().any(|(its, it_writes)| its.id == ty.id && (writes || *it_writes))
        };
        let &(shared, _) = self.borrows.iter().find(clashes)?;
        (!self.excludes(other) && !other.excludes(self)).then_some(shared)
    }

    /// Whether its entities all lack something that the other's all have.
    fn excludes(&self, other: &Self) -> bool {
        self.without.iter().any(|ty| other.with.contains(ty))
    }

    /// Whether it borrows a type, and mutably if that is asked.
    pub(super) fn covers_type(&self, ty: TypeId, writes: bool) -> bool {
        self.borrows.iter().any(|&(own, is_written)| own.id == ty && (is_written || !writes))
    }

    /// Whether an entity is one of those that it is about.
    pub(super) fn covers_entity(&self, storage: &Storage, entity: Entity) -> bool {
        let has = |&ty: &TypeId| storage.store_of(ty).is_some_and(|it| storage.has(entity, it.id));
        self.with.iter().all(has) && !self.without.iter().any(has)
    }
}

/// Why a query cannot join some [`Claims`].
pub struct Overlap {
    /// The position of the query that it clashes with, or `None` if its own terms clash.
    pub earlier: Option<usize>,
    /// The type that would be borrowed twice, once mutably.
    pub component: &'static Descriptor,
}

/// The claims of queries that can all be lent at once.
#[derive(Default)]
pub struct Claims(Vec<Claim>);

impl Claims {
    /// Adds the claim of a query, unless it overlaps itself or an earlier one.
    pub fn add<Q: Terms, F: TypeFilter>(&mut self) -> Result<(), Overlap> {
        if let Some(component) = aliased_type::<Q::Fetch>() {
            return Err(Overlap { earlier: None, component });
        }
        let claim = Claim::of::<Q, F>();
        for (position, earlier) in self.0.iter().enumerate() {
            if let Some(component) = earlier.overlap(&claim) {
                return Err(Overlap { earlier: Some(position), component });
            }
        }
        self.0.push(claim);
        Ok(())
    }

    /// Whether any of these overlaps any of the others.
    pub fn overlap(&self, others: &Self) -> bool {
        self.0.iter().any(|own| others.0.iter().any(|other| own.overlap(other).is_some()))
    }
}

/// The [`Claims`] of several systems, which can all be lent at once.
#[derive(Default)]
pub struct ClaimGroup(Vec<Arc<Claims>>);

impl ClaimGroup {
    /// Adds a system's claims.
    ///
    /// # Panics
    /// If they overlap those of an earlier one.
    pub fn push(&mut self, claims: Arc<Claims>) {
        assert!(!self.0.iter().any(|it| it.overlap(&claims)), "the claims of a group overlap");
        self.0.push(claims);
    }
}

/// The right to make each query of some [`Claims`] once, in their order, on any thread.
pub struct Lease<'w> {
    /// Never handed out: it would reach what other leases write.
    storage: &'w Storage,
    claims: slice::Iter<'w, Claim>,
}

impl<'w> Lease<'w> {
    /// What can be read of the storage without its values.
    pub fn directory(&self) -> Directory<'w> {
        self.storage.directory()
    }

    /// Makes the next query. It sees the changes after `since`, and stamps its own with `now`.
    ///
    /// # Panics
    /// If another query, or none, is the next that has been claimed.
    #[inline(always)]
    pub fn select<Q: Terms, F: TypeFilter + Filter<Q>>(
        &mut self,
        since: ChangeMark,
        now: ChangeMark,
    ) -> Selection<'w, Q, F> {
        let claim = self.claims.next().filter(|it| it.query == TypeId::of::<(Q::Fetch, F)>());
        let reach = Reach::Claimed(claim.expect("queries are made in the order claimed"));
        // SAFETY: the claim is this query's and is used once. It overlaps neither itself nor any
        // other that is leased, and the leases keep the storage borrowed exclusively for `'w`.
        unsafe { Selection::new(self.storage, reach, since, now) }
    }
}

impl Storage {
    /// Starts tracking the types whose changes these queries filter by.
    pub fn track_watched(&mut self, claims: &Claims) {
        for &ty in claims.0.iter().flat_map(|claim| &claim.watched) {
            let id = self.register(ty);
            self.track(&self.stores()[id.index()]);
        }
    }

    /// Lends the storage to one system.
    pub fn lease<'w>(&'w mut self, claims: &'w Claims) -> Lease<'w> {
        self.prepare_to_lend();
        Lease { storage: self, claims: claims.0.iter() }
    }

    /// Lends the storage to each system of a group.
    #[inline]
    pub fn lease_group<'w>(&'w mut self, group: &'w ClaimGroup) -> impl Iterator<Item = Lease<'w>> {
        self.prepare_to_lend();
        let storage = &*self;
        group.0.iter().map(move |claims| Lease { storage, claims: claims.0.iter() })
    }
}
