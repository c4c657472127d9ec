//! The value of a part, with its numbers apart from the rest.

use std::sync::Arc;

use smallvec::SmallVec;
use undangle::Result;

use super::{Put, Reader};

/// Most changes leave a value's layout as it was, and then only its numbers need to cross.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Packed {
    /// Its tags, strings and references.
    pub(crate) layout: SmallVec<[u8; 16]>,
    pub(crate) numbers: Numbers,
}

/// Each has the bits of an integer or of a float.
#[derive(Clone, Default)]
pub(crate) struct Numbers {
    pub(crate) bits: SmallVec<[u64; 3]>,
    /// What each has been gaining from stamp to stamp, if any has done so steadily. They only serve to tell
    /// later numbers in fewer bits.
    pub(crate) trends: Option<Arc<[u64]>>,
}

/// Trends are no part of a value.
impl PartialEq for Numbers {
    fn eq(&self, other: &Self) -> bool {
        self.bits == other.bits
    }
}

impl Numbers {
    #[inline]
    pub(crate) fn trend(&self, position: usize) -> u64 {
        self.trends.as_ref().and_then(|trends| trends.get(position)).copied().unwrap_or(0)
    }

    pub(crate) fn set_trends(&mut self, trends: &[u64]) {
        self.trends = trends.iter().any(|&trend| trend != 0).then(|| trends.into());
    }

    /// Gives what a number will be after so many stamps, if its trend holds.
    #[inline]
    pub(crate) fn extrapolate(&self, position: usize, stamps: u64) -> u64 {
        self.bits[position].wrapping_add(self.trend(position).wrapping_mul(stamps))
    }
}

impl Packed {
    /// Returns the most bytes that its content takes.
    pub(crate) fn size(&self) -> usize {
        self.layout.len() + size_of_val(&self.numbers.bits[..])
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let Numbers { bits, trends } = &self.numbers;
        out.put_bytes(&self.layout);
        out.put_size(2 * bits.len() + usize::from(trends.is_some()));
        bits.iter().chain(trends.as_deref().unwrap_or_default()).for_each(|&it| out.put_signed(it));
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (layout, code) = (reader.bytes()?.into(), reader.number::<usize>()?);
        let mut read_all =
            || (0..code / 2).map(|_| reader.signed()).collect::<Result<SmallVec<_>>>();
        let mut numbers = Numbers { bits: read_all()?, trends: None };
        if code % 2 == 1 {
            numbers.set_trends(&read_all()?);
        }
        Ok(Self { layout, numbers })
    }
}
