//! The filters that are known from their type alone, so that a system's parameter can name them.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use super::candidates::Span;
use super::filter::{ItemTest, RowTest};
use super::{Or, Terms};
use crate::columns::{ChangeMark, Recent, Stamp, Store};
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
///
/// ```
/// # use undangle::prelude::*;
/// struct Enemy;
/// struct Flying;
///
/// let mut world = World::new();
/// let (orc, _bat) = (world.spawn((Enemy,)), world.spawn((Enemy, Flying)));
/// let trapped = |on_foot: Query<Entity, (With<Enemy>, Without<Flying>)>| on_foot.single();
/// assert_eq!(world.run(trapped)??, orc);
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct With<T>(PhantomData<fn() -> T>);

/// A filter that keeps the entities that have no `T`. [`With`] has an example.
pub struct Without<T>(PhantomData<fn() -> T>);

/// A filter that keeps the entities that have gained a `T` since the system last ran.
///
/// ```
/// # use undangle::prelude::*;
/// struct Burning;
/// struct Flames;
///
/// fn ignite(caught: Query<Entity, Added<Burning>>, commands: &mut Commands) {
///     caught.for_each(|_| _ = commands.spawn((Flames,)));
/// }
///
/// let mut world = World::new();
/// world.add_system("ignite", ignite);
/// world.spawn((Burning,));
/// world.step(0.1)?;
/// world.step(0.1)?;
/// assert_eq!(world.query::<&Flames>().count(), 1);
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct Added<T>(PhantomData<fn() -> T>);

/// A filter that keeps the entities whose `T` has been added, overwritten or borrowed mutably since
/// the system last ran.
///
/// ```
/// # use undangle::prelude::*;
/// struct Health(u32);
/// struct Redraws(usize);
///
/// fn health_bars(hurt: Query<&Health, Changed<Health>>, mut redraws: ResMut<Redraws>) {
///     redraws.0 = hurt.count();
/// }
///
/// let mut world = World::new();
/// # world.insert_resource(Redraws(0));
/// world.add_system("health bars", health_bars);
/// let (orc, _elf) = (world.spawn((Health(10),)), world.spawn((Health(10),)));
/// world.step(0.1)?;
/// world.get_mut::<Health>(orc)?.0 -= 3;
/// world.step(0.1)?;
/// assert_eq!(world.resource::<Redraws>()?.0, 1);
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct Changed<T>(PhantomData<fn() -> T>);

/// Finds the store that a filter tests.
///
/// # Panics
/// If `T` is a borrow, as in hecs's `without::<&Health>()`, which would filter nothing here. A
/// `&'static str` is twice as wide, and passes.
#[inline]
fn filtered_store<T: Component>(storage: &Storage) -> Option<&Store> {
    let name = type_name::<T>();
    let is_borrow = name.starts_with('&') && size_of::<T>() == size_of::<usize>();
    assert!(
        !is_borrow && !name.starts_with("(&"),
        "a filter takes one component's own type, without `&`, and not `{name}`"
    );
    storage.store_of(TypeId::of::<T>())
}

/// Keeps the rows that have a `T`. The state is the store, which is `None` for a type that no
/// entity has ever had.
impl<T: Component> RowTest for With<T> {
    type State<'w> = Option<&'w Store>;
    type Rows<'w> = ();

    const TESTS_ROWS: bool = false;

    #[inline(always)]
    fn may_admit(store: &Option<&Store>, archetype: ArchetypeId) -> bool {
        store.is_some_and(|store| store.may_be_in(archetype))
    }

    #[inline]
    fn goes_by_row(store: &Option<&Store>) -> bool {
        store.is_some_and(Store::is_sparse)
    }

    #[inline(always)]
    fn rows<'w>(store: &Self::State<'w>, span: Span<'w>, _: ChangeMark) -> Option<Self::Rows<'w>> {
        (*store)?.contains(span.first, span.at).then_some(())
    }
}

impl<Q: Terms, T: Component> ItemTest<Q> for With<T> {}

impl<T: Component> FromType for With<T> {
    #[inline]
    fn state(storage: &Storage) -> Option<&Store> {
        filtered_store::<T>(storage)
    }

    fn each_demand(visit: &mut impl FnMut(&'static Descriptor, Demand)) {
        visit(Descriptor::of::<T>(), Demand::Present);
    }

    #[inline(always)]
    fn each_required<'w>(store: &Self::State<'w>, visit: &mut impl FnMut(&'w Store)) {
        store.map(visit);
    }
}

/// Implements the filter that is named after a [`Stamp`]. It is [`With`], and a test of that stamp.
macro_rules! implement_recent {
    ($Filter:ident) => {
        impl<T: Component> RowTest for $Filter<T> {
            type State<'w> = Option<&'w Store>;
            type Rows<'w> = Recent<'w>;

            #[inline(always)]
            fn may_admit(store: &Option<&Store>, archetype: ArchetypeId) -> bool {
                With::<T>::may_admit(store, archetype)
            }

            #[inline]
            fn goes_by_row(store: &Option<&Store>) -> bool {
                With::<T>::goes_by_row(store)
            }

            #[inline(always)]
            fn rows<'w>(
                store: &Self::State<'w>,
                span: Span<'w>,
                since: ChangeMark,
            ) -> Option<Self::Rows<'w>> {
                let store = With::<T>::rows(store, span, since).and(*store)?;
                let first = store.stamped_at(span.first, span.at);
                Some(store.changes.later_than(Stamp::$Filter, first, since))
            }

            #[inline(always)]
            fn admits(_: &Option<&Store>, recent: Recent<'_>, offset: usize) -> bool {
                recent.has(offset)
            }
        }

        impl<Q: Terms, T: Component> ItemTest<Q> for $Filter<T> {}

        impl<T: Component> FromType for $Filter<T> {
            #[inline]
            fn state(storage: &Storage) -> Option<&Store> {
                With::<T>::state(storage)
            }

            fn each_demand(visit: &mut impl FnMut(&'static Descriptor, Demand)) {
                With::<T>::each_demand(visit);
                visit(Descriptor::of::<T>(), Demand::Changes);
            }

            #[inline(always)]
            fn each_required<'w>(store: &Self::State<'w>, visit: &mut impl FnMut(&'w Store)) {
                With::<T>::each_required(store, visit);
            }
        }
    };
}
implement_recent!(Added);
implement_recent!(Changed);

impl<T: Component> RowTest for Without<T> {
    type State<'w> = Option<&'w Store>;
    type Rows<'w> = ();

    const TESTS_ROWS: bool = false;

    #[inline(always)]
    fn may_admit(store: &Option<&Store>, archetype: ArchetypeId) -> bool {
        store.is_none_or(|store| store.base_in(archetype).is_none())
    }

    #[inline]
    fn goes_by_row(store: &Option<&Store>) -> bool {
        With::<T>::goes_by_row(store)
    }

    #[inline(always)]
    fn rows<'w>(
        store: &Self::State<'w>,
        span: Span<'w>,
        since: ChangeMark,
    ) -> Option<Self::Rows<'w>> {
        With::<T>::rows(store, span, since).is_none().then_some(())
    }
}

impl<Q: Terms, T: Component> ItemTest<Q> for Without<T> {}

impl<T: Component> FromType for Without<T> {
    #[inline]
    fn state(storage: &Storage) -> Option<&Store> {
        filtered_store::<T>(storage)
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

        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($F: FromType),*> RowTest for Or<($($F,)*)> {
            type State<'w> = ($($F::State<'w>,)*);
            type Rows<'w> = ($(Option<$F::Rows<'w>>,)*);

            const TESTS_ROWS: bool = <($($F,)*)>::TESTS_ROWS;

            #[inline]
            fn may_admit(state: &Self::State<'_>, archetype: ArchetypeId) -> bool {
                false $(|| $F::may_admit(&state.$position, archetype))*
            }

            #[inline]
            fn goes_by_row(state: &Self::State<'_>) -> bool {
                <($($F,)*)>::goes_by_row(state)
            }

            #[inline]
            fn rows<'w>(
                state: &Self::State<'w>,
                span: Span<'w>,
                since: ChangeMark,
            ) -> Option<Self::Rows<'w>> {
                let rows = ($($F::rows(&state.$position, span, since),)*);
                (false $(|| rows.$position.is_some())*).then_some(rows)
            }

            #[inline]
            fn admits(state: &Self::State<'_>, rows: Self::Rows<'_>, offset: usize) -> bool {
                false $(|| rows.$position.is_some_and(|it| $F::admits(&state.$position, it, offset)))*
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
