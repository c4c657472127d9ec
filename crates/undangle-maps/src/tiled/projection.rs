//! From the positions of objects, which lie along the grid's axes, to the screen.

/// Where the grid's axes lead on the screen.
pub(super) struct Projection {
    /// The step on the screen for each pixel of `x`.
    per_x: (f64, f64),
    per_y: (f64, f64),
    /// How far right the grid's origin lies.
    left: f64,
}

/// Divides by the length of a cell, which a damaged map may give as 0.
fn per_pixel(length: f64, of_cell: u32) -> f64 {
    length / f64::from(of_cell.max(1))
}

impl Projection {
    /// Each row of cells of this size is `skew_x` right of the last, and each column `skew_y` lower.
    pub(super) fn skewed((width, height): (u32, u32), skew_x: f64, skew_y: f64) -> Self {
        Self {
            per_x: (1.0, per_pixel(skew_y, width)),
            per_y: (per_pixel(skew_x, height), 1.0),
            left: 0.0,
        }
    }

    /// Both axes count a cell's height for each cell.
    pub(super) fn isometric((width, height): (u32, u32), rows: f64) -> Self {
        let half = f64::from(width) / 2.0;
        let across = per_pixel(half, height);
        Self { per_x: (across, 0.5), per_y: (-across, 0.5), left: rows * half }
    }

    pub(super) fn vector(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (x * self.per_x.0 + y * self.per_y.0, x * self.per_x.1 + y * self.per_y.1)
    }

    pub(super) fn point(&self, point: (f64, f64)) -> (f64, f64) {
        let (x, y) = self.vector(point);
        (self.left + x, y)
    }

    /// Undoes [`vector`](Self::vector). Axes that lie on one line leave it as it is.
    pub(super) fn along_axes(&self, (x, y): (f64, f64)) -> (f64, f64) {
        let Self { per_x, per_y, .. } = self;
        match per_x.0 * per_y.1 - per_y.0 * per_x.1 {
            0.0 => (x, y),
            area => ((x * per_y.1 - y * per_y.0) / area, (y * per_x.0 - x * per_x.1) / area),
        }
    }
}
