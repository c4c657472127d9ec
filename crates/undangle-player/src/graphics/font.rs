//! Typefaces, and the outlines of their letters.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use ab_glyph::{Font as _, FontArc, GlyphId, OutlineCurve};
use parking_lot::Mutex;
use tiny_skia::{Path, PathBuilder};
use undangle::{Error, Result};

use crate::Assets;

/// A typeface at one size. It is cheap to clone.
#[derive(Clone)]
pub struct Font {
    face: Arc<Face>,
    size: f64,
}

struct Face {
    file: FontArc,
    /// In the file's own units, with y upwards.
    outlines: Mutex<HashMap<GlyphId, Option<Arc<Path>>>>,
}

static BUILT_IN: LazyLock<Arc<Face>> = LazyLock::new(|| {
    let file = FontArc::try_from_slice(dejavu::sans::regular()).expect("it is a valid font");
    Arc::new(Face { file, outlines: Mutex::default() })
});

impl Default for Font {
    fn default() -> Self {
        Self::built_in(12.0)
    }
}

impl Font {
    /// DejaVu Sans, at a size in pixels.
    pub fn built_in(size: f64) -> Self {
        Self { face: BUILT_IN.clone(), size }
    }

    /// Gives the TrueType or OpenType font at a path in the game's folder, or the built-in one.
    pub fn get(assets: &Assets, path: Option<&str>, size: f64) -> Result<Self> {
        if !(size > 0.0 && size.is_finite()) {
            return Err(Error::invalid(format_args!("a font's size must be above 0, not {size}")));
        }
        let Some(path) = path else { return Ok(Self::built_in(size)) };
        let decode = |bytes| {
            FontArc::try_from_vec(bytes).map(|file| Face { file, outlines: Mutex::default() })
        };
        Ok(Self { face: assets.get("font", path, decode)?, size })
    }

    /// The distance from one line to the next.
    pub fn height(&self) -> f64 {
        let file = &self.face.file;
        (f64::from(file.height_unscaled() + file.line_gap_unscaled()) * self.scale()).round()
    }

    /// The width of the longest line of a text.
    pub fn width(&self, text: &str) -> f64 {
        let width = |line| self.glyphs(line).last().map_or(0.0, |(_, _, end)| end);
        text.lines().map(width).fold(0.0, f64::max)
    }

    /// The distance from the top of a line to its baseline.
    pub(super) fn ascent(&self) -> f64 {
        (f64::from(self.face.file.ascent_unscaled()) * self.scale()).round()
    }

    /// The pixels in one of the file's units.
    pub(super) fn scale(&self) -> f64 {
        self.size / f64::from(self.face.file.units_per_em().unwrap_or(1000.0))
    }

    /// Lists the glyphs of one line, each with where it begins and ends.
    pub(super) fn glyphs(&self, line: &str) -> impl Iterator<Item = (GlyphId, f64, f64)> {
        let (file, scale) = (&self.face.file, self.scale());
        let (mut previous, mut end) = (None, 0.0);
        line.chars().map(move |letter| {
            let glyph = file.glyph_id(if letter.is_control() { ' ' } else { letter });
            let kerning = previous.replace(glyph).map_or(0.0, |it| file.kern_unscaled(it, glyph));
            let start = end + f64::from(kerning) * scale;
            end = start + f64::from(file.h_advance_unscaled(glyph)) * scale;
            (glyph, start, end)
        })
    }

    pub(super) fn outline(&self, glyph: GlyphId) -> Option<Arc<Path>> {
        let trace = || trace(&self.face.file.outline(glyph)?.curves).map(Arc::new);
        self.face.outlines.lock().entry(glyph).or_insert_with(trace).clone()
    }
}

fn trace(curves: &[OutlineCurve]) -> Option<Path> {
    use OutlineCurve::{Cubic, Line, Quad};
    let mut path = PathBuilder::new();
    for curve in curves {
        let (Line(start, ..) | Quad(start, ..) | Cubic(start, ..)) = curve;
        if path.last_point().is_none_or(|last| (last.x, last.y) != (start.x, start.y)) {
            path.move_to(start.x, start.y);
        }
        match curve {
            Line(_, end) => path.line_to(end.x, end.y),
            Quad(_, via, end) => path.quad_to(via.x, via.y, end.x, end.y),
            Cubic(_, first, second, end) => {
                path.cubic_to(first.x, first.y, second.x, second.y, end.x, end.y);
            }
        }
    }
    path.finish()
}

impl fmt::Debug for Font {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Font").field("size", &self.size).finish_non_exhaustive()
    }
}
