//! The filters that are known from their type alone, so that a system's parameter can name them.

use std::any::TypeId;
use std::marker::PhantomData;

use super::filter::{ItemTest, Row, RowTest};
use super::{Or, Terms};
use crate::columns::Store;
use crate::descriptor::{Component, Descriptor};
use crate::slots::ArchetypeId;
use crate::storage::{Storage, for_each_tuple};

/// A filter that can be written as a type: [`With`], [`Without`], [`Added`], [`Changed`], a tuple of
/// filters that all must pass, or an [`Or`] of a tuple of which one must.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter that a type can name",
    note = "such a filter is `With<T>`, `Without<T>`, `Added<T>`, `Changed<T>`, a tuple of filters, \
        or an `Or` of such a tuple"
)]
pub trait TypeFilter: FromType {}

impl<F: FromType> TypeFilter for F {}

/// The sealed half of [`TypeFilter`].
pub trait FromType: RowTest + 'static {
    fn state(storage: &Storage) -> Self::State<'_>;

    /// Tells each thing that the filter asks about a component.
    fn each_demand(visit: &mut impl FnMut(&'static Descriptor, Demand));

    /// Gives the store of each type that every entity that passes has.
    fn each_required<'w>(_: &Self::State<'w>, _: &mut impl FnMut(&'w Store)) {}
}

/// What a filter asks about one component.
#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    /// Every entity that passes has it.
    Present,
    /// No entity that passes has it.
    Absent,
    /// The filter reads its stamps.
    Changes,
}

/// A filter that keeps the entities that have a `T`, without borrowing it.
pub struct With<T>(PhantomData<fn() -> T>);

/// A filter that keeps the entities that have no `T`.
pub struct Without<T>(PhantomData<fn() -> T>);

/// A filter that keeps the entities that have gained a `T` since the system last ran.
pub struct Added<T>(PhantomData<fn() -> T>);

/// A filter that keeps the entities whose `T` has been added, overwritten or borrowed mutably since
/// the system last ran.
pub struct Changed<T>(PhantomData<fn() -> T>);

/// Implements a filter that passes only entities with a `T`. Its state is the store, which is `None`
/// for a type that no entity has ever had.
macro_rules! implement_requiring {
    ($Filter:ident $(, $is_recent:ident)?) => {
        impl<T: Component> RowTest for $Filter<T> {
            type State<'w> = Option<&'w Store>;

            #[inline(always)]
            fn may_admit(store: &Option<&Store>, archetype: ArchetypeId) -> bool {
                store.is_some_and(|store| store.may_be_in(archetype))
            }

            #[inline]
            fn goes_by_row(store: &Option<&Store>) -> bool {
                Self::READS_STAMPS || store.is_some_and(Store::is_sparse)
            }

            #[inline(always)]
            fn admits(store: &Option<&Store>, row: Row) -> bool {
                store.is_some_and(|store| {
                    store.contains(row.entity, row.location)
                        $(&& store.$is_recent(row.entity, row.since))?
                })
            }
        }

        impl<Q: Terms, T: Component> ItemTest<Q> for $Filter<T> {}

        impl<T: Component> FromType for $Filter<T> {
            #[inline]
            fn state(storage: &Storage) -> Option<&Store> {
                storage.store_of(TypeId::of::<T>())
            }

            fn each_demand(visit: &mut impl FnMut(&'static Descriptor, Demand)) {
                visit(Descriptor::of::<T>(), Demand::Present);
                if Self::READS_STAMPS {
                    visit(Descriptor::of::<T>(), Demand::Changes);
                }
            }

            #[inline(always)]
            fn each_required<'w>(store: &Self::State<'w>, visit: &mut impl FnMut(&'w Store)) {
                store.map(visit);
            }
        }

        impl<T> $Filter<T> {
            const READS_STAMPS: bool = !stringify!($($is_recent)?).is_empty();
        }
    };
}
implement_requiring!(With);
implement_requiring!(Added, added_since);
implement_requiring!(Changed, changed_since);

impl<T: Component> RowTest for Without<T> {
    type State<'w> = Option<&'w Store>;

    #[inline(always)]
    fn may_admit(store: &Option<&Store>, archetype: ArchetypeId) -> bool {
        store.is_none_or(|store| store.base_in(archetype).is_none())
    }

    #[inline]
    fn goes_by_row(store: &Option<&Store>) -> bool {
        store.is_some_and(Store::is_sparse)
    }

    #[inline(always)]
    fn admits(store: &Option<&Store>, row: Row) -> bool {
        store.is_none_or(|store| !store.contains(row.entity, row.location))
    }
}

impl<Q: Terms, T: Component> ItemTest<Q> for Without<T> {}

impl<T: Component> FromType for Without<T> {
    #[inline]
    fn state(storage: &Storage) -> Option<&Store> {
        storage.store_of(TypeId::of::<T>())
    }

    fn each_demand(visit: &mut impl FnMut(&'static Descriptor, Demand)) {
        visit(Descriptor::of::<T>(), Demand::Absent);
    }
}

macro_rules! implement_tuple {
    ($($F:ident $position:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($F: FromType),*> FromType for ($($F,)*) {
            #[inline]
            fn state(storage: &Storage) -> Self::State<'_> {
                ($($F::state(storage),)*)
            }

            fn each_demand(visit: &mut impl FnMut(&'static Descriptor, Demand)) {
                $($F::each_demand(visit);)*
            }

            #[inline(always)]
            fn each_required<'w>(state: &Self::State<'w>, visit: &mut impl FnMut(&'w Store)) {
                $($F::each_required(&state.$position, visit);)*
            }
        }

        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($F: FromType),*> RowTest for Or<($($F,)*)> {
            type State<'w> = ($($F::State<'w>,)*);

            #[inline]
            fn may_admit(state: &Self::State<'_>, archetype: ArchetypeId) -> bool {
                false $(|| $F::may_admit(&state.$position, archetype))*
            }

            #[inline]
            fn goes_by_row(state: &Self::State<'_>) -> bool {
                <($($F,)*)>::goes_by_row(state)
            }

            #[inline]
            fn admits(state: &Self::State<'_>, row: Row) -> bool {
                false $(|| $F::admits(&state.$position, row))*
            }
        }

        impl<Q: Terms, $($F: FromType),*> ItemTest<Q> for Or<($($F,)*)> {}

        impl<$($F: FromType),*> FromType for Or<($($F,)*)> {
            #[inline]
            fn state(storage: &Storage) -> Self::State<'_> {
                <($($F,)*)>::state(storage)
            }

            /// What one filter says of the entities that pass it need not hold for the others'.
            fn each_demand(visit: &mut impl FnMut(&'static Descriptor, Demand)) {
                <($($F,)*)>::each_demand(&mut |ty, demand| {
                    if demand == Demand::Changes {
                        visit(ty, demand);
                    }
                });
            }
        }
    };
}
for_each_tuple!(implement_tuple);
