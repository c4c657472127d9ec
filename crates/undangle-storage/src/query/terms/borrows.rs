//! The plain terms: the entity itself, `&T` and `&mut T`.

use std::any::TypeId;
use std::ptr::NonNull;
use std::slice;

use super::{Fetch, Shared, Terms};
use crate::columns::{ChangeMark, Columns, Stamper, Store};
use crate::descriptor::{Component, Descriptor};
use crate::entity::Entity;
use crate::query::candidates::Span;
use crate::slots::ArchetypeId;
use crate::storage::Storage;

impl Terms for Entity {
    type Item<'a> = Self;
    type Fetch = Self;
}

impl Shared for Entity {}

impl Fetch for Entity {
    type Item<'a> = Entity;
    type Slice<'a> = &'a [Entity];
    type Stores<'w> = ();
    type Start = NonNull<Entity>;
    type Stampers<'w> = ();

    #[inline]
    fn each_borrow(_: &mut impl FnMut(&'static Descriptor, bool)) {}

    #[inline]
    fn each_needed(_: &mut impl FnMut(&'static Descriptor)) {}

    #[inline]
    fn stores(_: &Storage, _: ChangeMark) -> Option<()> {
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
    unsafe fn start((): (), span: Span<'_>) -> Option<Self::Start> {
        Some(NonNull::from(span.entities).cast())
    }

    #[inline]
    fn stampers<'w>(_: Self::Stores<'w>, _: Self::Start, _: Span<'_>) -> Self::Stampers<'w> {}

    #[inline]
    fn each_stamper<'w>((): Self::Stampers<'w>, _: &mut impl FnMut(Stamper<'w>)) {}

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
        impl<T: Component> Terms for &$($mut)? T {
            type Item<'a> = &'a $($mut)? T;
            type Fetch = &'static $($mut)? T;
        }

        impl<T: Component> Fetch for &'static $($mut)? T {
            type Item<'a> = &'a $($mut)? T;
            type Slice<'a> = &'a $($mut)? [T];
            type Stores<'w> = Columns<'w>;
            type Start = NonNull<T>;
            type Stampers<'w> = Option<Stamper<'w>>;

            #[inline]
            fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool)) {
                visit(Descriptor::of::<T>(), $writes);
            }

            #[inline]
            fn each_needed(visit: &mut impl FnMut(&'static Descriptor)) {
                visit(Descriptor::of::<T>());
            }

            #[inline]
            fn stores(storage: &Storage, _: ChangeMark) -> Option<Columns<'_>> {
                storage.store_of(TypeId::of::<T>()).map(Store::columns)
            }

            #[inline]
            fn each_required<'w>(columns: Self::Stores<'w>, visit: &mut impl FnMut(&'w Store)) {
                visit(columns.store);
            }

            #[inline(always)]
            fn goes_by_row(columns: Columns<'_>) -> bool {
                columns.store.is_sparse()
            }

            #[inline]
            fn may_match(columns: Columns<'_>, archetype: ArchetypeId) -> bool {
                columns.store.may_be_in(archetype)
            }

            #[inline]
            unsafe fn start(columns: Columns<'_>, span: Span<'_>) -> Option<NonNull<T>> {
                // SAFETY: the store is `T`'s, and the span's first entity is where it says.
                unsafe { columns.typed::<T>(span.first, span.at) }
            }

            #[inline(always)]
            fn stampers<'w>(
                columns: Self::Stores<'w>,
                _: NonNull<T>,
                span: Span<'_>,
            ) -> Self::Stampers<'w> {
                if $writes { columns.store.stamper(span.first, span.at, span.entities.len()) } else { None }
            }

            #[inline(always)]
            fn each_stamper<'w>(stamper: Self::Stampers<'w>, visit: &mut impl FnMut(Stamper<'w>)) {
                stamper.filter(|_| $writes).map(visit);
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

impl<T: Component> Shared for &T {}
