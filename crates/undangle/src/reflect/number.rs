//! Numbers, which most of a script's reads and writes are.

use super::{Value, View};

/// A number as scripting languages have it, small enough to stay in registers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A whole number.
    Int(i64),
    /// A floating-point number.
    Float(f64),
}

impl View<'_> {
    /// `None` for anything else, and for a whole number that is too large.
    #[inline(always)]
    pub fn as_number(self) -> Option<Number> {
        match self {
            Self::Float(number) => Some(Number::Float(number)),
            Self::Int(number) => number.try_into().ok().map(Number::Int),
            _ => None,
        }
    }
}

impl From<Number> for Value {
    #[inline(always)]
    fn from(number: Number) -> Self {
        match number {
            Number::Int(number) => Self::Int(number.into()),
            Number::Float(number) => Self::Float(number),
        }
    }
}
