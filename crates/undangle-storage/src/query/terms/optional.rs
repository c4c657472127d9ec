//! The terms for components that an entity may lack: `Option`, [`Or`] and [`Has`].

use std::any::TypeId;
use std::marker::PhantomData;

use super::{Fetch, Shared, Terms};
use crate::columns::{ChangeMark, Stamper, Store};
use crate::descriptor::{Component, Descriptor};
use crate::query::candidates::Span;
use crate::slots::ArchetypeId;
use crate::storage::Storage;

impl<Q: Terms> Terms for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type Fetch = Option<Q::Fetch>;
}

impl<Q: Shared> Shared for Option<Q> {}

impl<Q: Fetch> Fetch for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type Slice<'a> = Option<Q::Slice<'a>>;
    type Stores<'w> = Option<Q::Stores<'w>>;
    type Start = Option<Q::Start>;
    type Stampers<'w> = Option<Q::Stampers<'w>>;

    #[inline]
    fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool)) {
        Q::each_borrow(visit);
    }

    #[inline]
    fn each_needed(_: &mut impl FnMut(&'static Descriptor)) {}

    #[inline]
    fn stores(storage: &Storage, now: ChangeMark) -> Option<Self::Stores<'_>> {
        Some(Q::stores(storage, now))
    }

    #[inline]
    fn each_required<'w>(_: Self::Stores<'w>, _: &mut impl FnMut(&'w Store)) {}

    #[inline]
    fn goes_by_row(stores: Self::Stores<'_>) -> bool {
        stores.is_some_and(Q::goes_by_row)
    }

    #[inline]
    fn may_match(_: Self::Stores<'_>, _: ArchetypeId) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn start(stores: Self::Stores<'_>, span: Span<'_>) -> Option<Self::Start> {
        // SAFETY: the caller's promise carries over.
        Some(stores.and_then(|stores| unsafe { Q::start(stores, span) }))
    }

    #[inline(always)]
    fn stampers<'w>(
        stores: Self::Stores<'w>,
        start: Self::Start,
        span: Span<'_>,
    ) -> Self::Stampers<'w> {
        Some(Q::stampers(stores?, start?, span))
    }

    #[inline(always)]
    fn each_stamper<'w>(stampers: Self::Stampers<'w>, visit: &mut impl FnMut(Stamper<'w>)) {
        if let Some(stampers) = stampers {
            Q::each_stamper(stampers, visit);
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(start: Self::Start, offset: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise carries over.
        start.map(|start| unsafe { Q::item(start, offset) })
    }

    #[inline(always)]
    unsafe fn slice<'a>(start: Self::Start, len: usize) -> Self::Slice<'a> {
        // SAFETY: the caller's promise carries over.
        start.map(|start| unsafe { Q::slice(start, len) })
    }

    #[inline]
    fn start_of(slice: Self::Slice<'_>) -> Self::Start {
        slice.map(Q::start_of)
    }
}

/// A term that matches the entities that match either of two terms, and gives what each has.
///
/// ```
/// # use undangle::prelude::*;
/// struct Sword(u32);
/// struct Bow(u32);
///
/// let mut world = World::new();
/// world.spawn((Sword(3),));
/// world.spawn((Sword(1), Bow(4)));
/// world.spawn(("unarmed",));
///
/// let reach = |weapons: Or<&Sword, &Bow>| match weapons {
///     Or::Left(sword) => sword.0,
///     Or::Right(bow) | Or::Both(_, bow) => bow.0,
/// };
/// assert_eq!(Vec::from_iter(world.query::<Or<&Sword, &Bow>>().into_iter().map(reach)), [3, 4]);
/// ```
///
/// With one tuple of filters it is a filter that any of them passes, as in
/// `Query<Entity, Or<(With<Sword>, Changed<Bow>)>>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Or<L, R = ()> {
    /// Only the first term matches.
    Left(L),
    /// Only the second does.
    Right(R),
    /// Both do.
    Both(L, R),
}

impl<L, R> Or<L, R> {
    /// Returns the first term's item, if that matches. [`split`](Self::split) has an example.
    #[inline]
    pub fn left(self) -> Option<L> {
        self.split().0
    }

    /// Returns the second term's item, if that matches. [`split`](Self::split) has an example.
    #[inline]
    pub fn right(self) -> Option<R> {
        self.split().1
    }

    /// Returns the items of both, of which at least one is there.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Sword(u32);
    /// struct Bow(u32);
    ///
    /// let mut world = World::new();
    /// let archer = world.spawn((Bow(4),));
    /// let weapons = world.query_one::<Or<&Sword, &Bow>>(archer)?;
    /// assert!(matches!(weapons.split(), (None, Some(Bow(4)))));
    /// assert!(weapons.left().is_none() && weapons.right().is_some());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn split(self) -> (Option<L>, Option<R>) {
        match self {
            Self::Left(left) => (Some(left), None),
            Self::Right(right) => (None, Some(right)),
            Self::Both(left, right) => (Some(left), Some(right)),
        }
    }

    #[inline]
    fn map<A, B>(self, left: impl FnOnce(L) -> A, right: impl FnOnce(R) -> B) -> Or<A, B> {
        match self {
            Self::Left(first) => Or::Left(left(first)),
            Self::Right(second) => Or::Right(right(second)),
            Self::Both(first, second) => Or::Both(left(first), right(second)),
        }
    }
}

impl<L: Terms, R: Terms> Terms for Or<L, R> {
    type Item<'a> = Or<L::Item<'a>, R::Item<'a>>;
    type Fetch = Or<L::Fetch, R::Fetch>;
}

impl<L: Shared, R: Shared> Shared for Or<L, R> {}

/// What an [`Or`] fetches, before it leaves out the entities that have neither.
type Pair<L, R> = (Option<L>, Option<R>);

impl<L: Fetch, R: Fetch> Fetch for Or<L, R> {
    type Item<'a> = Or<L::Item<'a>, R::Item<'a>>;
    type Slice<'a> = Or<L::Slice<'a>, R::Slice<'a>>;
    type Stores<'w> = (Option<L::Stores<'w>>, Option<R::Stores<'w>>);
    type Start = Or<L::Start, R::Start>;
    type Stampers<'w> = <Pair<L, R> as Fetch>::Stampers<'w>;

    #[inline]
    fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool)) {
        Pair::<L, R>::each_borrow(visit);
    }

    #[inline]
    fn each_needed(_: &mut impl FnMut(&'static Descriptor)) {}

    #[inline]
    fn stores(storage: &Storage, now: ChangeMark) -> Option<Self::Stores<'_>> {
        Pair::<L, R>::stores(storage, now)
    }

    #[inline]
    fn each_required<'w>(_: Self::Stores<'w>, _: &mut impl FnMut(&'w Store)) {}

    #[inline]
    fn goes_by_row(stores: Self::Stores<'_>) -> bool {
        Pair::<L, R>::goes_by_row(stores)
    }

    #[inline]
    fn may_match((left, right): Self::Stores<'_>, archetype: ArchetypeId) -> bool {
        left.is_some_and(|stores| L::may_match(stores, archetype))
            || right.is_some_and(|stores| R::may_match(stores, archetype))
    }

    #[inline]
    unsafe fn start(stores: Self::Stores<'_>, span: Span<'_>) -> Option<Self::Start> {
        // SAFETY: the caller's promise carries over.
        match unsafe { Pair::<L, R>::start(stores, span)? } {
            (Some(left), Some(right)) => Some(Or::Both(left, right)),
            (left, right) => left.map(Or::Left).or(right.map(Or::Right)),
        }
    }

    #[inline(always)]
    fn stampers<'w>(
        stores: Self::Stores<'w>,
        start: Self::Start,
        span: Span<'_>,
    ) -> Self::Stampers<'w> {
        Pair::<L, R>::stampers(stores, start.split(), span)
    }

    #[inline(always)]
    fn each_stamper<'w>(stampers: Self::Stampers<'w>, visit: &mut impl FnMut(Stamper<'w>)) {
        Pair::<L, R>::each_stamper(stampers, visit);
    }

    #[inline]
    unsafe fn item<'a>(start: Self::Start, offset: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise carries over.
        unsafe { start.map(|left| L::item(left, offset), |right| R::item(right, offset)) }
    }

    #[inline]
    unsafe fn slice<'a>(start: Self::Start, len: usize) -> Self::Slice<'a> {
        // SAFETY: the caller's promise carries over.
        unsafe { start.map(|left| L::slice(left, len), |right| R::slice(right, len)) }
    }

    #[inline]
    fn start_of(slice: Self::Slice<'_>) -> Self::Start {
        slice.map(L::start_of, R::start_of)
    }
}

/// A term that matches every entity, and gives whether it has a `T`. It borrows nothing.
///
/// ```
/// # use undangle::prelude::*;
/// struct Health(i32);
/// struct Armour;
///
/// let mut world = World::new();
/// let knight = world.spawn((Health(10), Armour));
/// for (health, is_armoured) in world.query::<(&mut Health, Has<Armour>)>() {
///     health.0 -= if is_armoured { 1 } else { 4 };
/// }
/// assert_eq!(world.get::<Health>(knight)?.0, 9);
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct Has<T>(PhantomData<fn() -> T>);

impl<T: Component> Terms for Has<T> {
    type Item<'a> = bool;
    type Fetch = Self;
}

impl<T> Shared for Has<T> {}

impl<T: Component> Fetch for Has<T> {
    type Item<'a> = bool;
    type Slice<'a> = bool;
    type Stores<'w> = Option<&'w Store>;
    type Start = bool;
    type Stampers<'w> = ();

    #[inline]
    fn each_borrow(_: &mut impl FnMut(&'static Descriptor, bool)) {}

    #[inline]
    fn each_needed(_: &mut impl FnMut(&'static Descriptor)) {}

    #[inline]
    fn stores(storage: &Storage, _: ChangeMark) -> Option<Option<&Store>> {
        Some(storage.store_of(TypeId::of::<T>()))
    }

    #[inline]
    fn each_required<'w>(_: Self::Stores<'w>, _: &mut impl FnMut(&'w Store)) {}

    #[inline]
    fn goes_by_row(store: Option<&Store>) -> bool {
        store.is_some_and(Store::is_sparse)
    }

    #[inline]
    fn may_match(_: Option<&Store>, _: ArchetypeId) -> bool {
        true
    }

    #[inline]
    unsafe fn start(store: Option<&Store>, span: Span<'_>) -> Option<bool> {
        Some(store.is_some_and(|store| store.contains(span.first, span.at)))
    }

    #[inline]
    fn stampers<'w>(_: Self::Stores<'w>, _: bool, _: Span<'_>) -> Self::Stampers<'w> {}

    #[inline]
    fn each_stamper<'w>((): Self::Stampers<'w>, _: &mut impl FnMut(Stamper<'w>)) {}

    #[inline]
    unsafe fn item<'a>(has: bool, _: usize) -> Self::Item<'a> {
        has
    }

    #[inline]
    unsafe fn slice<'a>(has: bool, _: usize) -> Self::Slice<'a> {
        has
    }

    #[inline]
    fn start_of(has: Self::Slice<'_>) -> bool {
        has
    }
}
