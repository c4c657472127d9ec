//! What a query asks of each entity, and how that is fetched.

use std::any::TypeId;
use std::ptr::NonNull;
use std::slice;

use super::blocks;
use crate::columns::{ChangeMark, Store};
use crate::descriptor::{Component, Descriptor};
use crate::entity::Entity;
use crate::slots::{ArchetypeId, Location};
use crate::storage::{Storage, for_each_tuple};

/// What a query yields for each entity: `&T`, `&mut T`, [`Entity`], an `Option` of terms, or a
/// tuple of up to 12 terms.
#[diagnostic::on_unimplemented(
    note = "a term is `&T`, `&mut T`, `Entity`, an `Option` of terms, or a tuple of up to 12"
)]
pub trait Terms: Fetch {}

/// Terms without `&mut`, which a shared world can lend.
#[diagnostic::on_unimplemented(
    message = "`{Self}` borrows mutably, which needs `World::query` and a mutable world"
)]
pub trait ReadOnly: Terms + Shared {}

/// Seals [`ReadOnly`], which a user could otherwise claim for `&mut TheirType`.
pub trait Shared {}

/// The sealed half of [`Terms`]. It works on runs: rows that lie side by side in every column.
pub trait Fetch: Sized {
    type Item<'a>;
    type Slice<'a>;
    /// The stores of the components, looked up once per query.
    type Stores<'w>: Copy;
    /// The addresses of a run's first row.
    type Start: Copy;

    /// Names each type borrowed, and whether mutably.
    fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool));

    /// `None` if a required component has never been used, so that nothing can match.
    fn stores(storage: &Storage) -> Option<Self::Stores<'_>>;

    fn each_required<'w>(stores: Self::Stores<'w>, visit: &mut impl FnMut(&'w Store));

    /// Whether runs must be single rows: a sparse term's rows lie elsewhere, and a tracked type
    /// is stamped only for the rows that a loop reaches.
    fn goes_by_row(stores: Self::Stores<'_>) -> bool;

    fn may_match(stores: Self::Stores<'_>, archetype: ArchetypeId) -> bool;

    /// The start of the run that begins with `entities[0]`, if that matches.
    ///
    /// # Safety
    /// `entities` is not empty, and is the part of an archetype's entities that begins at `at`.
    unsafe fn start(
        stores: Self::Stores<'_>,
        entities: &[Entity],
        at: Location,
    ) -> Option<Self::Start>;

    fn note_lent(stores: Self::Stores<'_>, entity: Entity, at: Location, now: ChangeMark);

    /// # Safety
    /// `offset` is within the run, and for `'a` nothing else uses what this row lends mutably, or
    /// writes what it lends shared.
    unsafe fn item<'a>(start: Self::Start, offset: usize) -> Self::Item<'a>;

    /// # Safety
    /// As for [`item`](Self::item), for the first `len` rows.
    unsafe fn slice<'a>(start: Self::Start, len: usize) -> Self::Slice<'a>;

    /// The reverse of [`slice`](Self::slice).
    fn start_of(slice: Self::Slice<'_>) -> Self::Start;

    /// Folds the first `len` rows with [`blocks::fold`], from a function that has each column as an
    /// argument of its own. Only that tells the compiler that the columns do not overlap.
    ///
    /// # Safety
    /// As for [`slice`](Self::slice).
    #[inline]
    unsafe fn fold_blocks<'a, Total>(
        start: Self::Start,
        len: usize,
        init: Total,
        f: &mut impl FnMut(Total, Self::Item<'a>) -> Total,
    ) -> Total {
        // SAFETY: the caller's promise carries over.
        unsafe { blocks::fold_one_column::<Self, _>(Self::slice(start, len), len, init, f) }
    }
}

impl Terms for Entity {}
impl ReadOnly for Entity {}
impl Shared for Entity {}

impl Fetch for Entity {
    type Item<'a> = Entity;
    type Slice<'a> = &'a [Entity];
    type Stores<'w> = ();
    type Start = NonNull<Entity>;

    #[inline]
    fn each_borrow(_: &mut impl FnMut(&'static Descriptor, bool)) {}

    #[inline]
    fn stores(_: &Storage) -> Option<()> {
        Some(())
    }

    #[inline]
    fn each_required<'w>((): Self::Stores<'w>, _: &mut impl FnMut(&'w Store)) {}

    #[inline]
    fn goes_by_row((): ()) -> bool {
        false
    }

    #[inline]
    fn may_match((): (), _: ArchetypeId) -> bool {
        true
    }

    #[inline]
    unsafe fn start((): (), entities: &[Entity], _: Location) -> Option<Self::Start> {
        Some(NonNull::from(entities).cast())
    }

    #[inline]
    fn note_lent((): (), _: Entity, _: Location, _: ChangeMark) {}

    #[inline]
    unsafe fn item<'a>(start: Self::Start, offset: usize) -> Self::Item<'a> {
        // SAFETY: `offset` is within the run's entities.
        unsafe { start.add(offset).read() }
    }

    #[inline]
    unsafe fn slice<'a>(start: Self::Start, len: usize) -> &'a [Entity] {
        // SAFETY: `len` is within the run's entities, which stay put while the world is borrowed.
        unsafe { slice::from_raw_parts(start.as_ptr(), len) }
    }

    #[inline]
    fn start_of(slice: Self::Slice<'_>) -> Self::Start {
        NonNull::from(slice).cast()
    }
}

macro_rules! implement_borrow {
    ($($mut:ident)?; writes: $writes:literal) => {
        impl<T: Component> Terms for &$($mut)? T {}

        impl<T: Component> Fetch for &$($mut)? T {
            type Item<'a> = &'a $($mut)? T;
            type Slice<'a> = &'a $($mut)? [T];
            type Stores<'w> = &'w Store;
            type Start = NonNull<T>;

            #[inline]
            fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool)) {
                visit(Descriptor::of::<T>(), $writes);
            }

            #[inline]
            fn stores(storage: &Storage) -> Option<&Store> {
                storage.store_of(TypeId::of::<T>())
            }

            #[inline]
            fn each_required<'w>(store: Self::Stores<'w>, visit: &mut impl FnMut(&'w Store)) {
                visit(store);
            }

            #[inline(always)]
            fn goes_by_row(store: &Store) -> bool {
                store.is_sparse() || ($writes && store.changes.is_tracked())
            }

            #[inline]
            fn may_match(store: &Store, archetype: ArchetypeId) -> bool {
                store.may_be_in(archetype)
            }

            #[inline]
            unsafe fn start(store: &Store, entities: &[Entity], at: Location) -> Option<NonNull<T>> {
                // SAFETY: the store is `T`'s, and the first entity is at `at`.
                unsafe { store.typed::<T>(entities[0], at) }
            }

            #[inline(always)]
            fn note_lent(store: &Store, entity: Entity, _: Location, now: ChangeMark) {
                if $writes {
                    store.changes.note_lent(entity, now);
                }
            }

            #[inline]
            unsafe fn item<'a>(start: NonNull<T>, offset: usize) -> Self::Item<'a> {
                // SAFETY: the row holds a `T`, and the caller vouches for the borrow.
                unsafe { &$($mut)? *start.add(offset).as_ptr() }
            }

            #[inline]
            unsafe fn slice<'a>(start: NonNull<T>, len: usize) -> Self::Slice<'a> {
                // SAFETY: the rows hold `T`s, and the caller vouches for the borrow.
                unsafe { &$($mut)? *NonNull::slice_from_raw_parts(start, len).as_ptr() }
            }

            #[inline]
            fn start_of(slice: Self::Slice<'_>) -> NonNull<T> {
                NonNull::from(slice).cast()
            }
        }
    };
}
implement_borrow!(; writes: false);
implement_borrow!(mut; writes: true);

impl<T: Component> ReadOnly for &T {}
impl<T: Component> Shared for &T {}

impl<Q: Terms> Terms for Option<Q> {}
impl<Q: ReadOnly> ReadOnly for Option<Q> {}
impl<Q: ReadOnly> Shared for Option<Q> {}

impl<Q: Terms> Fetch for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type Slice<'a> = Option<Q::Slice<'a>>;
    type Stores<'w> = Option<Q::Stores<'w>>;
    type Start = Option<Q::Start>;

    #[inline]
    fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool)) {
        Q::each_borrow(visit);
    }

    #[inline]
    fn stores(storage: &Storage) -> Option<Self::Stores<'_>> {
        Some(Q::stores(storage))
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
    unsafe fn start(
        stores: Self::Stores<'_>,
        entities: &[Entity],
        at: Location,
    ) -> Option<Self::Start> {
        // SAFETY: the caller's promise carries over.
        Some(stores.and_then(|stores| unsafe { Q::start(stores, entities, at) }))
    }

    #[inline(always)]
    fn note_lent(stores: Self::Stores<'_>, entity: Entity, at: Location, now: ChangeMark) {
        let Some(stores) = stores else { return };
        let mut present = true;
        Q::each_required(stores, &mut |store| present &= store.contains(entity, at));
        if present {
            Q::note_lent(stores, entity, at, now);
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

macro_rules! implement_tuple {
    ($($Q:ident $position:tt),*) => {
        impl<$($Q: Terms),*> Terms for ($($Q,)*) {}
        impl<$($Q: ReadOnly),*> ReadOnly for ($($Q,)*) {}
        impl<$($Q: ReadOnly),*> Shared for ($($Q,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($Q: Terms),*> Fetch for ($($Q,)*) {
            type Item<'a> = ($($Q::Item<'a>,)*);
            type Slice<'a> = ($($Q::Slice<'a>,)*);
            type Stores<'w> = ($($Q::Stores<'w>,)*);
            type Start = ($($Q::Start,)*);

            #[inline]
            fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool)) {
                $($Q::each_borrow(visit);)*
            }

            #[inline]
            fn stores(storage: &Storage) -> Option<Self::Stores<'_>> {
                Some(($($Q::stores(storage)?,)*))
            }

            #[inline]
            fn each_required<'w>(stores: Self::Stores<'w>, visit: &mut impl FnMut(&'w Store)) {
                $($Q::each_required(stores.$position, visit);)*
            }

            #[inline(always)]
            fn goes_by_row(stores: Self::Stores<'_>) -> bool {
                false $(|| $Q::goes_by_row(stores.$position))*
            }

            #[inline]
            fn may_match(stores: Self::Stores<'_>, archetype: ArchetypeId) -> bool {
                true $(&& $Q::may_match(stores.$position, archetype))*
            }

            #[inline]
            unsafe fn start(
                stores: Self::Stores<'_>,
                entities: &[Entity],
                at: Location,
            ) -> Option<Self::Start> {
                // SAFETY: the caller's promise carries over.
                unsafe { Some(($($Q::start(stores.$position, entities, at)?,)*)) }
            }

            #[inline]
            fn note_lent(stores: Self::Stores<'_>, entity: Entity, at: Location, now: ChangeMark) {
                $($Q::note_lent(stores.$position, entity, at, now);)*
            }

            #[inline]
            unsafe fn item<'a>(start: Self::Start, offset: usize) -> Self::Item<'a> {
                // SAFETY: the caller's promise carries over.
                unsafe { ($($Q::item(start.$position, offset),)*) }
            }

            #[inline]
            unsafe fn slice<'a>(start: Self::Start, len: usize) -> Self::Slice<'a> {
                // SAFETY: the caller's promise carries over.
                unsafe { ($($Q::slice(start.$position, len),)*) }
            }

            #[inline]
            fn start_of(slice: Self::Slice<'_>) -> Self::Start {
                ($($Q::start_of(slice.$position),)*)
            }

            #[inline(always)]
            unsafe fn fold_blocks<'a, Total>(
                start: Self::Start,
                len: usize,
                init: Total,
                f: &mut impl FnMut(Total, Self::Item<'a>) -> Total,
            ) -> Total {
                /// # Safety
                /// Each column has `len` rows.
                #[allow(non_snake_case, clippy::too_many_arguments, reason = "one for each term")]
                #[allow(clippy::extra_unused_lifetimes, reason = "the empty tuple borrows nothing")]
                #[inline(never)]
                unsafe fn apart<'a, $($Q: Terms,)* Total>(
                    $($Q: $Q::Slice<'a>,)*
                    len: usize,
                    init: Total,
                    f: &mut impl FnMut(Total, ($($Q::Item<'a>,)*)) -> Total,
                ) -> Total {
                    // SAFETY: the slices, which are given up here, hold `len` rows for `'a`.
                    unsafe { blocks::fold::<($($Q,)*), _>(($($Q::start_of($Q),)*), len, init, f) }
                }
                // SAFETY: the caller's promise carries over.
                unsafe { apart::<$($Q,)* _>($($Q::slice(start.$position, len),)* len, init, f) }
            }
        }
    };
}
for_each_tuple!(implement_tuple);

/// Whether `Q` borrows the type mutably. For a known type it folds to a constant.
#[inline(always)]
pub(crate) fn writes<Q: Fetch>(ty: TypeId) -> bool {
    let mut found = false;
    Q::each_borrow(&mut |info, mutable| found |= mutable && info.id == ty);
    found
}

/// A type that `Q` borrows mutably and once more. It folds to a constant.
#[inline(always)]
pub(crate) fn aliased_type<Q: Fetch>() -> Option<&'static Descriptor> {
    let mut aliased = None;
    Q::each_borrow(&mut |info, mutable| {
        let mut borrows = 0;
        Q::each_borrow(&mut |other, _| borrows += usize::from(other.id == info.id));
        if mutable && borrows > 1 {
            aliased = Some(info);
        }
    });
    aliased
}
