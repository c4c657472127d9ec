//! The cells of a tile layer, in each of Tiled's encodings.

use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::bufread::{GzDecoder, ZlibDecoder};
use undangle::Result;

use super::element::Element;
use crate::errors::invalid;
use crate::limits::Budget;
use crate::model::{Cell, Cells};
use crate::numbers;

/// A cell is held as bytes and then as a number; in a chunk, with its position too.
const LAYER_CELL_BYTES: usize = 2 * size_of::<u32>();
const CHUNK_CELL_BYTES: usize = size_of::<u32>() + size_of::<Cell>();

/// The rectangle that a layer or a chunk says it fills. Its far edges fit an `i32`.
struct Block {
    left: i32,
    top: i32,
    columns: i32,
    rows: i32,
}

/// Reads the cells of a `layer`, which are in chunks if its map is infinite.
pub(super) fn cells(layer: &Element, is_infinite: bool, budget: &mut Budget) -> Result<Cells> {
    let mut all = layer.all("data");
    let Some(data) = all.next() else { return Ok(Cells::none()) };
    if let Some(second) = all.next() {
        return Err(second.error("the layer has its cells already"));
    }
    let has_text = !data.text.trim().is_empty();
    if has_text || !is_infinite && data.child("chunk").is_none() {
        let block = Block::read(layer, (0, 0), LAYER_CELL_BYTES, budget)?;
        return Ok(Cells::dense(block.columns, block.rows, values(data, data, &block)?));
    }
    let mut cells = Vec::new();
    for chunk in data.all("chunk") {
        let corner = (chunk.required_whole("x")?, chunk.required_whole("y")?);
        let block = Block::read(chunk, corner, CHUNK_CELL_BYTES, budget)?;
        let values = values(data, chunk, &block)?;
        cells.extend(Cells::in_block(block.left, block.top, block.columns as usize, &values));
    }
    Ok(Cells::around(cells))
}

impl Block {
    /// Reads the size of a layer or a chunk, and counts its cells towards the decoded size.
    fn read(
        element: &Element,
        (left, top): (i32, i32),
        cell_bytes: usize,
        budget: &mut Budget,
    ) -> Result<Self> {
        let (columns, rows): (i32, i32) =
            (element.required_whole("width")?, element.required_whole("height")?);
        let fits = |start: i32, length: i32| length >= 0 && start.checked_add(length).is_some();
        if !fits(left, columns) || !fits(top, rows) {
            return Err(element.error(format_args!("{columns} by {rows} cells do not fit here")));
        }
        let block = Self { left, top, columns, rows };
        element.locate(budget.decode(block.count().saturating_mul(cell_bytes)))?;
        Ok(block)
    }

    fn count(&self) -> usize {
        (self.columns as usize).saturating_mul(self.rows as usize)
    }
}

/// Reads exactly the cells of `block` from `element`, which is encoded as `data` says.
fn values(data: &Element, element: &Element, block: &Block) -> Result<Vec<u32>> {
    let values = element.locate(match data.given("encoding") {
        None | Some("csv") => from_csv(&element.text, block.count()),
        Some("base64") => from_base64(&element.text, data.get("compression"), block.count()),
        Some(other) => return Err(data.bad_value("encoding", other)),
    })?;
    let Block { columns, rows, .. } = block;
    match values.len() {
        count if count == block.count() => Ok(values),
        count if count < block.count() => {
            Err(element.error(format_args!("{count} cells are too few for {columns} by {rows}")))
        }
        _ => Err(element.error(format_args!("there are too many cells for {columns} by {rows}"))),
    }
}

/// Parses no further than one cell past `count`, which is enough to show that there are more.
fn from_csv(text: &str, count: usize) -> Result<Vec<u32>> {
    let cell = |text: &str| {
        let number = text.parse().ok().or_else(|| numbers::whole(text));
        number.ok_or_else(|| invalid(format_args!("a cell cannot be {text:?}")))
    };
    text.trim().split_terminator(',').take(count + 1).map(str::trim).map(cell).collect()
}

/// Decodes base64, and inflates no further than one cell past `count`.
fn from_base64(text: &str, compression: Option<&str>, count: usize) -> Result<Vec<u32>> {
    let text: String = text.split_ascii_whitespace().collect();
    let packed = STANDARD
        .decode(text)
        .map_err(|error| invalid(error).context("the cells are not valid base64"))?;
    let most = (count + 1) * size_of::<u32>();
    let bytes = match compression.unwrap_or_default() {
        "" => Ok(packed),
        "zlib" => inflate(ZlibDecoder::new(&packed[..]), most),
        "gzip" => inflate(GzDecoder::new(&packed[..]), most),
        // Unlike the streaming decoder, this allocates no window of a size that the data chooses.
        "zstd" => zstd::bulk::decompress(&packed, most),
        other => {
            return Err(invalid(format_args!("the compression of <data> cannot be {other:?}")));
        }
    };
    let bytes = bytes.map_err(|error| invalid(error).context("cannot decompress the cells"))?;
    match bytes.as_chunks() {
        (cells, []) => Ok(cells.iter().copied().map(u32::from_le_bytes).collect()),
        _ => Err(invalid("the data ends in the middle of a cell")),
    }
}

fn inflate(decoder: impl Read, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    decoder.take(most as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
