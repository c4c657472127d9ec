//! The plain terms: the entity itself, `&T` and `&mut T`.

use std::any::TypeId;
use std::ptr::NonNull;
use std::slice;

use super::{Fetch, Shared, Terms};
use crate::columns::{ChangeMark, Store};
use crate::descriptor::{Component, Descriptor};
use crate::entity::Entity;
use crate::slots::{ArchetypeId, Location};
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
    unsafe fn start((): (), entities: &[Entity], _: Location) -> Option<Self::Start> {
        Some(NonNull::from(entities).cast())
    }

    #[inline]
    fn note_lent((): (), _: Self::Start, _: Entity, _: ChangeMark) {}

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
            type Stores<'w> = &'w Store;
            type Start = NonNull<T>;

            #[inline]
            fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool)) {
                visit(Descriptor::of::<T>(), $writes);
            }

            #[inline]
            fn each_needed(visit: &mut impl FnMut(&'static Descriptor)) {
                visit(Descriptor::of::<T>());
            }

            #[inline]
            fn stores(storage: &Storage, _: ChangeMark) -> Option<&Store> {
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
            fn note_lent(store: &Store, _: NonNull<T>, entity: Entity, now: ChangeMark) {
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

impl<T: Component> Shared for &T {}
