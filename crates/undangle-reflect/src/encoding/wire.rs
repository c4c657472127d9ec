//! The numbers, texts and lists that a save is made of.

use std::fmt::Display;

use undangle_storage::{Error, ErrorKind, Result};

/// The first byte of each value.
pub(crate) mod tag {
    pub(crate) const NIL: u8 = 0;
    pub(crate) const FALSE: u8 = 1;
    pub(crate) const TRUE: u8 = 2;
    pub(crate) const WHOLE: u8 = 3;
    pub(crate) const NEGATIVE: u8 = 4;
    pub(crate) const F32: u8 = 5;
    pub(crate) const F64: u8 = 6;
    pub(crate) const TEXT: u8 = 7;
    pub(crate) const BYTES: u8 = 8;
    pub(crate) const SOME: u8 = 9;
    pub(crate) const LIST: u8 = 10;
    pub(crate) const MAP: u8 = 11;
    pub(crate) const END: u8 = 12;
    pub(crate) const RECORD: u8 = 13;
    pub(crate) const ENTITY: u8 = 14;
    pub(crate) const INSTANCE: u8 = 15;
    pub(crate) const TABLE: u8 = 16;
}

/// The error for bytes that no sound save has.
#[cold]
pub fn damaged(reason: impl Display) -> Error {
    Error::new(ErrorKind::Damaged, format_args!("the save is damaged: {reason}"))
}

/// Codes the difference of two numbers, so that a small one in either direction is small.
#[inline]
pub fn zigzag(earlier: u64, later: u64) -> u64 {
    let difference = later.wrapping_sub(earlier) as i64;
    (difference << 1 ^ difference >> 63) as u64
}

/// The inverse of [`zigzag`].
#[inline]
pub fn unzigzag(earlier: u64, coded: u64) -> u64 {
    earlier.wrapping_add(coded >> 1 ^ (coded & 1).wrapping_neg())
}

/// The bytes that have been written.
#[derive(Default)]
pub struct Output(pub Vec<u8>);

impl Output {
    /// Writes one byte.
    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    /// Writes bytes, without their length.
    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Writes a whole number: seven bits a byte, the lowest first; the top bit says that more follow.
    #[inline]
    pub fn number(&mut self, number: impl Into<u128>) {
        match number.into() {
            small @ ..0x80 => self.byte(small as u8),
            large => self.long_number(large),
        }
    }

    /// Writes two whole numbers.
    #[inline]
    pub fn pair(&mut self, numbers: [u64; 2]) {
        match numbers {
            [a @ ..0x80, b @ ..0x80] => self.raw(&[a as u8, b as u8]),
            _ => numbers.into_iter().for_each(|number| self.number(number)),
        }
    }

    fn long_number(&mut self, mut rest: u128) {
        while rest >= 0x80 {
            self.byte(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.byte(rest as u8);
    }

    /// Writes a length or a position.
    #[inline]
    pub fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    /// Writes a float in eight bytes.
    #[inline]
    pub fn float(&mut self, number: f64) {
        self.raw(&number.to_le_bytes());
    }

    /// Writes bytes after their length.
    #[inline]
    pub fn text(&mut self, text: impl AsRef<[u8]>) {
        self.count(text.as_ref().len());
        self.raw(text.as_ref());
    }

    /// Writes items after their count.
    pub fn list<I: IntoIterator<IntoIter: ExactSizeIterator>>(
        &mut self,
        items: I,
        mut write: impl FnMut(&mut Self, I::Item),
    ) {
        let items = items.into_iter();
        self.count(items.len());
        items.for_each(|item| write(self, item));
    }

    /// Leaves room for the length of a block, which [`end_block`](Self::end_block) fills in.
    pub fn begin_block(&mut self) -> usize {
        self.raw(&[0; 4]);
        self.0.len()
    }

    /// Ends a block. One that is too long for its length makes the whole save too large, which is refused.
    pub fn end_block(&mut self, start: usize) {
        let len = (self.0.len() - start) as u32;
        self.0[start - 4..start].copy_from_slice(&len.to_le_bytes());
    }

    /// Writes a block after its length.
    pub fn block(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.begin_block();
        write(self);
        self.end_block(start);
    }
}

/// The bytes that are still to be read. Nothing here allocates more than it has read.
#[derive(Clone, Copy, Default)]
pub struct Input<'a>(pub &'a [u8]);

#[cold]
fn ends_early() -> Error {
    damaged("a part of it ends early")
}

#[cold]
fn too_large(number: u128) -> Error {
    damaged(format_args!("the number {number} is too large"))
}

impl<'a> Input<'a> {
    /// Reads one byte.
    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    /// Passes over `byte` if it comes next, and says whether it did.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        match self.0 {
            [first, rest @ ..] if *first == byte => {
                self.0 = rest;
                true
            }
            _ => false,
        }
    }

    /// Reads a fixed number of bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(*array)
    }

    fn raw(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(ends_early)
    }

    /// Reads 0 or 1.
    pub fn flag(&mut self) -> Result<bool> {
        self.below(2).map(|number| number == 1)
    }

    /// Reads a whole number.
    #[inline(always)]
    pub fn number<N: TryFrom<u128>>(&mut self) -> Result<N> {
        let number = match self.byte()? {
            small @ ..0x80 => small.into(),
            first => self.long_number(first)?,
        };
        N::try_from(number).map_err(|_| too_large(number))
    }

    #[inline(never)]
    fn long_number(&mut self, first: u8) -> Result<u128> {
        let mut number = u128::from(first & 0x7F);
        for shift in (7..u128::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u128::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(damaged("a number has no end"))
    }

    /// A position in a list of `len`.
    #[inline]
    pub fn below(&mut self, len: usize) -> Result<u32> {
        match self.number::<u32>()? {
            position if (position as usize) < len => Ok(position),
            position => Err(damaged(format_args!("it names item {position} of {len}"))),
        }
    }

    /// The number of things that follow, each of at least one byte.
    pub fn count(&mut self) -> Result<usize> {
        match self.number()? {
            count if count <= self.0.len() => Ok(count),
            count => {
                Err(damaged(format_args!("it claims {count} items in {} bytes", self.0.len())))
            }
        }
    }

    /// Reads a float.
    pub fn float(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    pub(crate) fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.count()?;
        self.raw(len)
    }

    /// Reads UTF-8 after its length.
    pub fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| damaged("a text is not UTF-8"))
    }

    /// Reads items after their count.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| read(self)).collect()
    }

    /// Reads a block after its length.
    pub fn block(&mut self) -> Result<Self> {
        let len = u32::from_le_bytes(self.array()?);
        self.raw(len as usize).map(Self)
    }

    /// Reads all that is left with `read`.
    pub fn whole<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = read(&mut self)?;
        self.finish().map(|()| result)
    }

    /// Fails unless all has been read.
    pub fn finish(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(damaged("a part of it has bytes left over")) }
    }
}
