//! `Reflect` for the types that are made of numbers: durations, numbers that are not zero, and ranges.

use std::num::NonZero;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use undangle_storage::{Error, Result};

use crate::__reflect_set;
use crate::given::Given;
use crate::reflect::{Kind, Reflect, Schema, View};
use crate::shape::Fields;
use crate::value::Value;

/// As seconds, which is how the world has all other times.
impl Reflect for Duration {
    __reflect_set!();

    fn view(&self) -> View<'_> {
        View::Float(self.as_secs_f64())
    }

    fn schema_kind() -> Kind {
        Kind::Float
    }

    fn from_value(value: Value) -> Result<Self> {
        let seconds = f64::from_value(value.clone())?;
        // The longest is what games mean by "never", and its seconds are rounded up past it.
        if seconds == Self::MAX.as_secs_f64() {
            return Ok(Self::MAX);
        }
        Self::try_from_secs_f64(seconds)
            .map_err(|_| value.mismatch("seconds, finite and not negative"))
    }

    fn blank() -> Option<Self> {
        Some(Self::ZERO)
    }
}

macro_rules! reflect_non_zero {
    ($($integer:ty),*) => {$(
        impl Reflect for NonZero<$integer> {
            __reflect_set!();

            fn view(&self) -> View<'_> {
                View::Int(self.get() as i128)
            }

            fn schema_kind() -> Kind {
                Kind::Int
            }

            fn from_value(value: Value) -> Result<Self> {
                Self::new(<$integer>::from_value(value)?)
                    .ok_or_else(|| Value::Int(0).mismatch("a whole number other than 0"))
            }

            fn blank() -> Option<Self> {
                None
            }
        }
    )*};
}
reflect_non_zero!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

/// A type that has no parts, and can end a range. An inclusive range lends neither end mutably, so
/// nothing inside one could be written.
pub trait Bound: Reflect + Copy {}

macro_rules! bounds {
    ($($bound:ty),*) => { $(impl Bound for $bound {})* };
}
bounds!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64, char, Duration);

/// The second is not called `end`, since that is a keyword of Lua's.
static ENDS: Fields = Fields::named("the range", &["start", "stop"]);

macro_rules! reflect_range {
    ($Range:ident, $operator:tt, |$range:ident| $ends:expr) => {
        impl<T: Bound> Reflect for $Range<T> {
            __reflect_set!();

            fn view(&self) -> View<'_> {
                View::Struct(&ENDS)
            }

            fn part(&self, position: usize) -> Option<&dyn Reflect> {
                let $range = self;
                Some($ends.into_iter().nth(position)?)
            }

            fn set_part(&mut self, position: usize, value: Value) -> Result<()> {
                let $range = &*self;
                let mut ends = $ends.map(|end| *end);
                let end = ends.get_mut(position).ok_or_else(|| Error::invalid("a range has two ends"))?;
                *end = T::from_value(value)?;
                *self = ends[0] $operator ends[1];
                Ok(())
            }

            fn schema_kind() -> Kind {
                Kind::Struct(&ENDS, vec![Schema::of::<T>(); 2])
            }

            fn is_struct() -> bool {
                true
            }

            fn from_value(value: Value) -> Result<Self> {
                let mut given = Given::of_struct(&ENDS, value)?;
                Ok(given.take(0)? $operator given.take(1)?)
            }

            fn blank() -> Option<Self> {
                Some(T::blank()? $operator T::blank()?)
            }
        }
    };
}
reflect_range!(Range, .., |range| [&range.start, &range.end]);
reflect_range!(RangeInclusive, ..=, |range| [range.start(), range.end()]);
