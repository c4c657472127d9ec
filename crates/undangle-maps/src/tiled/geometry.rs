//! Where the cells lie in each of Tiled's orientations.

use std::ops::Range;
use std::sync::Arc;

use undangle::Result;

use super::element::Element;
use super::projection::Projection;
use crate::Layer;
use crate::model::{GridLayout, TileLookup, Tileset};

/// What the attributes of a `map` say of its cells.
pub(super) struct Geometry {
    pub(super) cell_size: (u32, u32),
    pub(super) projection: Projection,
    pub(super) is_isometric: bool,
    pub(super) is_infinite: bool,
    grid: Grid,
    orientation: Orientation,
    is_hexagonal: bool,
    is_drawn_backwards: (bool, bool),
}

#[derive(Clone, Copy)]
enum Orientation {
    /// Rectangles, whose rows and columns may each be moved from the last.
    Skewed(f64, f64),
    Isometric,
    Staggered(Stagger),
}

/// How every other row or column is moved by half a cell.
#[derive(Clone, Copy)]
struct Stagger {
    /// The length of a hexagon's side. A diamond is a hexagon whose side is 0.
    side: f64,
    moves_columns: bool,
    moves_even: bool,
}

impl Geometry {
    pub(super) fn of(map: &Element) -> Result<Self> {
        let cell_size: (u32, u32) =
            (map.required_whole("tilewidth")?, map.required_whole("tileheight")?);
        let grid = Grid {
            columns: map.required_whole::<u32>("width")?.into(),
            rows: map.required_whole::<u32>("height")?.into(),
            width: cell_size.0.into(),
            height: cell_size.1.into(),
        };
        let whole = |name| map.whole::<i32>(name).map(|it| f64::from(it.unwrap_or(0)));
        let name = map.required("orientation")?;
        let orientation = match name {
            "orthogonal" => Orientation::Skewed(0.0, 0.0),
            "oblique" => Orientation::Skewed(whole("skewx")?, whole("skewy")?),
            "isometric" => Orientation::Isometric,
            "staggered" => Orientation::Staggered(Stagger::of(map, 0.0)?),
            "hexagonal" => Orientation::Staggered(Stagger::of(map, whole("hexsidelength")?)?),
            other => return Err(map.bad_value("orientation", other)),
        };
        let (projection, order) = match orientation {
            Orientation::Skewed(x, y) => {
                (Projection::skewed(cell_size, x, y), map.get("renderorder"))
            }
            Orientation::Isometric => (Projection::isometric(cell_size, grid.rows), None),
            Orientation::Staggered(_) => (Projection::skewed(cell_size, 0.0, 0.0), None),
        };
        let order = order.unwrap_or_default();
        Ok(Self {
            cell_size,
            projection,
            is_isometric: name == "isometric",
            is_infinite: map.flag("infinite", false)?,
            grid,
            orientation,
            is_hexagonal: name == "hexagonal",
            is_drawn_backwards: (order.ends_with("up"), order.starts_with("left")),
        })
    }

    pub(super) fn lookup(&self, tilesets: Vec<(u32, Arc<Tileset>)>) -> TileLookup {
        let Self { grid, orientation, is_hexagonal, is_drawn_backwards, .. } = *self;
        let (layout, cell_size) = (grid.lay_out(orientation).0, (grid.width, grid.height));
        TileLookup { tilesets, layout, cell_size, is_hexagonal, is_drawn_backwards }
    }

    /// Gives the left edge, the top edge, the width and the height of a map with these layers. What
    /// an infinite map says of its size means nothing.
    pub(super) fn bounds(&self, layers: &[Layer]) -> [f64; 4] {
        let (layout, (width, height)) = self.grid.lay_out(self.orientation);
        if !self.is_infinite {
            return [0.0, 0.0, width, height];
        }
        let spanning = |lines: fn(&Layer) -> Range<i32>| {
            let in_use = layers.iter().map(lines).filter(|lines| !lines.is_empty());
            in_use.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        };
        let Some((columns, rows)) = spanning(Layer::columns).zip(spanning(Layer::rows)) else {
            return [0.0; 4];
        };
        let count = |lines: &Range<i32>| f64::from(lines.end) - f64::from(lines.start);
        let in_use = Grid { columns: count(&columns), rows: count(&rows), ..self.grid };
        let (width, height) = in_use.lay_out(self.orientation).1;

        // Only a corner, or the staggered cell beside one, can reach furthest.
        let outer =
            |lines: &Range<i32>| [lines.start, (lines.start + 1).min(lines.end - 1), lines.end - 1];
        let cells = outer(&columns).into_iter().flat_map(|cx| outer(&rows).map(|cy| (cx, cy)));
        let (left, bottom) = cells
            .map(|(cx, cy)| layout.corner(cx, cy))
            .fold((f64::MAX, f64::MAX), |least, it| (least.0.min(it.0), least.1.min(it.1)));
        [left, bottom - self.grid.height, width, height]
    }
}

impl Stagger {
    fn of(map: &Element, side: f64) -> Result<Self> {
        let is = |name, yes: &str, no: &str| match map.given(name) {
            Some(text) if text != yes && text != no => Err(map.bad_value(name, text)),
            text => Ok(text == Some(yes)),
        };
        let (moves_columns, moves_even) =
            (is("staggeraxis", "x", "y")?, is("staggerindex", "even", "odd")?);
        Ok(Self { side, moves_columns, moves_even })
    }
}

/// The number of a map's cells, and the size of one. Its methods lay them out, and give the map's
/// size in pixels.
#[derive(Clone, Copy)]
struct Grid {
    columns: f64,
    rows: f64,
    width: f64,
    height: f64,
}

impl Grid {
    fn lay_out(self, orientation: Orientation) -> (GridLayout, (f64, f64)) {
        match orientation {
            Orientation::Skewed(x, y) => self.skewed(x, y),
            Orientation::Isometric => self.isometric(),
            Orientation::Staggered(stagger) => self.staggered(stagger),
        }
    }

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

    fn staggered(
        self,
        Stagger { side, moves_columns, moves_even }: Stagger,
    ) -> (GridLayout, (f64, f64)) {
        let (side_x, side_y) = if moves_columns { (side, 0.0) } else { (0.0, side) };
        let (even, odd) = if moves_even { (0.5, 0.0) } else { (0.0, 0.5) };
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
        (layout, size)
    }
}
