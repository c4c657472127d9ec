//! A grid of numbers, in which 0 is empty.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cells {
    pub(crate) columns: Range<i32>,
    pub(crate) rows: Range<i32>,
    values: Values,
}

#[derive(Clone, Debug, PartialEq)]
enum Values {
    /// Every cell, row by row, from column and row 0.
    Dense(Vec<u32>),
    /// The cells in use, row by row, so that cells far apart cost no more than close ones.
    Sparse(Vec<Cell>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cell {
    pub(crate) cx: i32,
    pub(crate) cy: i32,
    pub(crate) value: u32,
}

impl Cell {
    fn order(&self) -> (i32, i32) {
        (self.cy, self.cx)
    }
}

impl Cells {
    pub(crate) fn none() -> Self {
        Self::sparse(0..0, 0..0, Vec::new())
    }

    /// Makes a grid that stores every cell. The caller has checked that there are `columns * rows`
    /// values.
    pub(crate) fn dense(columns: i32, rows: i32, values: Vec<u32>) -> Self {
        Self { columns: 0..columns, rows: 0..rows, values: Values::Dense(values) }
    }

    /// Makes a grid that stores only the cells in use. Of several cells in one place, the last
    /// counts.
    pub(crate) fn sparse(columns: Range<i32>, rows: Range<i32>, mut cells: Vec<Cell>) -> Self {
        cells.reverse();
        cells.sort_by_key(Cell::order);
        cells.dedup_by_key(|cell| cell.order());
        Self { columns, rows, values: Values::Sparse(cells) }
    }

    /// Makes a grid just large enough for these cells, which lie before column and row `i32::MAX`.
    pub(crate) fn around(cells: Vec<Cell>) -> Self {
        let span = |along: fn(&Cell) -> i32| {
            let places = cells.iter().map(along);
            places.clone().min().unwrap_or(0)..places.max().map_or(0, |last| last + 1)
        };
        Self::sparse(span(|cell| cell.cx), span(|cell| cell.cy), cells)
    }

    pub(crate) fn get(&self, cx: i32, cy: i32) -> Option<u32> {
        if !self.columns.contains(&cx) || !self.rows.contains(&cy) {
            return None;
        }
        Some(match &self.values {
            Values::Dense(values) => values[cy as usize * self.columns.len() + cx as usize],
            Values::Sparse(cells) => {
                let found = cells.binary_search_by_key(&(cy, cx), Cell::order);
                found.map_or(0, |index| cells[index].value)
            }
        })
    }

    /// Returns the cells that are not empty, row by row.
    pub(crate) fn in_use(&self) -> Box<dyn Iterator<Item = Cell> + Send + '_> {
        match &self.values {
            Values::Dense(values) => Box::new(Self::in_block(0, 0, self.columns.len(), values)),
            Values::Sparse(cells) => Box::new(cells.iter().copied()),
        }
    }

    /// Returns the cells in use among `values`, which are rows of `columns` from `left` and `top`.
    pub(crate) fn in_block(
        left: i32,
        top: i32,
        columns: usize,
        values: &[u32],
    ) -> impl Iterator<Item = Cell> {
        let in_use = values.iter().enumerate().filter(|&(_, &value)| value != 0);
        in_use.map(move |(index, &value)| Cell {
            cx: left + (index % columns) as i32,
            cy: top + (index / columns) as i32,
            value,
        })
    }
}
