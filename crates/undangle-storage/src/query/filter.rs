//! Conditions that narrow a query without borrowing anything. They chain as tuples, so a query pays
//! only for those that it has.

use std::marker::PhantomData;

use super::Terms;
use super::candidates::Span;
use crate::columns::ChangeMark;
use crate::entity::Entity;
use crate::slots::ArchetypeId;
use crate::storage::for_each_tuple;

/// The conditions that a `Query` has gathered. Name it as `impl Filter<Q>`.
///
/// ```
/// # use undangle::{prelude::*, Filter};
/// struct Health(u32);
///
/// fn total<'a>(units: Query<'_, &'a Health, impl Filter<&'a Health>>) -> u32 {
///     units.into_iter().map(|health| health.0).sum()
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([(Health(2),), (Health(9),)]);
/// assert_eq!(total(world.query::<&Health>().filter(|health| health.0 > 5)), 9);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    note = "a filter is `With<T>`, `Without<T>`, `Added<T>`, `Changed<T>`, a tuple of filters, or \
        an `Or` of such a tuple; terms go into the first parameter, as in `Query<(&A, &B)>`"
)]
pub trait Filter<Q: Terms>: ItemTest<Q> {}

impl<Q: Terms, F: ItemTest<Q>> Filter<Q> for F {}

/// The half of a [`Filter`] that is asked before any value is touched. So it can keep a query off
/// the rows that another has borrowed. The defaults admit everything.
pub trait RowTest {
    /// What the filter needs at run time.
    type State<'w>;
    /// What it has found out about one run, to test its rows by.
    type Rows<'w>: Copy;

    /// Whether it can tell the rows of one run apart.
    const TESTS_ROWS: bool = true;
    /// Whether the other half needs a row's item. If not, asking about a row borrows no value.
    const LOOKS_AT_ITEMS: bool = false;

    /// False only if no entity of the archetype passes.
    #[inline]
    fn may_admit(_: &Self::State<'_>, _: ArchetypeId) -> bool {
        true
    }

    /// Whether runs must be single rows, because it asks about a sparse component.
    #[inline]
    fn goes_by_row(_: &Self::State<'_>) -> bool {
        false
    }

    /// Looks at a run, and gives `None` if none of its rows can pass. Changes count from `since`.
    fn rows<'w>(
        state: &Self::State<'w>,
        span: Span<'w>,
        since: ChangeMark,
    ) -> Option<Self::Rows<'w>>;

    /// Whether the row at `offset` in that run passes.
    #[inline]
    fn admits(_: &Self::State<'_>, _: Self::Rows<'_>, _offset: usize) -> bool {
        true
    }
}

/// The half of a [`Filter`] that looks at the items of the rows that the other half has admitted.
pub trait ItemTest<Q: Terms>: RowTest {
    #[inline]
    fn admits_item(_: &Self::State<'_>, _: &Q::Item<'_>) -> bool {
        true
    }
}

macro_rules! implement_all_of {
    ($($F:ident $position:tt),*) => {
        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($F: RowTest),*> RowTest for ($($F,)*) {
            type State<'w> = ($($F::State<'w>,)*);
            type Rows<'w> = ($($F::Rows<'w>,)*);

            const TESTS_ROWS: bool = false $(|| $F::TESTS_ROWS)*;
            const LOOKS_AT_ITEMS: bool = false $(|| $F::LOOKS_AT_ITEMS)*;

            #[inline(always)]
            fn may_admit(state: &Self::State<'_>, archetype: ArchetypeId) -> bool {
                true $(&& $F::may_admit(&state.$position, archetype))*
            }

            #[inline(always)]
            fn goes_by_row(state: &Self::State<'_>) -> bool {
                false $(|| $F::goes_by_row(&state.$position))*
            }

            #[inline(always)]
            fn rows<'w>(
                state: &Self::State<'w>,
                span: Span<'w>,
                since: ChangeMark,
            ) -> Option<Self::Rows<'w>> {
                Some(($($F::rows(&state.$position, span, since)?,)*))
            }

            #[inline(always)]
            fn admits(state: &Self::State<'_>, rows: Self::Rows<'_>, offset: usize) -> bool {
                true $(&& $F::admits(&state.$position, rows.$position, offset))*
            }
        }

        #[allow(unused_variables, reason = "the empty tuple")]
        impl<Q: Terms, $($F: ItemTest<Q>),*> ItemTest<Q> for ($($F,)*) {
            #[inline]
            fn admits_item(state: &Self::State<'_>, item: &Q::Item<'_>) -> bool {
                true $(&& $F::admits_item(&state.$position, item))*
            }
        }
    };
}
for_each_tuple!(implement_all_of);

/// Keeps the entities for which a function holds.
pub(crate) struct EntityTest<T>(PhantomData<T>);

impl<T: Fn(Entity) -> bool> RowTest for EntityTest<T> {
    type State<'w> = T;
    type Rows<'w> = &'w [Entity];

    #[inline]
    fn rows<'w>(_: &T, span: Span<'w>, _: ChangeMark) -> Option<Self::Rows<'w>> {
        Some(span.entities)
    }

    #[inline]
    fn admits(test: &T, entities: &[Entity], offset: usize) -> bool {
        test(entities[offset])
    }
}

impl<Q: Terms, T: Fn(Entity) -> bool> ItemTest<Q> for EntityTest<T> {}

/// Keeps the entities for whose item a function holds.
pub(crate) struct Predicate<P>(PhantomData<P>);

impl<P> RowTest for Predicate<P> {
    type State<'w> = P;
    type Rows<'w> = ();

    const LOOKS_AT_ITEMS: bool = true;

    #[inline]
    fn rows<'w>(_: &P, _: Span<'w>, _: ChangeMark) -> Option<Self::Rows<'w>> {
        Some(())
    }
}

impl<Q: Terms, P: Fn(&Q::Item<'_>) -> bool> ItemTest<Q> for Predicate<P> {
    #[inline]
    fn admits_item(predicate: &P, item: &Q::Item<'_>) -> bool {
        predicate(item)
    }
}
