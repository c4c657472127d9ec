//! The numbers, texts and lists that a save is made of.

use std::fmt::Display;

use crate::{Error, ErrorKind, Result};

/// The first byte of each value.
pub(super) mod tag {
    pub(in crate::save) const NIL: u8 = 0;
    pub(in crate::save) const FALSE: u8 = 1;
    pub(in crate::save) const TRUE: u8 = 2;
    pub(in crate::save) const WHOLE: u8 = 3;
    pub(in crate::save) const NEGATIVE: u8 = 4;
    pub(in crate::save) const F32: u8 = 5;
    pub(in crate::save) const F64: u8 = 6;
    pub(in crate::save) const TEXT: u8 = 7;
    pub(in crate::save) const BYTES: u8 = 8;
    pub(in crate::save) const SOME: u8 = 9;
    pub(in crate::save) const LIST: u8 = 10;
    pub(in crate::save) const MAP: u8 = 11;
    pub(in crate::save) const END: u8 = 12;
    pub(in crate::save) const RECORD: u8 = 13;
    pub(in crate::save) const ENTITY: u8 = 14;
    pub(in crate::save) const INSTANCE: u8 = 15;
    pub(in crate::save) const TABLE: u8 = 16;
}

/// Why an entity that is referred to is not in the save.
pub(super) mod absence {
    pub(in crate::save) const DEAD: u8 = 0;
    pub(in crate::save) const UNLOADED: u8 = 1;
    pub(in crate::save) const DEAD_CHOSEN: u8 = 2;
    pub(in crate::save) const OUTSIDE: u8 = 3;
}

/// The codes of what a level is.
pub(super) mod stage {
    pub(in crate::save) const LOADED: u8 = 0;
    pub(in crate::save) const UNLOADED: u8 = 1;
    /// Unloaded, with objects that a reset has built anew.
    pub(in crate::save) const RESET: u8 = 2;
}

/// What sets a callback off.
pub(super) mod trigger {
    pub(in crate::save) const AFTER: u8 = 0;
    pub(in crate::save) const EVERY: u8 = 1;
    pub(in crate::save) const EVENT: u8 = 2;
    pub(in crate::save) const TASK: u8 = 3;
}

/// What a relation does when a target dies.
pub(super) mod policy {
    pub(in crate::save) const UNLINK: u8 = 0;
    pub(in crate::save) const DESPAWN: u8 = 1;
}

#[cold]
pub(super) fn damaged(reason: impl Display) -> Error {
    Error::new(ErrorKind::Damaged, format_args!("the save is damaged: {reason}"))
}

/// Small differences in either direction become small numbers.
pub(super) fn zigzag(earlier: u64, later: u64) -> u64 {
    let difference = later.wrapping_sub(earlier) as i64;
    (difference << 1 ^ difference >> 63) as u64
}

pub(super) fn unzigzag(earlier: u64, coded: u64) -> u64 {
    earlier.wrapping_add(coded >> 1 ^ (coded & 1).wrapping_neg())
}

#[derive(Default)]
pub(super) struct Output(pub(super) Vec<u8>);

impl Output {
    #[inline]
    pub(super) fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    #[inline]
    pub(super) fn raw(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Seven bits a byte, the lowest first; the top bit says that more follow.
    #[inline]
    pub(super) fn number(&mut self, number: impl Into<u128>) {
        let mut rest = number.into();
        while rest >= 0x80 {
            self.byte(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.byte(rest as u8);
    }

    pub(super) fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    pub(super) fn float(&mut self, number: f64) {
        self.raw(&number.to_le_bytes());
    }

    #[inline]
    pub(super) fn text(&mut self, text: impl AsRef<[u8]>) {
        self.count(text.as_ref().len());
        self.raw(text.as_ref());
    }

    pub(super) fn list<I: IntoIterator<IntoIter: ExactSizeIterator>>(
        &mut self,
        items: I,
        mut write: impl FnMut(&mut Self, I::Item),
    ) {
        let items = items.into_iter();
        self.count(items.len());
        items.for_each(|item| write(self, item));
    }

    /// Leaves room for the length of a block, which [`end_block`](Self::end_block) fills in.
    pub(super) fn begin_block(&mut self) -> usize {
        self.raw(&[0; 4]);
        self.0.len()
    }

    /// A block that is too long for its length makes the whole save too large, which is refused.
    pub(super) fn end_block(&mut self, start: usize) {
        let len = (self.0.len() - start) as u32;
        self.0[start - 4..start].copy_from_slice(&len.to_le_bytes());
    }

    pub(super) fn block(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.begin_block();
        write(self);
        self.end_block(start);
    }
}

/// The bytes that are still to be read. Nothing here allocates more than it has read.
#[derive(Clone, Copy, Default)]
pub(super) struct Input<'a>(pub(super) &'a [u8]);

#[cold]
fn ends_early() -> Error {
    damaged("a part of it ends early")
}

#[cold]
fn too_large(number: u128) -> Error {
    damaged(format_args!("the number {number} is too large"))
}

impl<'a> Input<'a> {
    #[inline]
    pub(super) fn peek(&self) -> Result<u8> {
        self.0.first().copied().ok_or_else(ends_early)
    }

    #[inline]
    pub(super) fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    /// Passes over `byte` if it comes next, and says whether it did.
    #[inline]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        match self.0 {
            [first, rest @ ..] if *first == byte => {
                self.0 = rest;
                true
            }
            _ => false,
        }
    }

    #[inline]
    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(*array)
    }

    fn raw(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(ends_early)
    }

    pub(super) fn flag(&mut self) -> Result<bool> {
        self.below(2).map(|number| number == 1)
    }

    #[inline(always)]
    pub(super) fn number<N: TryFrom<u128>>(&mut self) -> Result<N> {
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
    pub(super) fn below(&mut self, len: usize) -> Result<u32> {
        match self.number::<u32>()? {
            position if (position as usize) < len => Ok(position),
            position => Err(damaged(format_args!("it names item {position} of {len}"))),
        }
    }

    /// The number of things that follow, each of at least one byte.
    pub(super) fn count(&mut self) -> Result<usize> {
        match self.number()? {
            count if count <= self.0.len() => Ok(count),
            count => {
                Err(damaged(format_args!("it claims {count} items in {} bytes", self.0.len())))
            }
        }
    }

    pub(super) fn float(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    pub(super) fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.count()?;
        self.raw(len)
    }

    pub(super) fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| damaged("a text is not UTF-8"))
    }

    pub(super) fn list<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| read(self)).collect()
    }

    pub(super) fn block(&mut self) -> Result<Self> {
        let len = u32::from_le_bytes(self.array()?);
        self.raw(len as usize).map(Self)
    }

    /// Reads all that is left with `read`.
    pub(super) fn whole<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = read(&mut self)?;
        self.finish().map(|()| result)
    }

    pub(super) fn finish(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(damaged("a part of it has bytes left over")) }
    }
}
