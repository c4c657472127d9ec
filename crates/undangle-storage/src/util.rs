//! Small functions that several modules share.

use smallbox::{SmallBox, smallbox, space};

/// The element of a side table at `index`, which first grows to reach it.
#[inline]
pub fn grow_to<T>(table: &mut Vec<T>, index: usize, filler: impl FnMut() -> T) -> &mut T {
    #[cold]
    fn grow<T>(table: &mut Vec<T>, len: usize, filler: impl FnMut() -> T) {
        // Slots fill in order, so some slack saves most of these calls.
        table.resize_with(len.next_multiple_of(64).min(table.capacity()).max(len), filler);
    }

    if index >= table.len() {
        grow(table, index + 1, filler);
    }
    &mut table[index]
}

/// The numbers of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(lowest)
    })
}

/// Marks the branch that calls it as the less likely, so that the other one runs straight through.
#[cold]
#[inline]
pub fn rarely() {}

/// A closure that needs no allocation if it captures no more than two words.
pub type SmallClosure<W, A, R> = SmallBox<dyn FnMut(&mut W, A) -> R + Send, space::S2>;

/// Makes a [`SmallClosure`]. It is here because the macro that does so contains `unsafe`.
#[inline]
pub fn small_closure<W, A, R>(
    closure: impl FnMut(&mut W, A) -> R + Send + 'static,
) -> SmallClosure<W, A, R> {
    smallbox!(closure)
}
