//! The cells of a tile layer, in each of Tiled's encodings.

use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::bufread::{GzDecoder, ZlibDecoder};
use undangle::Result;

use super::xml::{Element, Xml};
use crate::files::invalid;
use crate::limits::Budget;
use crate::model::{Cell, Cells};

/// A cell is held as bytes and then as a number; in a chunk, with its position too.
const LAYER_CELL_BYTES: usize = 2 * size_of::<u32>();
const CHUNK_CELL_BYTES: usize = size_of::<u32>() + size_of::<Cell>();

/// The rectangle that a layer or a chunk claims to fill. Its far edges fit an `i32`.
struct Block {
    left: i32,
    top: i32,
    columns: i32,
    rows: i32,
}

/// Reads the open `data` of a layer in a map of fixed size.
pub(super) fn finite(
    xml: &mut Xml,
    layer: &Element,
    data: &Element,
    budget: &mut Budget,
) -> Result<Cells> {
    let block = Block::claim(layer, (0, 0), LAYER_CELL_BYTES, budget)
        .map_err(|error| xml.at(layer.offset, error))?;
    let values = values(xml, data, data.offset, &block)?;
    Ok(Cells::dense(block.columns, block.rows, values))
}

/// Reads the open `data` of a layer in an infinite map.
pub(super) fn infinite(xml: &mut Xml, data: &Element, budget: &mut Budget) -> Result<Cells> {
    let mut cells = Vec::new();
    while let Some(chunk) = xml.child()? {
        if chunk.name != "chunk" {
            xml.skip()?;
            continue;
        }
        let mut claim = || {
            let corner = (chunk.number("x")?, chunk.number("y")?);
            Block::claim(&chunk, corner, CHUNK_CELL_BYTES, budget)
        };
        let block = claim().map_err(|error| xml.at(chunk.offset, error))?;
        let values = values(xml, data, chunk.offset, &block)?;
        cells.extend(Cells::in_block(block.left, block.top, block.columns as usize, &values));
    }
    Ok(Cells::around(cells))
}

impl Block {
    fn claim(
        element: &Element,
        (left, top): (i32, i32),
        cell_bytes: usize,
        budget: &mut Budget,
    ) -> Result<Self> {
        let (columns, rows): (i32, i32) = (element.number("width")?, element.number("height")?);
        let fits = |start: i32, length: i32| length >= 0 && start.checked_add(length).is_some();
        if !fits(left, columns) || !fits(top, rows) {
            return Err(invalid(format_args!("{columns} by {rows} cells do not fit here")));
        }
        let block = Self { left, top, columns, rows };
        budget.decode(block.count().saturating_mul(cell_bytes))?;
        Ok(block)
    }

    fn count(&self) -> usize {
        (self.columns as usize).saturating_mul(self.rows as usize)
    }
}

/// Exactly the cells of `block`, from the open element at `offset`, encoded as `data` says.
fn values(xml: &mut Xml, data: &Element, offset: usize, block: &Block) -> Result<Vec<u32>> {
    let mut listed = Vec::new();
    let text = xml.text(|mut child| {
        if child.name == "tile" {
            child.set_default("gid", 0);
            listed.push(child.number("gid")?);
        }
        Ok(())
    })?;
    let values = match data.get("encoding") {
        None => Ok(listed),
        Some("csv") => from_csv(&text),
        Some("base64") => from_base64(&text, data, block.count()),
        Some(other) => Err(data.bad_value("encoding", other)),
    };
    let Block { columns, rows, .. } = block;
    let checked = values.and_then(|values| match values.len() {
        count if count == block.count() => Ok(values),
        count if count < block.count() => {
            Err(invalid(format_args!("{count} cells are too few for {columns} by {rows}")))
        }
        _ => Err(invalid(format_args!("there are too many cells for {columns} by {rows}"))),
    });
    checked.map_err(|error| xml.at(offset, error))
}

fn from_csv(text: &str) -> Result<Vec<u32>> {
    let cells = text.trim().split_terminator(',').map(str::trim);
    cells
        .map(|cell| cell.parse().map_err(|_| invalid(format_args!("a cell cannot be {cell:?}"))))
        .collect()
}

/// Inflates no further than one cell past `count`, which is enough to show that there are more.
fn from_base64(text: &str, data: &Element, count: usize) -> Result<Vec<u32>> {
    let text: String = text.split_ascii_whitespace().collect();
    let packed = STANDARD
        .decode(text)
        .map_err(|error| invalid(error).context("the cells are not valid base64"))?;
    let most = (count + 1) * size_of::<u32>();
    let bytes = match data.get("compression").unwrap_or_default() {
        "" => Ok(packed),
        "zlib" => inflate(ZlibDecoder::new(&packed[..]), most),
        "gzip" => inflate(GzDecoder::new(&packed[..]), most),
        // Unlike the streaming decoder, this allocates no window of a size that the data chooses.
        "zstd" => zstd::bulk::decompress(&packed, most),
        other => return Err(data.bad_value("compression", other)),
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
