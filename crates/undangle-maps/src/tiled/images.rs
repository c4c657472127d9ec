//! Tiled's images, whose size a file may leave out.

use std::collections::HashMap;
use std::sync::Arc;

use undangle::{ErrorKind, Result};

use super::element::Element;
use crate::errors::invalid;
use crate::files::Files;
use crate::{Rect, Tile};

/// The sizes that have been read from image files, each once.
#[derive(Default)]
pub(super) struct Images(HashMap<Arc<str>, Result<(u32, u32)>>);

impl Images {
    /// Reads an `image` as one tile, whose size is 0 unless the element gives it.
    pub(super) fn as_written(element: &Element, files: &mut Files) -> Result<Tile> {
        let path = element.given("source").map(|path| files.resolve(element.file(), path));
        let path = element.locate(path.transpose())?.map(Arc::from);
        let (width, height) = (pixels(element, "width", 0)?, pixels(element, "height", 0)?);
        let color_key = element.color("trans");
        Ok(Tile { color_key, ..Tile::plain(path, Rect { x: 0, y: 0, width, height }) })
    }

    /// The same, with the size of the image's file if the element lacks one. A file that cannot be
    /// read is only a warning, since a server, for one, has no images.
    pub(super) fn with_size(&mut self, element: &Element, files: &mut Files) -> Result<Tile> {
        let tile = Self::as_written(element, files)?;
        let Rect { width, height, .. } = tile.source;
        let Some(path) = tile.image.clone().filter(|_| width == 0 || height == 0) else {
            return Ok(tile);
        };
        let size = self.0.entry(path).or_insert_with_key(|path| {
            size_of_file(path, files).inspect_err(|error| {
                files.warnings.push(format!("{}: an image has no size: {error}", element.file()));
            })
        });
        match size {
            Ok((width, height)) => {
                Ok(cut(tile, Rect { x: 0, y: 0, width: *width, height: *height }))
            }
            Err(error) if error.kind() == ErrorKind::Limit => element.locate(Err(error.clone())),
            Err(_) => Ok(tile),
        }
    }
}

fn size_of_file(path: &str, files: &mut Files) -> Result<(u32, u32)> {
    let size = imagesize::blob_size(&files.bytes(path)?);
    let size = size.map_err(|error| invalid(error).context(format_args!("cannot read {path}")))?;
    let pixels = |length: usize| length.try_into().unwrap_or(u32::MAX);
    Ok((pixels(size.width), pixels(size.height)))
}

/// Makes a tile of a part of another's image.
pub(super) fn cut(image: Tile, source: Rect) -> Tile {
    Tile { color_key: image.color_key, ..Tile::plain(image.image, source) }
}

/// Parses a length or a position in an image. A negative one counts as 0.
pub(super) fn pixels(element: &Element, name: &str, default: u32) -> Result<u32> {
    Ok(element.whole::<i32>(name)?.map_or(default, |length| length.try_into().unwrap_or(0)))
}
