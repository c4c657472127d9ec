//! Drawing text.

use serde::Deserialize;
use tiny_skia::Path;

use super::clipping::FAR;
use super::{Canvas, Font, Transform};

/// Where a line lies between its margins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Align {
    /// At the left one.
    Left,
    /// In the middle.
    Center,
    /// At the right one.
    Right,
}

/// # Text
impl Canvas {
    /// Draws text from its top left corner.
    pub fn print(&mut self, text: &str, x: f64, y: f64) {
        self.print_lines(text.lines(), (x, y), |_| 0.0);
    }

    /// Draws text between `x` and `x + width`, with its lines broken at spaces to fit.
    pub fn print_wrapped(&mut self, text: &str, x: f64, y: f64, width: f64, align: Align) {
        let font = self.font.clone();
        self.print_lines(font.wrap(text, width), (x, y), |line| match align {
            Align::Left => 0.0,
            Align::Center => ((width - font.width(line)) / 2.0).round(),
            Align::Right => width - font.width(line),
        });
    }

    fn print_lines<'t>(
        &mut self,
        lines: impl IntoIterator<Item = &'t str>,
        (x, y): (f64, f64),
        indent: impl Fn(&str) -> f64,
    ) {
        let (font, mut baseline) = (self.font.clone(), y + self.font.ascent());
        for line in lines {
            let start = self.transform.translate(x + indent(line), baseline);
            for (glyph, left, _) in font.glyphs(line) {
                let place = start.translate(left, 0.0).scale(font.scale(), -font.scale());
                font.outline(glyph).into_iter().for_each(|it| self.fill_glyph(&it, place));
            }
            baseline += font.height();
        }
    }

    fn fill_glyph(&mut self, outline: &Path, place: Transform) {
        let own = outline.bounds();
        let corner = place.translate(own.left().into(), own.top().into());
        let bounds = corner.bounds((own.width().into(), own.height().into()));
        let edges = [bounds.min.0, bounds.min.1, bounds.max.0, bounds.max.1];
        let is_seen = self.view(Transform::IDENTITY).is_some_and(|view| view.meets(bounds));
        if is_seen && edges.iter().all(|edge| edge.abs() < FAR) {
            let (Transform { across, down, .. }, origin) = (place, place.apply((0.0, 0.0)));
            let [a, b, c, d, x, y] =
                [across.0, across.1, down.0, down.1, origin.0, origin.1].map(|it| it as f32);
            let placed =
                outline.clone().transform(tiny_skia::Transform::from_row(a, b, c, d, x, y));
            placed.into_iter().for_each(|path| self.fill_path(&path));
        }
    }
}

impl Font {
    /// Breaks a text into lines no wider than `width`: at spaces, or in a word that is too long.
    pub fn wrap<'t>(&self, text: &'t str, width: f64) -> Vec<&'t str> {
        let mut lines = Vec::new();
        for mut rest in text.lines() {
            while let Some(end) = self.first_break(rest, width) {
                lines.push(&rest[..end]);
                rest = rest[end..].trim_start_matches(' ');
            }
            lines.push(rest);
        }
        lines
    }

    /// Finds where the first line ends, unless all fits.
    fn first_break(&self, text: &str, width: f64) -> Option<usize> {
        let mut last_space = None;
        // Each line has a letter at least.
        for ((index, letter), (.., end)) in text.char_indices().zip(self.glyphs(text)).skip(1) {
            if letter == ' ' {
                last_space = Some(index);
            } else if end > width {
                return last_space.or(Some(index));
            }
        }
        None
    }
}
