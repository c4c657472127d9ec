//! Where the cells lie in each of Tiled's orientations.

use tiled::{Orientation, StaggerAxis, StaggerIndex};

use crate::model::Lattice;

/// The size is the map's width and height in pixels.
pub(super) fn lattice_and_size(map: &tiled::Map) -> (Lattice, (f64, f64)) {
    let (columns, rows) = (f64::from(map.width), f64::from(map.height));
    let (width, height) = (f64::from(map.tile_width), f64::from(map.tile_height));
    let square = squares(width, height);
    match map.orientation {
        Orientation::Orthogonal => (square, (columns * width, rows * height)),
        Orientation::Isometric => {
            let (across, down) = (width / 2.0, height / 2.0);
            let lattice = Lattice {
                origin: ((rows - 1.0) * across, height),
                per_column: (across, down),
                per_row: (-across, down),
                ..square
            };
            (lattice, ((columns + rows) * across, (columns + rows) * down))
        }
        Orientation::Oblique => {
            let (skew_x, skew_y) = (f64::from(map.skew_x), f64::from(map.skew_y));
            let lattice = Lattice {
                origin: (skew_x, height),
                per_column: (width, skew_y),
                per_row: (skew_x, height),
                ..square
            };
            let total_width = columns * width + rows * skew_x.abs();
            (lattice, (total_width, rows * height + columns * skew_y.abs()))
        }
        Orientation::Staggered => staggered(map, 0.0),
        Orientation::Hexagonal => staggered(map, map.hex_side_length.unwrap_or(0).into()),
    }
}

fn squares(width: f64, height: f64) -> Lattice {
    Lattice {
        origin: (0.0, height),
        per_column: (width, 0.0),
        per_row: (0.0, height),
        ..Lattice::default()
    }
}

/// Every other row or column is moved by half a cell. A diamond is a hexagon whose `side` is 0.
fn staggered(map: &tiled::Map, side: f64) -> (Lattice, (f64, f64)) {
    let (columns, rows) = (f64::from(map.width), f64::from(map.height));
    // Tiled takes a pixel off a cell whose halves would not be whole.
    let trimmed = |length: u32, side: f64| f64::from(length) - (f64::from(length) - side) % 2.0;
    let (width, height) = match map.stagger_axis {
        StaggerAxis::X => (trimmed(map.tile_width, side), trimmed(map.tile_height, 0.0)),
        StaggerAxis::Y => (trimmed(map.tile_width, 0.0), trimmed(map.tile_height, side)),
    };
    let mut lattice = squares(width, height);
    let (even, odd) = match map.stagger_index {
        StaggerIndex::Odd => (0.0, 0.5),
        StaggerIndex::Even => (0.5, 0.0),
    };
    let overhang = |lines: f64| if lines > 1.0 { 0.5 } else { 0.0 };
    let size = match map.stagger_axis {
        StaggerAxis::X => {
            let step = (width + side) / 2.0;
            lattice.per_column.0 = step;
            lattice.origin.1 += even * height;
            lattice.odd_column = (odd - even) * height;
            ((columns - 1.0) * step + width, (rows + overhang(columns)) * height)
        }
        StaggerAxis::Y => {
            let step = (height + side) / 2.0;
            lattice.per_row.1 = step;
            lattice.origin.0 += even * width;
            lattice.odd_row = (odd - even) * width;
            ((columns + overhang(rows)) * width, (rows - 1.0) * step + height)
        }
    };
    (lattice, size)
}
