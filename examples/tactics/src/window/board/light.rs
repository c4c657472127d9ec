//! Dusk, and what holds it off.

use macroquad::prelude::*;
use tactics::rules::{Cell, Figure};
use undangle::{Entity, World};

use super::pieces;
use crate::window::art::palette::{FLAME, GOLD, MAGIC, hex};
use crate::window::art::shapes::{self, wave};
use crate::window::layout::{BOARD, TILE};

/// The shade is worked out at the corners of a grid of so many squares, and blended between them.
const COLUMNS: u16 = 32;
const ROWS: u16 = 22;

struct Light {
    at: Vec2,
    radius: f32,
    halo: Color,
}

fn light_of(figure: Figure, at: Vec2) -> Option<Light> {
    let (tiles, halo) = match figure {
        Figure::Torch => (3.2 + 0.08 * wave(2.3, at.x), FLAME.with_alpha(0.38)),
        Figure::Knight | Figure::Ranger | Figure::Druid => (3.2, FLAME.with_alpha(0.07)),
        Figure::Lever | Figure::Banner => (2.2, GOLD.with_alpha(0.3 + 0.06 * wave(0.6, 0.0))),
        Figure::Lich => (2.8, MAGIC.with_alpha(0.4)),
        _ => return None,
    };
    Some(Light { at: at - vec2(0.0, 12.0), radius: tiles * TILE, halo })
}

pub fn draw(world: &World, is_indoors: bool) {
    let pieces = world.query_ref::<(Entity, &Cell, &Figure)>().into_iter();
    let lights: Vec<Light> = pieces
        .filter_map(|(piece, &cell, &figure)| light_of(figure, pieces::place(world, piece, cell)))
        .collect();
    let gloom = if is_indoors { 0.55 } else { 0.34 };
    let shade = |point: Vec2| {
        let dimness = lights.iter().map(|it| (point.distance(it.at) / it.radius).min(1.0));
        shapes::vertex(point, hex(0x0b0c24).with_alpha(gloom * dimness.product::<f32>()))
    };

    let spacing = BOARD.size() / vec2(COLUMNS.into(), ROWS.into());
    let corners = (0..=ROWS).flat_map(|y| (0..=COLUMNS).map(move |x| vec2(x.into(), y.into())));
    let vertices = corners.map(|corner| shade(BOARD.point() + corner * spacing)).collect();
    let squares = (0..ROWS).flat_map(|y| (0..COLUMNS).map(move |x| y * (COLUMNS + 1) + x));
    let triangles = |first| [0, 1, COLUMNS + 1, 1, COLUMNS + 1, COLUMNS + 2].map(|it| first + it);
    draw_mesh(&Mesh { vertices, indices: squares.flat_map(triangles).collect(), texture: None });

    lights.iter().for_each(|light| shapes::glow(light.at, light.radius * 0.5, light.halo));
}
