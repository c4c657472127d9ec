//! Moving, turning and scaling in the plane.

/// Where each point goes. It has 64 bits, so that tiles still meet far from the origin.
///
/// Each step applies before those that are there already, as a drawing's own do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// Where a step along x leads, and one along y.
    pub(super) across: (f64, f64),
    pub(super) down: (f64, f64),
    origin: (f64, f64),
}

impl Transform {
    /// Leaves every point where it is.
    pub const IDENTITY: Self = Self { across: (1.0, 0.0), down: (0.0, 1.0), origin: (0.0, 0.0) };

    /// Moves by so much.
    #[must_use]
    pub fn translate(self, x: f64, y: f64) -> Self {
        Self { origin: self.apply((x, y)), ..self }
    }

    /// Turns clockwise.
    #[must_use]
    pub fn rotate(self, radians: f64) -> Self {
        let (sin, cos) = libm::sincos(radians);
        self.with_axes((cos, sin), (-sin, cos))
    }

    /// Enlarges, or mirrors by a negative factor.
    #[must_use]
    pub fn scale(self, x: f64, y: f64) -> Self {
        self.with_axes((x, 0.0), (0.0, y))
    }

    /// Says where a point goes.
    #[inline]
    pub fn apply(self, point: (f64, f64)) -> (f64, f64) {
        let (x, y) = self.apply_to_step(point);
        (x + self.origin.0, y + self.origin.1)
    }

    /// Gives the transform that leads back, if there is one.
    pub fn inverse(self) -> Option<Self> {
        let (Self { across, down, origin }, area) = (self, self.area());
        let inverse = Self::IDENTITY
            .with_axes((down.1 / area, -across.1 / area), (-down.0 / area, across.0 / area))
            .translate(-origin.0, -origin.1);
        // Whatever is not finite reaches the origin.
        (inverse.origin.0.is_finite() && inverse.origin.1.is_finite()).then_some(inverse)
    }

    pub(super) fn with_axes(self, across: (f64, f64), down: (f64, f64)) -> Self {
        Self { across: self.apply_to_step(across), down: self.apply_to_step(down), ..self }
    }

    /// How much it enlarges lengths, on average.
    pub(super) fn magnification(self) -> f64 {
        self.area().abs().sqrt()
    }

    /// Gives the box that holds a rectangle from the origin afterwards.
    pub(super) fn bounds(self, (width, height): (f64, f64)) -> Bounds {
        let corners = [(0.0, 0.0), (width, 0.0), (0.0, height), (width, height)];
        let corners = corners.map(|it| self.apply(it)).map(|it| Bounds { min: it, max: it });
        corners.into_iter().fold(corners[0], Bounds::union)
    }

    fn area(self) -> f64 {
        self.across.0 * self.down.1 - self.across.1 * self.down.0
    }

    #[inline]
    fn apply_to_step(self, (x, y): (f64, f64)) -> (f64, f64) {
        (x * self.across.0 + y * self.down.0, x * self.across.1 + y * self.down.1)
    }
}

/// A box along the axes.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) min: (f64, f64),
    pub(super) max: (f64, f64),
}

impl Bounds {
    pub(super) fn union(self, other: Self) -> Self {
        Self {
            min: (self.min.0.min(other.min.0), self.min.1.min(other.min.1)),
            max: (self.max.0.max(other.max.0), self.max.1.max(other.max.1)),
        }
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.min.0 <= other.max.0
            && other.min.0 <= self.max.0
            && self.min.1 <= other.max.1
            && other.min.1 <= self.max.1
    }
}
