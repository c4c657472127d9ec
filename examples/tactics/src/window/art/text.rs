//! Text that stays sharp at any size of window.

use macroquad::prelude::*;
use undangle::{Error, Result};

use super::palette;
use crate::window::layout;

pub struct Fonts {
    plain: Font,
    bold: Font,
    title: Font,
}

impl Fonts {
    pub fn load() -> Result<Self> {
        let load = |bytes| load_ttf_font_from_bytes(bytes).map_err(Error::other);
        Ok(Self {
            plain: load(dejavu::sans_condensed::regular())?,
            bold: load(dejavu::sans_condensed::bold())?,
            title: load(dejavu::serif_condensed::bold())?,
        })
    }

    pub fn plain(&self, size: f32, colour: Color) -> Style<'_> {
        Style { font: &self.plain, size, colour }
    }

    pub fn bold(&self, size: f32, colour: Color) -> Style<'_> {
        Style { font: &self.bold, size, colour }
    }

    pub fn title(&self, size: f32, colour: Color) -> Style<'_> {
        Style { font: &self.title, size, colour }
    }
}

/// The `y` of every place that it is given is the middle of the line.
#[derive(Clone, Copy)]
pub struct Style<'f> {
    font: &'f Font,
    size: f32,
    colour: Color,
}

impl Style<'_> {
    /// The size in the window's pixels, and the factor back to the picture's.
    fn raster(self) -> (u16, f32) {
        let pixels = (self.size * layout::scale()).round().max(1.0);
        (pixels as u16, self.size / pixels)
    }

    pub fn width(self, text: &str) -> f32 {
        let (pixels, factor) = self.raster();
        measure_text(text, Some(self.font), pixels, factor).width
    }

    /// Returns its width.
    pub fn left(self, text: &str, at: Vec2) -> f32 {
        let ((font_size, font_scale), font) = (self.raster(), Some(self.font));
        let style =
            TextParams { font, font_size, font_scale, color: self.colour, ..Default::default() };
        draw_text_ex(text, at.x.round(), (at.y + self.size * 0.36).round(), style).width
    }

    pub fn centre(self, text: &str, at: Vec2) {
        self.left(text, at - vec2(self.width(text) / 2.0, 0.0));
    }

    pub fn right(self, text: &str, at: Vec2) {
        self.left(text, at - vec2(self.width(text), 0.0));
    }

    /// Centred, and edged with ink, so that it can be read over the board.
    pub fn stamp(self, text: &str, at: Vec2) {
        let ink = Self { colour: palette::INK.with_alpha(self.colour.a), ..self };
        for offset in [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(-1.0, 2.0), vec2(1.0, 2.0)] {
            ink.centre(text, at + offset);
        }
        self.centre(text, at);
    }

    pub fn wrap(self, text: &str, width: f32) -> Vec<String> {
        let (pixels, factor) = self.raster();
        wrap_text(text, Some(self.font), pixels, factor, width).lines().map(str::to_owned).collect()
    }

    /// As many lines as fit, from the top of the area.
    pub fn paragraph(self, text: &str, area: Rect) {
        let height = self.size * 1.35;
        let lines = self.wrap(text, area.w).into_iter().take((area.h / height) as usize);
        for (row, line) in lines.enumerate() {
            self.left(&line, area.point() + vec2(0.0, (row as f32 + 0.5) * height));
        }
    }
}
