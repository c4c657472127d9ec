//! Drawing images. Each pixel takes the nearest of the image's, which keeps pixel art sharp and lets no
//! neighbour in a sheet bleed in.

use super::{Canvas, Color, Image, Region, Transform};

/// A little off a pixel's middle, so that no edge between two tiles runs through the point that decides.
const SAMPLE: f64 = 0.499;

/// A part of an image, and how it is drawn.
#[derive(Clone, Copy)]
pub(super) struct Sprite<'a> {
    pub(super) image: &'a Image,
    pub(super) region: Region,
    pub(super) tint: Color,
    /// The colour that counts as transparent.
    pub(super) color_key: Option<[u8; 3]>,
}

/// # Images
impl Canvas {
    /// Draws a region of an image, with its top left corner at a point.
    pub fn draw(&mut self, image: &Image, region: Region, x: f64, y: f64) {
        let sprite = Sprite { image, region, tint: self.color, color_key: None };
        self.cover(sprite, self.transform.translate(x, y), (region.width, region.height));
    }

    /// Covers a rectangle from the origin of `place` with a sprite, which repeats if it is smaller.
    pub(super) fn cover(&mut self, sprite: Sprite<'_>, place: Transform, size: (f64, f64)) {
        let Some(back) = place.inverse() else { return };
        let (bounds, (width, height)) = (place.bounds(size), self.picture.size());
        let span =
            |from: f64, to: f64, len: u32| from as usize..(to.ceil() as u32).min(len) as usize;
        let (columns, rows) =
            (span(bounds.min.0, bounds.max.0, width), span(bounds.min.1, bounds.max.1, height));

        let (Sprite { image, region, color_key, .. }, tint) = (sprite, sprite.tint.bytes());
        let (image_width, image_height) = image.0.dimensions();
        let column_at = |x| source_index(x, size.0, (region.x, region.width), image_width);
        let row_at = |y| source_index(y, size.1, (region.y, region.height), image_height);
        let source = image.0.as_chunks::<4>().0;
        let pixels = self.picture.pixmap.data_mut().as_chunks_mut::<4>().0;
        let mut put = |column: usize, row: usize, from_column: usize, from_row: usize| {
            let from = source[from_row * image_width as usize + from_column];
            if from[3] != 0 && color_key != Some([from[0], from[1], from[2]]) {
                blend(&mut pixels[row * width as usize + column], from, tint);
            }
        };
        let point =
            |column: usize, row: usize| back.apply((column as f64 + SAMPLE, row as f64 + SAMPLE));

        // Nearly all sprites are upright, and then each column has one column of the image.
        if back.across.1 == 0.0 && back.down.0 == 0.0 {
            let columns: Vec<_> =
                columns.filter_map(|it| Some((it, column_at(point(it, 0).0)?))).collect();
            for (row, from_row) in rows.filter_map(|it| Some((it, row_at(point(0, it).1)?))) {
                columns.iter().for_each(|&(column, from)| put(column, row, from, from_row));
            }
            return;
        }
        for (column, row) in rows.flat_map(|row| columns.clone().map(move |column| (column, row))) {
            let (x, y) = point(column, row);
            if let Some((from_column, from_row)) = column_at(x).zip(row_at(y)) {
                put(column, row, from_column, from_row);
            }
        }
    }
}

/// Finds the image's column or row for a distance into a rectangle of some `extent`, if it has one.
#[inline]
fn source_index(distance: f64, extent: f64, (start, len): (f64, f64), limit: u32) -> Option<usize> {
    let index = start + if distance < len { distance } else { distance % len };
    let is_inside = (0.0..extent).contains(&distance) && (0.0..limit.into()).contains(&index);
    is_inside.then_some(index as usize)
}

#[inline]
fn blend(pixel: &mut [u8; 4], from: [u8; 4], tint: [u8; 4]) {
    if from[3] == u8::MAX && tint == [u8::MAX; 4] {
        *pixel = from;
        return;
    }
    let alpha = u32::from(from[3]) * u32::from(tint[3]) / 255;
    for part in 0..3 {
        let over = u32::from(from[part]) * u32::from(tint[part]) / 255;
        pixel[part] = ((over * alpha + u32::from(pixel[part]) * (255 - alpha) + 127) / 255) as u8;
    }
}
