//! Images from files.

use std::fmt;
use std::io::Cursor;
use std::sync::Arc;

use image::{ImageReader, ImageResult, Limits, RgbaImage};
use undangle::Result;

use crate::Assets;

/// The most pixels that a side of an image can have.
const MAX_SIDE: u32 = 8192;

/// A PNG or a JPEG of the game's.
pub struct Image(pub(super) RgbaImage);

/// A rectangle of an image, in pixels, such as one frame of a sprite sheet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    /// Its left edge.
    pub x: f64,
    /// Its top edge.
    pub y: f64,
    /// Its width.
    pub width: f64,
    /// Its height.
    pub height: f64,
}

impl Image {
    /// Gives the image at a path in the game's folder.
    pub fn get(assets: &Assets, path: &str) -> Result<Arc<Self>> {
        assets.get("image", path, Self::decode)
    }

    /// The region that is all of it.
    pub fn whole(&self) -> Region {
        Region { x: 0.0, y: 0.0, width: self.0.width().into(), height: self.0.height().into() }
    }

    fn decode(bytes: Vec<u8>) -> ImageResult<Self> {
        let mut limits = Limits::default();
        (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
        let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
        reader.limits(limits);
        Ok(Self(reader.decode()?.into_rgba8()))
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Image").field(&self.0.dimensions()).finish()
    }
}
