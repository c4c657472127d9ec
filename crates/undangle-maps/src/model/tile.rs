//! One thing to draw.

use std::sync::{Arc, LazyLock};

use super::turned;
use crate::{Collider, Color, Group, Properties};

/// A part of an image, and where it goes. See [`Layer::tiles`](crate::Layer::tiles).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tile {
    /// The image's path, from the same folder as the path that the map was opened by. The file
    /// need not exist. `None` for an image that is not a file, such as LDtk's built-in icons.
    pub image: Option<Arc<str>>,
    /// The part of the image. Its size is 0 for a whole image whose size cannot be found.
    pub source: Rect,
    /// The colour of the image that counts as transparent.
    pub color_key: Option<Color>,
    /// The tile's left edge in the level's pixels, the layer's offset included.
    pub x: f64,
    /// The tile's top edge.
    pub y: f64,
    /// How wide it is drawn, after the flips and before the rotation.
    pub width: f64,
    /// How high it is drawn.
    pub height: f64,
    /// How its source fills that size.
    pub fill: Fill,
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
    /// What its tileset says of it.
    pub details: Arc<TileDetails>,
    /// The tile's tileset, which is empty for an image that is in none.
    pub tileset: Arc<Group>,
}

/// What a tileset says of one of its tiles.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TileDetails {
    /// The tile's class in Tiled, which may be empty.
    pub kind: String,
    /// The enum's values that it is tagged with in LDtk.
    pub tags: Vec<String>,
    /// The designer's fields. LDtk's custom data is the field `data`.
    pub fields: Properties,
    /// The frames that are drawn in its place, over and over.
    pub animation: Vec<Frame>,
    /// In the pixels of its source.
    pub(crate) colliders: Vec<Collider>,
}

/// One picture of an animation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// As [`Tile::image`].
    pub image: Option<Arc<str>>,
    /// The part of the image.
    pub source: Rect,
    /// How long it is shown.
    pub seconds: f64,
}

/// How the source of a [`Tile`] fills its size. Only LDtk's entities and backgrounds do more than
/// stretch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fill {
    /// The source is drawn once.
    Stretch,
    /// The source is drawn at its own size, as often as there is room.
    Repeat,
    /// The source's corners keep their size, and the rest is repeated between them. These are the
    /// widths of its top, right, bottom and left borders.
    NineSlice([u32; 4]),
}

/// A rectangle of an image, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Rect {
    /// The rectangle's left edge.
    pub x: u32,
    /// The rectangle's top edge.
    pub y: u32,
    /// The rectangle's width.
    pub width: u32,
    /// The rectangle's height.
    pub height: u32,
}

impl Tile {
    /// Makes a tile that is opaque, not flipped, of its source's size, and at the layer's origin.
    pub(crate) fn plain(image: Option<Arc<str>>, source: Rect) -> Self {
        static EMPTY: LazyLock<(Arc<TileDetails>, Arc<Group>)> = LazyLock::new(Default::default);
        let (details, tileset) = EMPTY.clone();
        Self {
            image,
            source,
            color_key: None,
            x: 0.0,
            y: 0.0,
            width: source.width.into(),
            height: source.height.into(),
            fill: Fill::Stretch,
            flip_x: false,
            flip_y: false,
            flip_diagonal: false,
            rotation: 0.0,
            opacity: 1.0,
            details,
            tileset,
        }
    }

    pub(crate) fn moved(self, right: f64, down: f64) -> Self {
        Self { x: self.x + right, y: self.y + down, ..self }
    }

    /// Returns how much its source must be enlarged, across and down, to have this size.
    pub(crate) fn scale_for(&self, (width, height): (f64, f64)) -> (f64, f64) {
        let ratio = |drawn: f64, own: u32| if own == 0 { 1.0 } else { drawn / f64::from(own) };
        (ratio(width, self.source.width), ratio(height, self.source.height))
    }

    /// Lists its collision shapes in the level's pixels: moved, scaled, flipped and turned as it is.
    /// [`Layer::tiles`](crate::Layer::tiles) has an example.
    pub fn colliders(&self) -> impl ExactSizeIterator<Item = Collider> + '_ {
        self.details
            .colliders
            .iter()
            .map(|collider| collider.transformed(|point| self.place(point)))
    }

    /// Works out where a point of its source is drawn.
    fn place(&self, (x, y): (f64, f64)) -> (f64, f64) {
        let swapped = |(x, y): (f64, f64)| if self.flip_diagonal { (y, x) } else { (x, y) };
        let scale = self.scale_for(swapped((self.width, self.height)));
        let (x, y) = swapped((x * scale.0, y * scale.1));
        let (half_width, half_height) = (self.width / 2.0, self.height / 2.0);
        let x = if self.flip_x { half_width - x } else { x - half_width };
        let y = if self.flip_y { half_height - y } else { y - half_height };
        let (x, y) = turned((x, y), self.rotation);
        (self.x + half_width + x, self.y + half_height + y)
    }
}
