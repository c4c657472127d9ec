//! Colours.

/// A colour with its opacity, each part from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color([f32; 4]);

impl Color {
    /// The colour that leaves an image as it is.
    pub const WHITE: Self = Self([1.0; 4]);
    /// What a picture is filled with at first.
    pub const BLACK: Self = Self([0.0, 0.0, 0.0, 1.0]);

    /// Makes a colour. A part that is out of range counts as the nearest that is not.
    pub fn new(red: f32, green: f32, blue: f32, alpha: f32) -> Self {
        Self([red, green, blue, alpha].map(|it| if it > 0.0 { it.min(1.0) } else { 0.0 }))
    }

    pub(super) fn times(self, other: Self) -> Self {
        Self(std::array::from_fn(|part| self.0[part] * other.0[part]))
    }

    pub(super) fn bytes(self) -> [u8; 4] {
        self.0.map(|part| (part * 255.0).round() as u8)
    }
}

impl From<undangle_maps::Color> for Color {
    fn from(color: undangle_maps::Color) -> Self {
        Self([color.red, color.green, color.blue, color.alpha].map(|it| f32::from(it) / 255.0))
    }
}
