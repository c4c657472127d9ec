//! The value of a part, with its numbers apart from the rest.

use smallvec::SmallVec;
use undangle::Result;

use super::{Put, Reader};

/// Each has the bits of an integer or of a float.
pub(crate) type Numbers = SmallVec<[u64; 3]>;

/// Most changes leave a value's layout as it was, and then only its numbers need to cross.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Packed {
    /// Its tags, strings and references.
    pub(crate) layout: SmallVec<[u8; 16]>,
    pub(crate) numbers: Numbers,
}

impl Packed {
    /// Returns the most bytes that its content takes.
    pub(crate) fn size(&self) -> usize {
        self.layout.len() + size_of_val(&self.numbers[..])
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.put_bytes(&self.layout);
        out.put_size(self.numbers.len());
        self.numbers.iter().for_each(|&number| out.put_signed(number));
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (layout, count) = (reader.bytes()?.into(), reader.number::<usize>()?);
        Ok(Self { layout, numbers: (0..count).map(|_| reader.signed()).collect::<Result<_>>()? })
    }
}
