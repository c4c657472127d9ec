//! What a query asks of each entity, and how that is fetched.

mod borrows;
mod lazy;
mod named;
mod optional;
mod tuples;

use std::any::TypeId;

pub use self::lazy::Mut;
pub use self::named::{Named, TermField, TermStruct};
pub use self::optional::{Has, Or};
use super::blocks;
use crate::columns::{ChangeMark, Stamper, Store};
use crate::descriptor::Descriptor;
use crate::query::candidates::Span;
use crate::slots::ArchetypeId;
use crate::storage::Storage;

/// What a query yields for each entity: `&T`, `&mut T`, [`Mut<T>`], [`Entity`](crate::Entity), [`Has<T>`], an
/// `Option` or an [`Or`] of terms, a tuple of up to 12 terms, or a struct that derives `Query`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a term of a query",
    note = "to borrow a component write `&T` or `&mut T`; the other terms are `Mut<T>`, `Entity`, \
        `Has<T>`, `Option<_>`, `Or<_, _>`, tuples of up to 12, and structs that derive `Query`"
)]
pub trait Terms {
    /// What one entity gives, borrowed for `'a`.
    type Item<'a>;

    #[doc(hidden)]
    type Fetch: for<'a> Fetch<Item<'a> = Self::Item<'a>>;
}

/// Terms that write nothing, which a shared world can lend.
#[diagnostic::on_unimplemented(
    message = "`{Self}` borrows mutably, which needs `World::query` and a mutable world"
)]
pub trait ReadOnly: Terms<Fetch: Shared> {}

impl<Q: Terms<Fetch: Shared>> ReadOnly for Q {}

/// The sealed half of [`ReadOnly`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` borrows mutably, which needs a mutable world or a mutable query",
    note = "use `query` for `query_ref`, `get_mut` for `get`, or `iter_mut` for `iter`"
)]
pub trait Shared {}

/// The rows of a run, as one slice for each term.
pub type Slices<'a, Q> = <<Q as Terms>::Fetch as Fetch>::Slice<'a>;

pub(super) type Stores<'w, Q> = <<Q as Terms>::Fetch as Fetch>::Stores<'w>;

/// The sealed half of [`Terms`]. It works on runs: rows that lie side by side in every column.
pub trait Fetch: Sized + 'static {
    type Item<'a>;
    type Slice<'a>;
    /// The stores of the components, looked up once per query.
    type Stores<'w>: Copy + Sync;
    /// The addresses of a run's first row.
    type Start: Copy;
    /// What marks the rows of a run as changed.
    type Stampers<'w>: Copy;

    /// Names each type borrowed, and whether mutably.
    fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool));

    /// Names each type that every match has.
    fn each_needed(visit: &mut impl FnMut(&'static Descriptor));

    /// Looks up the stores, for a query whose changes are stamped `now`. It is `None` if a required
    /// component has never been used, so that nothing can match.
    fn stores(storage: &Storage, now: ChangeMark) -> Option<Self::Stores<'_>>;

    /// Gives the store of each of the types of [`each_needed`](Self::each_needed), in their order.
    fn each_required<'w>(stores: Self::Stores<'w>, visit: &mut impl FnMut(&'w Store));

    /// Whether runs must be single rows, because a sparse term's rows lie elsewhere.
    fn goes_by_row(stores: Self::Stores<'_>) -> bool;

    fn may_match(stores: Self::Stores<'_>, archetype: ArchetypeId) -> bool;

    /// The start of a span's run, if that matches.
    ///
    /// # Safety
    /// The span is one of the storage that the stores are of.
    unsafe fn start(stores: Self::Stores<'_>, span: Span<'_>) -> Option<Self::Start>;

    /// What stamps the run that `start` has found, whose span is given again.
    fn stampers<'w>(
        stores: Self::Stores<'w>,
        start: Self::Start,
        span: Span<'_>,
    ) -> Self::Stampers<'w>;

    /// Gives the stamper of each tracked type that an item borrows mutably.
    fn each_stamper<'w>(stampers: Self::Stampers<'w>, visit: &mut impl FnMut(Stamper<'w>));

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

/// Whether `Q` borrows a type in a way that clashes with another borrow of it, which `writes` or
/// only reads. For a known type it folds to a constant.
#[inline(always)]
pub(crate) fn clashes<Q: Fetch>(ty: TypeId, writes: bool) -> bool {
    let mut found = false;
    Q::each_borrow(&mut |info, mutable| found |= (mutable || writes) && info.id == ty);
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

/// The store of a type, if every match of `Q` has that. For a known type it folds to one of `stores`.
#[inline(always)]
pub(crate) fn store_among<'w, Q: Fetch>(stores: Q::Stores<'w>, ty: TypeId) -> Option<&'w Store> {
    let (mut positions, mut wanted) = (0_usize.., None);
    Q::each_needed(&mut |info| wanted = positions.next().filter(|_| info.id == ty).or(wanted));
    let (mut positions, mut found) = (0_usize.., None);
    Q::each_required(stores, &mut |store| {
        if positions.next() == wanted {
            found = Some(store);
        }
    });
    found
}
