//! Outlines, as the points along them.

use std::f64::consts::{FRAC_PI_2, TAU};

/// How many straight pieces make a whole circle.
const SEGMENTS: f64 = 64.0;

/// An outline to [fill](crate::Canvas::fill) or to [stroke](crate::Canvas::stroke).
#[derive(Clone, Debug)]
pub struct Shape {
    pub(super) points: Vec<(f64, f64)>,
    pub(super) is_closed: bool,
}

impl Shape {
    /// A line through points.
    pub fn line(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { points: points.into_iter().collect(), is_closed: false }
    }

    /// A line through points, and back to the first.
    pub fn polygon(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { is_closed: true, ..Self::line(points) }
    }

    /// A rectangle from its top left corner, whose corners are rounded by `radius`.
    pub fn rectangle(x: f64, y: f64, width: f64, height: f64, radius: f64) -> Self {
        let radius = radius.min(width / 2.0).min(height / 2.0).max(0.0);
        let (left, right) = (x + radius, x + width - radius);
        let (top, bottom) = (y + radius, y + height - radius);
        let corners = [(right, bottom), (left, bottom), (left, top), (right, top)];
        if radius == 0.0 {
            return Self::polygon(corners);
        }
        Self::polygon((0..).zip(corners).flat_map(|(quarter, middle)| {
            curve(middle, (radius, radius), f64::from(quarter) * FRAC_PI_2, FRAC_PI_2)
        }))
    }

    /// An ellipse around a point.
    pub fn ellipse(x: f64, y: f64, radius_x: f64, radius_y: f64) -> Self {
        Self::polygon(curve((x, y), (radius_x, radius_y), 0.0, TAU))
    }

    /// A slice of a circle between two angles, which are radians clockwise from the right.
    pub fn arc(x: f64, y: f64, radius: f64, from: f64, to: f64) -> Self {
        Self::polygon(curve((x, y), (radius, radius), from, to - from).chain([(x, y)]))
    }
}

fn curve(
    middle: (f64, f64),
    radii: (f64, f64),
    from: f64,
    sweep: f64,
) -> impl Iterator<Item = (f64, f64)> {
    let sweep = sweep.clamp(-TAU, TAU);
    let segments = (sweep.abs() / TAU * SEGMENTS).ceil().max(1.0);
    (0..=segments as u32).map(move |step| {
        let (sin, cos) = libm::sincos(from + sweep * f64::from(step) / segments);
        (middle.0 + cos * radii.0, middle.1 + sin * radii.1)
    })
}
