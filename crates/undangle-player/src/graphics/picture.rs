//! The pixels of a frame.

use std::fmt;
use std::path::Path;

use image::{ColorType, ImageFormat};
use tiny_skia::Pixmap;
use undangle::{Error, ErrorKind, Result};

/// A frame that has been drawn. Every pixel is opaque.
#[derive(Clone, PartialEq)]
pub struct Picture {
    pub(super) pixmap: Pixmap,
    pub(super) title: String,
}

impl Picture {
    /// The most pixels that a side can have.
    pub const MAX_SIDE: u32 = 4096;

    pub(crate) fn check_size(width: u32, height: u32) -> Result<()> {
        let sides = 1..=Self::MAX_SIDE;
        if sides.contains(&width) && sides.contains(&height) {
            return Ok(());
        }
        let most = Self::MAX_SIDE;
        Err(Error::invalid(format_args!(
            "each side must be from 1 to {most}, not {width} by {height}"
        )))
    }

    pub(super) fn new(width: u32, height: u32) -> Result<Self> {
        Self::check_size(width, height)?;
        let mut pixmap = Pixmap::new(width, height).expect("its size has been checked");
        pixmap.fill(tiny_skia::Color::BLACK);
        Ok(Self { pixmap, title: "undangle".to_owned() })
    }

    /// Its width and height in pixels.
    pub fn size(&self) -> (u32, u32) {
        (self.pixmap.width(), self.pixmap.height())
    }

    /// What the game calls its window.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Its rows from the top, with four bytes for each pixel: red, green, blue and 255.
    pub fn bytes(&self) -> &[u8] {
        self.pixmap.data()
    }

    /// The red, green and blue of a pixel, if there is one.
    pub fn pixel(&self, x: u32, y: u32) -> Option<[u8; 3]> {
        let pixel = self.pixmap.pixel(x, y).filter(|_| x < self.size().0)?;
        Some([pixel.red(), pixel.green(), pixel.blue()])
    }

    /// Writes it to a file.
    pub fn write_png(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, (width, height)) = (path.as_ref(), self.size());
        image::save_buffer_with_format(
            path,
            self.bytes(),
            width,
            height,
            ColorType::Rgba8,
            ImageFormat::Png,
        )
        .map_err(|error| Error::new(ErrorKind::Io, error))
        .map_err(|error| error.context(format_args!("cannot write {}", path.display())))
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Picture").field("size", &self.size()).finish_non_exhaustive()
    }
}
