//! Structs of terms, as `#[derive(Query)]` describes them. The derive writes no `unsafe`.

use std::marker::PhantomData;

use super::{Fetch, Shared, Terms};
use crate::columns::{ChangeMark, Stamper, Store};
use crate::descriptor::Descriptor;
use crate::query::candidates::Span;
use crate::slots::ArchetypeId;
use crate::storage::Storage;

/// A struct whose fields are terms.
pub trait TermStruct {
    /// The types of its fields, as a tuple.
    type Fields: Terms;
    /// The struct, borrowing for `'a`.
    type Struct<'a>;

    /// Builds the struct from one entity's items.
    fn from_items<'a>(items: <Self::Fields as Terms>::Item<'a>) -> Self::Struct<'a>;
}

/// The type of a field of such a struct.
pub trait TermField {
    /// The same type. Naming it is an error unless it is a term.
    type Term: Terms;
}

impl<Q: Terms> TermField for Q {
    type Term = Q;
}

/// Fetches the fields of the struct `S`, and then builds it.
pub struct Named<S>(PhantomData<fn() -> S>);

type Fields<S> = <<S as TermStruct>::Fields as Terms>::Fetch;

impl<S: TermStruct> Shared for Named<S> where Fields<S>: Shared {}

impl<S: TermStruct + 'static> Fetch for Named<S> {
    type Item<'a> = S::Struct<'a>;
    type Slice<'a> = <Fields<S> as Fetch>::Slice<'a>;
    type Stores<'w> = <Fields<S> as Fetch>::Stores<'w>;
    type Start = <Fields<S> as Fetch>::Start;
    type Stampers<'w> = <Fields<S> as Fetch>::Stampers<'w>;

    #[inline]
    fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool)) {
        Fields::<S>::each_borrow(visit);
    }

    #[inline]
    fn each_needed(visit: &mut impl FnMut(&'static Descriptor)) {
        Fields::<S>::each_needed(visit);
    }

    #[inline]
    fn stores(storage: &Storage, now: ChangeMark) -> Option<Self::Stores<'_>> {
        Fields::<S>::stores(storage, now)
    }

    #[inline]
    fn each_required<'w>(stores: Self::Stores<'w>, visit: &mut impl FnMut(&'w Store)) {
        Fields::<S>::each_required(stores, visit);
    }

    #[inline]
    fn goes_by_row(stores: Self::Stores<'_>) -> bool {
        Fields::<S>::goes_by_row(stores)
    }

    #[inline]
    fn may_match(stores: Self::Stores<'_>, archetype: ArchetypeId) -> bool {
        Fields::<S>::may_match(stores, archetype)
    }

    #[inline]
    unsafe fn start(stores: Self::Stores<'_>, span: Span<'_>) -> Option<Self::Start> {
        // SAFETY: the caller's promise carries over.
        unsafe { Fields::<S>::start(stores, span) }
    }

    #[inline(always)]
    fn stampers<'w>(
        stores: Self::Stores<'w>,
        start: Self::Start,
        span: Span<'_>,
    ) -> Self::Stampers<'w> {
        Fields::<S>::stampers(stores, start, span)
    }

    #[inline(always)]
    fn each_stamper<'w>(stampers: Self::Stampers<'w>, visit: &mut impl FnMut(Stamper<'w>)) {
        Fields::<S>::each_stamper(stampers, visit);
    }

    #[inline]
    unsafe fn item<'a>(start: Self::Start, offset: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise carries over.
        S::from_items(unsafe { Fields::<S>::item(start, offset) })
    }

    #[inline]
    unsafe fn slice<'a>(start: Self::Start, len: usize) -> Self::Slice<'a> {
        // SAFETY: the caller's promise carries over.
        unsafe { Fields::<S>::slice(start, len) }
    }

    #[inline]
    fn start_of(slice: Self::Slice<'_>) -> Self::Start {
        Fields::<S>::start_of(slice)
    }
}
