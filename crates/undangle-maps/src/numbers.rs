//! Numbers as the editors write them.

use serde::Deserialize;

/// A length, position, angle or opacity. It is small enough that sums and products of a few stay
/// finite.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Real(pub(crate) f64);

impl TryFrom<f64> for Real {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        let is_small = number.abs() <= f32::MAX.into();
        is_small.then_some(Self(number)).ok_or("the number is too large")
    }
}

/// Parses a [`Real`].
pub(crate) fn real(text: &str) -> Option<f64> {
    Real::try_from(text.trim().parse::<f64>().ok()?).ok().map(|Real(number)| number)
}

/// Parses a whole number. Some programs write one with a fraction of zero.
pub(crate) fn whole<N: TryFrom<i64>>(text: &str) -> Option<N> {
    let text = text.trim();
    let digits = match text.split_once('.') {
        Some((digits, fraction)) if fraction.bytes().all(|digit| digit == b'0') => digits,
        _ => text,
    };
    digits.parse::<i64>().ok()?.try_into().ok()
}

/// Parses a boolean, which Tiled writes as a digit or as a word.
pub(crate) fn flag(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "1" | "true" => Some(true),
        "0" | "false" => Some(false),
        _ => None,
    }
}
