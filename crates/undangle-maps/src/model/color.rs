//! Colours.

/// A colour with its opacity, each part from 0 to 255.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color {
    /// The amount of red.
    pub red: u8,
    /// The amount of green.
    pub green: u8,
    /// The amount of blue.
    pub blue: u8,
    /// How opaque it is.
    pub alpha: u8,
}

impl Color {
    /// The tint that changes nothing.
    pub const WHITE: Self = Self { red: 255, green: 255, blue: 255, alpha: 255 };

    /// Reads `#rrggbb` or `#aarrggbb`, as the editors write a colour. The `#` may be left out.
    ///
    /// ```
    /// let orange = undangle_maps::Color::parse("#80ff8800").unwrap();
    /// assert_eq!((orange.red, orange.green, orange.alpha), (255, 136, 128));
    /// ```
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        let [alpha, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        match digits.len() {
            6 => Some(Self { red, green, blue, alpha: 255 }),
            8 => Some(Self { red, green, blue, alpha }),
            _ => None,
        }
    }

    pub(crate) fn times(self, other: Self) -> Self {
        let part = |a: u8, b: u8| ((u16::from(a) * u16::from(b) + 127) / 255) as u8;
        Self {
            red: part(self.red, other.red),
            green: part(self.green, other.green),
            blue: part(self.blue, other.blue),
            alpha: part(self.alpha, other.alpha),
        }
    }
}
