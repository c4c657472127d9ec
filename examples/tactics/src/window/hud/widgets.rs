//! Small parts that the HUD uses more than once.

use macroquad::prelude::*;
use tactics::rules::Figure;

use crate::window::art::palette::{BACKDROP, CARD, EDGE, FAINT, MAGIC, RAISED, TEXT, mix};
use crate::window::art::{self, Fonts, Pen, shapes};
use crate::window::layout;

pub struct Button {
    pub area: Rect,
    pub is_enabled: bool,
    pub is_active: bool,
}

impl Button {
    /// Returns the colour for its label.
    pub fn draw(self) -> Color {
        let (face, edge, label) = match self {
            Self { is_enabled: false, .. } => (CARD, RAISED, mix(FAINT, CARD, 0.25)),
            Self { is_active: true, .. } => (mix(RAISED, MAGIC, 0.25), MAGIC, TEXT),
            Self { area, .. } if area.contains(layout::mouse()) => (EDGE, FAINT, TEXT),
            _ => (RAISED, EDGE, TEXT),
        };
        shapes::card(self.area, face, edge);
        label
    }
}

/// A word on a rounded patch. Returns its width.
pub fn chip(text: &str, at: Vec2, colour: Color, fonts: &Fonts) -> f32 {
    let style = fonts.bold(12.0, colour);
    let area = Rect::new(at.x, at.y - 10.0, style.width(text) + 14.0, 20.0);
    shapes::rounded(area, 5.0, mix(CARD, colour, 0.16));
    style.centre(text, area.center());
    area.w
}

pub fn portrait(area: Rect, figure: Figure, colour: Color) {
    shapes::card(area, BACKDROP, mix(EDGE, colour, 0.4));
    shapes::glow(area.center(), area.w * 0.48, colour.with_alpha(0.55));
    let feet = vec2(area.center().x, area.bottom() - area.h * 0.11);
    art::figure(Pen { scale: area.h / 68.0, ..Pen::at(feet) }, figure);
}
