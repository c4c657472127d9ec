//! One thing to draw.

use std::sync::Arc;

/// A part of an image, and where it goes. See [`Layer::tiles`](crate::Layer::tiles).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tile {
    /// The image's path, from the same folder as the path that the map was opened by. The file
    /// need not exist. `None` for an image that is not a file, such as LDtk's built-in icons.
    pub image: Option<Arc<str>>,
    /// The part of the image. Its size is 0 for a whole image whose size the map does not give.
    pub source: Rect,
    /// Its left edge in the level's pixels, the layer's offset included.
    pub x: f64,
    /// Its top edge.
    pub y: f64,
    /// Whether left and right are swapped.
    pub flip_x: bool,
    /// Whether top and bottom are swapped.
    pub flip_y: bool,
    /// Whether x and y are swapped, before the other flips. This is how Tiled turns a square.
    pub flip_diagonal: bool,
    /// Degrees clockwise about its centre, after the flips. This is how Tiled turns a hexagon.
    pub rotation: f64,
    /// How opaque it is, from 0 to 1, to be multiplied by the layer's opacity.
    pub opacity: f64,
}

/// A rectangle of an image, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Rect {
    /// Its left edge.
    pub x: u32,
    /// Its top edge.
    pub y: u32,
    /// Its width.
    pub width: u32,
    /// Its height.
    pub height: u32,
}

impl Tile {
    /// Makes a tile that is opaque, not flipped, and at the layer's origin.
    pub(crate) fn plain(image: Option<Arc<str>>, source: Rect) -> Self {
        Self {
            image,
            source,
            x: 0.0,
            y: 0.0,
            flip_x: false,
            flip_y: false,
            flip_diagonal: false,
            rotation: 0.0,
            opacity: 1.0,
        }
    }

    pub(crate) fn moved(self, right: f64, down: f64) -> Self {
        Self { x: self.x + right, y: self.y + down, ..self }
    }
}
