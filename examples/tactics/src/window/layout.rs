//! Where things are, in a picture of 1280 by 720 that is scaled to fit the window.

use macroquad::prelude::*;
use tactics::rules::Cell;

pub const TILE: f32 = 56.0;

pub const SCREEN: Rect = rect(0.0, 0.0, 1280.0, 720.0);
pub const BOARD: Rect = rect(20.0, 62.0, 16.0 * TILE, 11.0 * TILE);
pub const TURN: Rect = rect(932.0, 14.0, 328.0, 38.0);
pub const PANEL: Rect = rect(932.0, 62.0, 328.0, 306.0);
pub const ABILITIES: [Rect; 2] = [rect(944.0, 248.0, 304.0, 50.0), rect(944.0, 306.0, 304.0, 50.0)];
pub const UNDO: Rect = rect(932.0, 378.0, 124.0, 40.0);
pub const END_TURN: Rect = rect(1066.0, 378.0, 194.0, 40.0);
pub const LOG: Rect = rect(932.0, 428.0, 328.0, 250.0);
pub const SPEECH: Rect = rect(98.0, 562.0, 740.0, 98.0);

const fn rect(x: f32, y: f32, w: f32, h: f32) -> Rect {
    Rect { x, y, w, h }
}

/// The window's pixels for each of the picture's.
pub fn scale() -> f32 {
    (screen_width() / SCREEN.w).min(screen_height() / SCREEN.h).max(0.1)
}

pub fn camera() -> Camera2D {
    let zoom = 2.0 * scale() / vec2(screen_width(), screen_height());
    Camera2D { target: SCREEN.center(), zoom, ..Camera2D::default() }
}

pub fn mouse() -> Vec2 {
    camera().screen_to_world(mouse_position().into())
}

pub fn square(cell: Cell) -> Rect {
    rect(BOARD.x + cell.x as f32 * TILE, BOARD.y + cell.y as f32 * TILE, TILE, TILE)
}

/// Where the feet of whoever stands on a cell are.
pub fn feet(cell: Cell) -> Vec2 {
    square(cell).center() + vec2(0.0, 16.0)
}

pub fn cell_at(point: Vec2) -> Option<Cell> {
    let cell = ((point - BOARD.point()) / TILE).floor();
    BOARD.contains(point).then_some(Cell { x: cell.x as i32, y: cell.y as i32 })
}

pub fn inset(area: Rect, margin: f32) -> Rect {
    rect(area.x + margin, area.y + margin, area.w - 2.0 * margin, area.h - 2.0 * margin)
}

/// Strips along the inside of an area's edges, in the order of [`Cell::neighbours`].
pub fn sides(area: Rect, width: f32) -> [Rect; 4] {
    [
        Rect { x: area.right() - width, w: width, ..area },
        Rect { w: width, ..area },
        Rect { y: area.bottom() - width, h: width, ..area },
        Rect { h: width, ..area },
    ]
}
