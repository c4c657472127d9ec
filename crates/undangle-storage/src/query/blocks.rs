//! Looping four rows at a time.
//!
//! The compiler vectorises no loop over values such as three floats, which fill no register. Four
//! of them fill three, and it sees that once the four rows stand side by side in the code.

use super::terms::Fetch;

pub(crate) const BLOCK: usize = 4;

/// Whether `Q` writes a small type of an odd size. Any other loop is at least as fast row by row.
/// It folds to a constant.
#[inline(always)]
pub(crate) fn are_faster_for<Q: Fetch>() -> bool {
    let mut found = false;
    Q::each_borrow(&mut |info, mutable| {
        found |= mutable && matches!(info.layout.size(), 12 | 20 | 24 | 28);
    });
    found
}

/// Folds the whole blocks among the first `len` rows, in order.
///
/// # Safety
/// As for [`Fetch::slice`].
#[inline(always)]
pub(crate) unsafe fn fold<'a, Q: Fetch, Total>(
    start: Q::Start,
    len: usize,
    init: Total,
    f: &mut impl FnMut(Total, Q::Item<'a>) -> Total,
) -> Total {
    let mut total = init;
    for block in 0..len / BLOCK {
        for place in 0..BLOCK {
            // SAFETY: the row is below `len`, and is lent once.
            total = f(total, unsafe { Q::item(start, block * BLOCK + place) });
        }
    }
    total
}

/// # Safety
/// The column has `len` rows.
#[inline(never)]
pub(crate) unsafe fn fold_one_column<'a, Q: Fetch, Total>(
    column: Q::Slice<'a>,
    len: usize,
    init: Total,
    f: &mut impl FnMut(Total, Q::Item<'a>) -> Total,
) -> Total {
    // SAFETY: the column, which is given up here, holds the rows for `'a`.
    unsafe { fold::<Q, _>(Q::start_of(column), len, init, f) }
}
