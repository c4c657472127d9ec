//! Drawing a figure in its own coordinates.

use macroquad::prelude::*;

use super::{palette, shapes};

const OUTLINE: f32 = 1.5;

type Point = (f32, f32);

/// Where a figure goes, and how. Its own `y` points up from its feet.
#[derive(Clone, Copy)]
pub struct Pen {
    pub origin: Vec2,
    pub scale: f32,
    pub faces_left: bool,
    /// In radians, forwards.
    pub tilt: f32,
    pub opacity: f32,
    /// A colour, and how much of it goes over the figure's own.
    pub wash: (Color, f32),
}

impl Pen {
    pub fn at(origin: Vec2) -> Self {
        Self { origin, scale: 1.0, faces_left: false, tilt: 0.0, opacity: 1.0, wash: (WHITE, 0.0) }
    }

    /// The outline is the whole figure in ink, a little off in each direction.
    pub fn outlined(self, draw: fn(Self)) {
        if self.opacity >= 1.0 {
            for offset in [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y] {
                let origin = self.origin + offset * OUTLINE;
                draw(Self { origin, wash: (palette::INK, 1.0), ..self });
            }
        }
        draw(self);
    }

    fn place(self, (x, y): Point) -> Vec2 {
        let turned = Vec2::from_angle(self.tilt).rotate(vec2(x, -y)) * self.scale;
        self.origin + turned * vec2(if self.faces_left { -1.0 } else { 1.0 }, 1.0)
    }

    fn paint(self, colour: Color) -> Color {
        palette::mix(colour, self.wash.0, self.wash.1).with_alpha(colour.a * self.opacity)
    }

    /// Every corner must be in plain view of the first.
    pub fn shape(self, colour: Color, corners: &[Point]) {
        shapes::fan(corners.iter().map(|&corner| self.place(corner)), self.paint(colour));
    }

    pub fn block(self, colour: Color, (left, bottom): Point, (right, top): Point) {
        self.shape(colour, &[(left, bottom), (right, bottom), (right, top), (left, top)]);
    }

    pub fn oval(self, colour: Color, (x, y): Point, (across, up): Point) {
        let rim = shapes::circle().map(|unit| self.place((x + unit.x * across, y + unit.y * up)));
        shapes::fan(rim, self.paint(colour));
    }

    pub fn disc(self, colour: Color, centre: Point, radius: f32) {
        self.oval(colour, centre, (radius, radius));
    }

    pub fn line(self, colour: Color, width: f32, points: &[Point]) {
        for ends in points.windows(2) {
            let (from, to) = (self.place(ends[0]), self.place(ends[1]));
            shapes::line(from, to, width * self.scale, self.paint(colour));
        }
    }
}
