//! Numbers that take no whole bytes. Each byte fills from its lowest bit.

use undangle::Result;

use crate::errors::malformed;

/// Gives the lowest `width` bits of a number.
fn lowest(number: u64, width: u32) -> u64 {
    number & u64::MAX.checked_shr(u64::BITS - width).unwrap_or(0)
}

#[derive(Default)]
pub(super) struct BitWriter {
    bytes: Vec<u8>,
    /// The bits that do not fill eight bytes yet, and how many they are.
    tail: u128,
    tail_len: u32,
}

/// A place that a [`BitWriter`] can go back to.
#[derive(Clone, Copy)]
pub(super) struct BitMark {
    bytes: usize,
    tail: u128,
    tail_len: u32,
}

impl BitWriter {
    /// Returns the bytes that it takes.
    pub(super) fn len(&self) -> usize {
        self.bytes.len() + self.tail_len.div_ceil(8) as usize
    }

    /// Adds the lowest `width` bits of a number.
    #[inline]
    pub(super) fn put(&mut self, number: u64, width: u32) {
        self.tail |= u128::from(lowest(number, width)) << self.tail_len;
        self.tail_len += width;
        if self.tail_len >= u64::BITS {
            self.bytes.extend((self.tail as u64).to_le_bytes());
            self.tail >>= u64::BITS;
            self.tail_len -= u64::BITS;
        }
    }

    #[inline]
    pub(super) fn put_flag(&mut self, flag: bool) {
        self.put(flag.into(), 1);
    }

    /// Adds a number below `u64::MAX` in Elias's gamma code, in which 0 takes one bit.
    #[inline]
    pub(super) fn put_count(&mut self, count: u64) {
        let width = (count + 1).ilog2();
        self.put(1 << width, width + 1);
        self.put(count + 1, width);
    }

    pub(super) fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_count(bytes.len() as u64);
        bytes.iter().for_each(|&byte| self.put(byte.into(), 8));
    }

    pub(super) fn mark(&self) -> BitMark {
        BitMark { bytes: self.bytes.len(), tail: self.tail, tail_len: self.tail_len }
    }

    pub(super) fn go_back(&mut self, mark: BitMark) {
        self.bytes.truncate(mark.bytes);
        (self.tail, self.tail_len) = (mark.tail, mark.tail_len);
    }

    pub(super) fn append_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.bytes);
        out.extend_from_slice(&self.tail.to_le_bytes()[..self.tail_len.div_ceil(8) as usize]);
    }
}

pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    /// The bits that have been taken from those and not given out, and how many they are.
    head: u128,
    head_len: u32,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, head: 0, head_len: 0 }
    }

    #[inline]
    pub(super) fn take(&mut self, width: u32) -> Result<u64> {
        while self.head_len < width {
            let byte = self.bytes.split_off_first().ok_or_else(|| malformed("it ends early"))?;
            self.head |= u128::from(*byte) << self.head_len;
            self.head_len += 8;
        }
        let number = lowest(self.head as u64, width);
        self.head >>= width;
        self.head_len -= width;
        Ok(number)
    }

    #[inline]
    pub(super) fn flag(&mut self) -> Result<bool> {
        Ok(self.take(1)? == 1)
    }

    pub(super) fn count<T: TryFrom<u64>>(&mut self) -> Result<T> {
        for width in 0..u64::BITS {
            if self.flag()? {
                let count = (1 << width | self.take(width)?) - 1;
                return T::try_from(count).map_err(|_| malformed("a number is out of range"));
            }
        }
        Err(malformed("a number is too long"))
    }

    pub(super) fn bytes(&mut self) -> Result<Vec<u8>> {
        let len: usize = self.count()?;
        (0..len).map(|_| self.take(8).map(|byte| byte as u8)).collect()
    }
}
