//! Numbers and strings. A number has seven bits to a byte, lowest first.

use undangle::Result;

use crate::errors::malformed;

const MORE: u8 = 0x80;

pub(crate) trait Put {
    fn put_number(&mut self, number: impl Into<u128>);
    fn put_bytes(&mut self, bytes: &[u8]);

    fn put_size(&mut self, size: usize) {
        self.put_number(size as u64);
    }

    /// Adds the bits of an `i64`, in few bytes if that is near 0.
    fn put_signed(&mut self, bits: u64) {
        self.put_number(bits << 1 ^ (bits.cast_signed() >> 63).cast_unsigned());
    }

    fn put_text(&mut self, text: &str) {
        self.put_bytes(text.as_bytes());
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn put_number(&mut self, number: impl Into<u128>) {
        let mut rest = number.into();
        while rest >= MORE.into() {
            self.push(rest as u8 | MORE);
            rest >>= 7;
        }
        self.push(rest as u8);
    }

    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_size(bytes.len());
        self.extend_from_slice(bytes);
    }
}

pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.0
    }

    pub(crate) fn finish(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(malformed("it goes on past its end")) }
    }

    /// Says whether [`number`](Self::number) would succeed or fail without needing further bytes.
    pub(crate) fn has_number(&self) -> bool {
        self.0.len() >= u128::BITS.div_ceil(7) as usize || self.0.iter().any(|&byte| byte < MORE)
    }

    pub(crate) fn number<T: TryFrom<u128>>(&mut self) -> Result<T> {
        let mut number = 0;
        for shift in (0..u128::BITS).step_by(7) {
            let [byte] = self.array()?;
            let bits = u128::from(byte & !MORE);
            if bits.leading_zeros() < shift {
                break;
            }
            number |= bits << shift;
            if byte < MORE {
                return T::try_from(number).map_err(|_| malformed("a number is out of range"));
            }
        }
        Err(malformed("a number is too long"))
    }

    /// Reads what [`Put::put_signed`] has written.
    pub(crate) fn signed(&mut self) -> Result<u64> {
        self.number().map(|folded: u64| folded >> 1 ^ (folded & 1).wrapping_neg())
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(*array)
    }

    pub(crate) fn bytes(&mut self) -> Result<&'a [u8]> {
        let len: usize = self.number()?;
        self.0.split_off(..len).ok_or_else(ends_early)
    }

    pub(crate) fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| malformed("a string is not UTF-8"))
    }
}

fn ends_early() -> undangle::Error {
    malformed("it ends early")
}
