//! The ground and the walls.

use macroquad::prelude::*;
use tactics::rules::{Board, Cell, Terrain};

use crate::window::art::Pen;
use crate::window::art::palette::{INK, hex, mix};
use crate::window::art::shapes::{self, noise, wave};
use crate::window::layout::{self, TILE, inset};

const FACE_HEIGHT: f32 = 30.0;

pub fn draw(board: &Board, is_indoors: bool) {
    for cell in board.cells() {
        floor(board, cell, is_indoors);
    }
    water(board, is_indoors);
    for cell in board.cells() {
        match board.terrain(cell) {
            Terrain::Wall => wall(board, cell),
            Terrain::Rough if is_indoors => rubble(cell),
            Terrain::Rough => bushes(cell),
            Terrain::Carpet => carpet(cell),
            _ => {}
        }
    }
}

fn floor(board: &Board, cell: Cell, is_indoors: bool) {
    let is_paved = |cell| board.terrain(cell) == Terrain::Paving;
    match board.terrain(cell) {
        Terrain::Wall => return,
        Terrain::Paving | Terrain::Carpet => paving(cell, is_indoors),
        Terrain::Pillar if cell.neighbours().into_iter().all(is_paved) => paving(cell, is_indoors),
        _ if is_indoors => slab(cell),
        _ => grass(cell),
    }
    if board.terrain(cell.offset(0, -1)) == Terrain::Wall {
        let shadow = Rect { h: 20.0, ..layout::square(cell) };
        shapes::gradient(shadow, INK.with_alpha(0.5), INK.with_alpha(0.0));
    }
}

/// A colour that differs a little from cell to cell, and from `salt` to `salt`.
fn mottled(dark: u32, light: u32, cell: Cell, salt: i32) -> Color {
    mix(hex(dark), hex(light), noise(cell.x, cell.y, salt))
}

/// A few places in a cell, the same in every frame.
fn scatter(cell: Cell, count: i32) -> impl Iterator<Item = Vec2> {
    let area = inset(layout::square(cell), 11.0);
    (1..=count).map(move |number| {
        let share = vec2(noise(cell.x, cell.y, number), (number as f32 - 0.5) / count as f32);
        area.point() + area.size() * share
    })
}

fn grass(cell: Cell) {
    let checker = if (cell.x + cell.y) % 2 == 0 { 0.0 } else { 0.06 };
    shapes::fill(layout::square(cell), mix(mottled(0x4b7a45, 0x53824a, cell, 0), INK, checker));
    for root in scatter(cell, 3) {
        for lean in [-3.0, 0.0, 3.0] {
            shapes::line(root + vec2(lean / 2.0, 0.0), root + vec2(lean, -5.0), 1.2, hex(0x659a56));
        }
    }
    if noise(cell.x, cell.y, 9) > 0.8 {
        scatter(cell, 2).for_each(|root| shapes::disc(root + vec2(6.0, 2.0), 1.8, hex(0xeee3a6)));
    }
}

fn slab(cell: Cell) {
    let square = layout::square(cell);
    shapes::fill(square, hex(0x46424f));
    shapes::rounded(inset(square, 1.2), 4.0, mottled(0x66616f, 0x736d7b, cell, 0));
    if noise(cell.x, cell.y, 9) > 0.7 {
        let crack: Vec<Vec2> = scatter(cell, 4).map(|it| it.lerp(square.center(), 0.4)).collect();
        crack.windows(2).for_each(|ends| shapes::line(ends[0], ends[1], 1.0, hex(0x4f4b59)));
    }
}

fn paving(cell: Cell, is_indoors: bool) {
    let (dark, light) = if is_indoors { (0x8a7d72, 0x9c8e80) } else { (0x857f74, 0x989183) };
    let square = layout::square(cell);
    shapes::fill(square, mix(hex(dark), INK, 0.25));
    for (salt, (x, y)) in (0..).zip([(0.0, 0.0), (0.5, 0.0), (0.0, 0.5), (0.5, 0.5)]) {
        let stone = Rect::new(square.x + x * TILE, square.y + y * TILE, TILE / 2.0, TILE / 2.0);
        shapes::rounded(inset(stone, 1.0), 4.0, mottled(dark, light, cell, salt));
    }
}

fn carpet(cell: Cell) {
    let square = layout::square(cell);
    for (margin, colour) in [(5.0, 0x6e1f30), (8.0, 0xc79a4a), (10.0, 0x93293d)] {
        shapes::fill(Rect { y: square.y + margin, h: TILE - 2.0 * margin, ..square }, hex(colour));
    }
    draw_poly_lines(square.center().x, square.center().y, 4, 10.0, 0.0, 1.5, hex(0xc79a4a));
}

/// Each block of up to two by two wet cells is a rounded patch, and together those are a pond.
fn water(board: &Board, is_indoors: bool) {
    let is_wet = |cell: &Cell| board.terrain(*cell) == Terrain::Water;
    let patch = |cell: Cell, (right, down)| {
        let corners = [cell.offset(right, 0), cell.offset(0, down), cell.offset(right, down)];
        let area = layout::square(cell).combine_with(layout::square(corners[2]));
        corners.iter().all(is_wet).then_some(area)
    };
    let blocks = |cell| [(0, 0), (1, 0), (0, 1), (1, 1)].map(|size| patch(cell, size));
    let patches: Vec<Rect> = board.cells().filter(is_wet).flat_map(blocks).flatten().collect();

    let (shore, deep) = if is_indoors { (0x3a3745, 0x26747c) } else { (0x6f6a48, 0x2f74a8) };
    let (shore, deep) = (hex(shore), hex(deep));
    let layers = [(1.0, 0.0, shore), (5.0, 0.0, mix(deep, INK, 0.5)), (7.0, 2.5, deep)];
    for (margin, drop, colour) in layers {
        for &patch in &patches {
            shapes::rounded(inset(patch, margin).offset(vec2(0.0, drop)), 21.0 - margin, colour);
        }
    }
    for cell in board.cells().filter(is_wet) {
        for ripple in scatter(cell, 2).map(|it| it.lerp(layout::square(cell).center(), 0.3)) {
            let half = vec2(5.0 + 3.0 * wave(0.35, ripple.x + ripple.y), 0.0);
            shapes::line(ripple - half, ripple + half, 1.6, mix(deep, WHITE, 0.3));
        }
    }
}

fn bushes(cell: Cell) {
    let pen = Pen::at(layout::feet(cell) + vec2(6.0 * noise(cell.x, cell.y, 0) - 3.0, 0.0));
    for (x, y) in [(1.0, 22.0), (-12.0, 10.0), (12.0, 8.0)] {
        pen.oval(hex(0x22452b), (x, y - 2.5), (14.0, 12.0));
        pen.oval(hex(0x3f8446), (x, y), (12.5, 10.5));
        pen.oval(hex(0x66ad5c), (x - 3.0, y + 4.0), (6.0, 4.0));
        pen.disc(hex(0xe0605a), (x + 5.0, y - 2.0), 1.7);
    }
}

fn rubble(cell: Cell) {
    for root in scatter(cell, 5) {
        let pen = Pen::at(root);
        pen.shape(hex(0x2e3142), &[(-9.0, -5.0), (9.0, -5.0), (7.0, 3.0), (-6.0, 3.0)]);
        pen.shape(hex(0xa09cab), &[(-8.0, -3.0), (6.0, -3.0), (7.0, 2.0), (1.0, 6.0), (-5.0, 4.0)]);
    }
}

fn wall(board: &Board, cell: Cell) {
    let square = layout::square(cell);
    stonework(cell, square, 2, (0x30354a, 0x3c425a));
    let [right, left, bottom, top] = layout::sides(square, 4.0);
    let rims = [right, left, bottom.offset(vec2(0.0, -FACE_HEIGHT)), top];
    for (neighbour, rim) in cell.neighbours().into_iter().zip(rims) {
        if board.terrain(neighbour) != Terrain::Wall {
            shapes::fill(rim, hex(0x747a92));
        }
    }
    if board.terrain(cell.offset(0, 1)) != Terrain::Wall {
        let face = Rect { y: square.bottom() - FACE_HEIGHT, h: FACE_HEIGHT, ..square };
        stonework(cell, face, 3, (0x555b73, 0x696f88));
    }
}

fn stonework(cell: Cell, area: Rect, rows: i32, (dark, light): (u32, u32)) {
    let (width, height) = (area.w / 2.0, area.h / rows as f32);
    shapes::fill(area, mix(hex(dark), INK, 0.4));
    for row in 0..rows {
        for column in 0..3 {
            let x = area.x + width * (column as f32 - (row % 2) as f32 / 2.0);
            let stone = inset(Rect::new(x, area.y + height * row as f32, width, height), 0.8);
            // A stone that lies in two cells has one colour.
            let salt = cell.x * 2 + column;
            if let Some(shown) = stone.intersect(area) {
                shapes::fill(shown, mottled(dark, light, Cell { x: row, ..cell }, salt));
            }
        }
    }
}
