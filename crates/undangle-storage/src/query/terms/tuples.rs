//! Tuples of terms, which match where all of them do.

use super::{Fetch, Shared, Terms};
use crate::columns::{ChangeMark, Stamper, Store};
use crate::descriptor::Descriptor;
use crate::query::blocks;
use crate::query::candidates::Span;
use crate::slots::ArchetypeId;
use crate::storage::{Storage, for_each_tuple};

macro_rules! implement_tuple {
    ($($Q:ident $position:tt),*) => {
        impl<$($Q: Terms),*> Terms for ($($Q,)*) {
            type Item<'a> = ($($Q::Item<'a>,)*);
            type Fetch = ($($Q::Fetch,)*);
        }

        impl<$($Q: Shared),*> Shared for ($($Q,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($Q: Fetch),*> Fetch for ($($Q,)*) {
            type Item<'a> = ($($Q::Item<'a>,)*);
            type Slice<'a> = ($($Q::Slice<'a>,)*);
            type Stores<'w> = ($($Q::Stores<'w>,)*);
            type Start = ($($Q::Start,)*);
            type Stampers<'w> = ($($Q::Stampers<'w>,)*);

            #[inline]
            fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool)) {
                $($Q::each_borrow(visit);)*
            }

            #[inline]
            fn each_needed(visit: &mut impl FnMut(&'static Descriptor)) {
                $($Q::each_needed(visit);)*
            }

            #[inline]
            fn stores(storage: &Storage, now: ChangeMark) -> Option<Self::Stores<'_>> {
                Some(($($Q::stores(storage, now)?,)*))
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
                span: Span<'_>,
            ) -> Option<Self::Start> {
                // SAFETY: the caller's promise carries over.
                unsafe { Some(($($Q::start(stores.$position, span)?,)*)) }
            }

            #[inline(always)]
            fn stampers<'w>(
                stores: Self::Stores<'w>,
                start: Self::Start,
                span: Span<'_>,
            ) -> Self::Stampers<'w> {
                ($($Q::stampers(stores.$position, start.$position, span),)*)
            }

            #[inline(always)]
            fn each_stamper<'w>(stampers: Self::Stampers<'w>, visit: &mut impl FnMut(Stamper<'w>)) {
                $($Q::each_stamper(stampers.$position, visit);)*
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
                unsafe fn apart<'a, $($Q: Fetch,)* Total>(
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
