//! What a game draws on, and the drawing of shapes.

use tiny_skia::{FillRule, Paint, Path, PathBuilder, Stroke};
use undangle::{Error, ErrorKind, Result};

use super::clipping::{FAR, clip};
use super::transform::Bounds;
use super::{Color, Font, Picture, Shape, Transform};

/// How many transforms can be pushed at once.
const MAX_DEPTH: usize = 256;

/// A [`Picture`] that is being drawn, with the colour, the font and the transform that come next.
#[derive(Clone, Debug)]
pub struct Canvas {
    pub(super) picture: Picture,
    pub(super) color: Color,
    pub(super) font: Font,
    line_width: f64,
    /// Takes a drawing's points to the picture's pixels.
    pub transform: Transform,
    pushed: Vec<Transform>,
}

impl Default for Canvas {
    /// Makes a black one of 800 by 600 pixels.
    fn default() -> Self {
        Self::from(Picture::new(800, 600).expect("that size is allowed"))
    }
}

impl From<Picture> for Canvas {
    fn from(picture: Picture) -> Self {
        Self {
            picture,
            color: Color::WHITE,
            font: Font::default(),
            line_width: 1.0,
            transform: Transform::IDENTITY,
            pushed: Vec::new(),
        }
    }
}

/// # Settings
impl Canvas {
    /// What has been drawn.
    pub fn picture(&self) -> &Picture {
        &self.picture
    }

    /// Begins a frame of this size and title, with nothing pushed or transformed.
    pub(crate) fn begin(&mut self, (width, height): (u32, u32), title: String) -> Result<()> {
        if self.picture.size() != (width, height) {
            self.picture = Picture::new(width, height)?;
        }
        (self.picture.title, self.transform) = (title, Transform::IDENTITY);
        self.pushed.clear();
        Ok(())
    }

    /// Sets the colour of shapes and text, by which images are multiplied too.
    pub fn set_color(&mut self, color: Color) {
        self.color = color;
    }

    /// Sets the font of text.
    pub fn set_font(&mut self, font: Font) {
        self.font = font;
    }

    /// Sets how wide [`stroke`](Self::stroke) draws.
    pub fn set_line_width(&mut self, width: f64) {
        self.line_width = width;
    }

    /// Keeps the transform for the next [`pop`](Self::pop).
    pub fn push(&mut self) -> Result<()> {
        if self.pushed.len() == MAX_DEPTH {
            let reason = format_args!("{MAX_DEPTH} transforms have been pushed; is a pop missing?");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        self.pushed.push(self.transform);
        Ok(())
    }

    /// Goes back to the transform of the last [`push`](Self::push).
    pub fn pop(&mut self) -> Result<()> {
        self.transform = self.pushed.pop().ok_or_else(|| Error::invalid("a pop has no push"))?;
        Ok(())
    }

    /// Sets the transform that shows a point in the middle of the picture, enlarged by `zoom`. The
    /// view moves by whole pixels, so that sprites do not shimmer.
    pub fn set_camera(&mut self, x: f64, y: f64, zoom: f64, radians: f64) {
        let (width, height) = self.picture.size();
        self.transform = Transform::IDENTITY
            .translate((width / 2).into(), (height / 2).into())
            .rotate(-radians)
            .translate(-(x * zoom).round(), -(y * zoom).round())
            .scale(zoom, zoom);
    }

    /// Gives the box that holds all that a transform brings into the picture.
    pub(super) fn view(&self, transform: Transform) -> Option<Bounds> {
        let (width, height) = self.picture.size();
        Some(transform.inverse()?.bounds((width.into(), height.into())))
    }
}

/// # Shapes
impl Canvas {
    /// Gives every pixel one colour.
    pub fn clear(&mut self, color: Color) {
        let [red, green, blue, _] = color.bytes();
        self.picture.pixmap.fill(tiny_skia::Color::from_rgba8(red, green, blue, u8::MAX));
    }

    /// Draws the inside of a shape.
    pub fn fill(&mut self, shape: &Shape) {
        if let Some(path) = self.trace(&shape.points, true) {
            self.fill_path(&path);
        }
    }

    /// Draws the outline of a shape.
    pub fn stroke(&mut self, shape: &Shape) {
        let width = (self.line_width * self.transform.magnification()).min(FAR / 8.0) as f32;
        let stroke = Stroke { width, ..Stroke::default() };
        let line = self.trace(&shape.points, shape.is_closed);
        if let Some(outline) = line.and_then(|line| line.stroke(&stroke, 1.0)) {
            self.fill_path(&outline);
        }
    }

    /// Makes the path through points, in the picture's pixels. There is none if one is not finite.
    fn trace(&self, points: &[(f64, f64)], is_closed: bool) -> Option<Path> {
        let points = Vec::from_iter(points.iter().map(|&point| self.transform.apply(point)));
        if !points.iter().all(|(x, y)| x.is_finite() && y.is_finite()) {
            return None;
        }
        let mut path = PathBuilder::new();
        for (x, y) in clip(points, is_closed) {
            let step = if path.is_empty() { PathBuilder::move_to } else { PathBuilder::line_to };
            step(&mut path, x as f32, y as f32);
        }
        if is_closed {
            path.close();
        }
        path.finish()
    }

    pub(super) fn fill_path(&mut self, path: &Path) {
        let (mut paint, [red, green, blue, alpha]) = (Paint::default(), self.color.bytes());
        paint.set_color_rgba8(red, green, blue, alpha);
        let unmoved = tiny_skia::Transform::identity();
        self.picture.pixmap.fill_path(path, &paint, FillRule::Winding, unmoved, None);
    }
}
