//! Conditions that narrow a query without borrowing anything. They chain as tuples, so a query pays
//! only for those that it has.

use std::marker::PhantomData;

use super::Terms;
use crate::columns::ChangeMark;
use crate::entity::Entity;
use crate::slots::{ArchetypeId, Location};
use crate::storage::for_each_tuple;

/// The conditions that a `Query` has gathered. Name it as `impl Filter<Q>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    note = "a filter is `With<T>`, `Without<T>`, `Added<T>`, `Changed<T>`, a tuple of filters, or \
        an `Or` of such a tuple; terms go into the first parameter, as in `Query<(&A, &B)>`"
)]
pub trait Filter<Q: Terms>: ItemTest<Q> {}

impl<Q: Terms, F: ItemTest<Q>> Filter<Q> for F {}

/// One entity, as a filter sees it.
#[derive(Clone, Copy)]
pub struct Row {
    pub(crate) entity: Entity,
    pub(crate) location: Location,
    /// The moment from which changes count.
    pub(crate) since: ChangeMark,
}

/// The half of a [`Filter`] that is asked before any value is touched. So it can keep a query off
/// the rows that another has borrowed. The defaults admit everything.
pub trait RowTest {
    /// What the filter needs at run time.
    type State<'w>;

    /// Whether the other half needs a row's item. If not, asking about a row borrows no value.
    const LOOKS_AT_ITEMS: bool = false;

    /// False only if no entity of the archetype passes. It is exact unless the filter
    /// [goes by row](Self::goes_by_row).
    #[inline]
    fn may_admit(_: &Self::State<'_>, _: ArchetypeId) -> bool {
        true
    }

    /// Whether the filter can tell two entities of one archetype apart.
    #[inline]
    fn goes_by_row(_: &Self::State<'_>) -> bool {
        true
    }

    #[inline]
    fn admits(_: &Self::State<'_>, _: Row) -> bool {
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
            fn admits(state: &Self::State<'_>, row: Row) -> bool {
                true $(&& $F::admits(&state.$position, row))*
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

    #[inline]
    fn admits(test: &T, row: Row) -> bool {
        test(row.entity)
    }
}

impl<Q: Terms, T: Fn(Entity) -> bool> ItemTest<Q> for EntityTest<T> {}

/// Keeps the entities for whose item a function holds.
pub(crate) struct Predicate<P>(PhantomData<P>);

impl<P> RowTest for Predicate<P> {
    type State<'w> = P;

    const LOOKS_AT_ITEMS: bool = true;
}

impl<Q: Terms, P: Fn(&Q::Item<'_>) -> bool> ItemTest<Q> for Predicate<P> {
    #[inline]
    fn admits_item(predicate: &P, item: &Q::Item<'_>) -> bool {
        predicate(item)
    }
}
