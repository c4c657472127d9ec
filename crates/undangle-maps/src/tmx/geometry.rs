//! Where the cells lie in each of Tiled's orientations.

use undangle::Result;

use super::xml::Element;
use crate::model::GridLayout;

/// What the attributes of a `map` say of its cells.
pub(super) struct Geometry {
    pub(super) cell_width: u32,
    pub(super) cell_height: u32,
    pub(super) layout: GridLayout,
    /// The map's width and height in pixels.
    pub(super) size: (f64, f64),
    pub(super) is_hexagonal: bool,
    pub(super) is_isometric: bool,
    pub(super) is_infinite: bool,
}

impl Geometry {
    pub(super) fn of(map: &Element) -> Result<Self> {
        let (cell_width, cell_height) = (map.required("tilewidth")?, map.required("tileheight")?);
        let grid = Grid {
            columns: map.required::<u32>("width")?.into(),
            rows: map.required::<u32>("height")?.into(),
            width: f64::from(cell_width),
            height: f64::from(cell_height),
        };
        let whole = |name| map.optional::<i32>(name).map(|it| f64::from(it.unwrap_or(0)));
        let orientation: String = map.required("orientation")?;
        let (layout, size) = match orientation.as_str() {
            "orthogonal" => grid.skewed(0.0, 0.0),
            "oblique" => grid.skewed(whole("skewx")?, whole("skewy")?),
            "isometric" => grid.isometric(),
            "staggered" => grid.staggered(map, 0.0)?,
            "hexagonal" => grid.staggered(map, whole("hexsidelength")?)?,
            other => return Err(map.bad_value("orientation", other)),
        };
        Ok(Self {
            cell_width,
            cell_height,
            layout,
            size,
            is_hexagonal: orientation == "hexagonal",
            is_isometric: orientation == "isometric",
            is_infinite: map.get("infinite") == Some("1"),
        })
    }
}

/// The number of a map's cells, and the size of one. Its methods lay them out, and give the map's
/// size in pixels.
struct Grid {
    columns: f64,
    rows: f64,
    width: f64,
    height: f64,
}

impl Grid {
    /// Moves each row right of the last by `skew_x`, and each column down by `skew_y`.
    fn skewed(self, skew_x: f64, skew_y: f64) -> (GridLayout, (f64, f64)) {
        let Self { columns, rows, width, height } = self;
        let layout = GridLayout {
            origin: (skew_x, height),
            per_column: (width, skew_y),
            per_row: (skew_x, height),
            ..GridLayout::default()
        };
        (layout, (columns * width + rows * skew_x.abs(), rows * height + columns * skew_y.abs()))
    }

    fn isometric(self) -> (GridLayout, (f64, f64)) {
        let Self { columns, rows, width, height } = self;
        let (across, down) = (width / 2.0, height / 2.0);
        let layout = GridLayout {
            origin: ((rows - 1.0) * across, height),
            per_column: (across, down),
            per_row: (-across, down),
            ..GridLayout::default()
        };
        (layout, ((columns + rows) * across, (columns + rows) * down))
    }

    /// Moves every other row or column by half a cell. A diamond is a hexagon whose `side` is 0.
    fn staggered(self, map: &Element, side: f64) -> Result<(GridLayout, (f64, f64))> {
        let (side_x, side_y, moves_columns) = match map.get("staggeraxis") {
            Some("x") => (side, 0.0, true),
            Some("y") | None => (0.0, side, false),
            Some(other) => return Err(map.bad_value("staggeraxis", other)),
        };
        let (even, odd) = match map.get("staggerindex") {
            Some("even") => (0.5, 0.0),
            Some("odd") | None => (0.0, 0.5),
            Some(other) => return Err(map.bad_value("staggerindex", other)),
        };
        // Tiled takes a pixel off a cell whose halves would not be whole.
        let trimmed = |length: f64, side: f64| length - (length - side) % 2.0;
        let (width, height) = (trimmed(self.width, side_x), trimmed(self.height, side_y));
        let Self { columns, rows, .. } = self;
        let (mut layout, _) = Self { width, height, ..self }.skewed(0.0, 0.0);
        let overhang = |lines: f64| if lines > 1.0 { 0.5 } else { 0.0 };
        let size = if moves_columns {
            let step = (width + side) / 2.0;
            layout.per_column.0 = step;
            layout.origin.1 += even * height;
            layout.odd_column = (odd - even) * height;
            ((columns - 1.0) * step + width, (rows + overhang(columns)) * height)
        } else {
            let step = (height + side) / 2.0;
            layout.per_row.1 = step;
            layout.origin.0 += even * width;
            layout.odd_row = (odd - even) * width;
            ((columns + overhang(rows)) * width, (rows - 1.0) * step + height)
        };
        Ok((layout, size))
    }
}
