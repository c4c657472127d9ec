//! The few shapes that everything is made of.

use std::f32::consts::{FRAC_PI_2, TAU};

use macroquad::prelude::*;

use super::palette;
use crate::window::layout::inset;

/// A number from 0 to 1 that looks random, and is always the same for the same three.
pub fn noise(x: i32, y: i32, salt: i32) -> f32 {
    let seed = (i64::from(x) << 40) ^ (i64::from(y) << 20) ^ i64::from(salt);
    undangle::Rng::new(seed as u64).float() as f32
}

/// From -1 to 1 and back, by the clock on the wall: for what moves without being part of the game.
pub fn wave(per_second: f32, phase: f32) -> f32 {
    (get_time() * f64::from(per_second * TAU) + f64::from(phase)).sin() as f32
}

pub fn circle() -> impl Iterator<Item = Vec2> {
    const SIDES: u8 = 20;
    (0..=SIDES).map(|side| Vec2::from_angle(f32::from(side) * TAU / f32::from(SIDES)))
}

fn mesh_fan(vertices: Vec<Vertex>) {
    let indices = (2..vertices.len() as u16).flat_map(|last| [0, last - 1, last]).collect();
    draw_mesh(&Mesh { vertices, indices, texture: None });
}

pub fn vertex(point: Vec2, colour: Color) -> Vertex {
    Vertex::new(point.x, point.y, 0.0, 0.0, 0.0, colour)
}

pub fn fan(corners: impl Iterator<Item = Vec2>, colour: Color) {
    mesh_fan(corners.map(|corner| vertex(corner, colour)).collect());
}

pub fn line(from: Vec2, to: Vec2, width: f32, colour: Color) {
    draw_line(from.x, from.y, to.x, to.y, width, colour);
}

pub fn fill(area: Rect, colour: Color) {
    draw_rectangle(area.x, area.y, area.w, area.h, colour);
}

pub fn oval(centre: Vec2, radii: Vec2, colour: Color) {
    fan(circle().map(|unit| centre + unit * radii), colour);
}

pub fn disc(centre: Vec2, radius: f32, colour: Color) {
    oval(centre, Vec2::splat(radius), colour);
}

pub fn ring(centre: Vec2, radii: Vec2, width: f32, colour: Color) {
    let rim: Vec<Vec2> = circle().map(|unit| centre + unit * radii).collect();
    rim.windows(2).for_each(|ends| line(ends[0], ends[1], width, colour));
}

/// A disc that fades to nothing at its rim.
pub fn glow(centre: Vec2, radius: f32, colour: Color) {
    let rim = circle().map(|unit| vertex(centre + unit * radius, colour.with_alpha(0.0)));
    mesh_fan(std::iter::once(vertex(centre, colour)).chain(rim).collect());
}

/// A rectangle that changes colour from its top to its bottom.
pub fn gradient(area: Rect, top: Color, bottom: Color) {
    let corners = [(0.0, 0.0, top), (1.0, 0.0, top), (1.0, 1.0, bottom), (0.0, 1.0, bottom)];
    let corner = |(x, y, colour)| vertex(area.point() + area.size() * vec2(x, y), colour);
    mesh_fan(corners.map(corner).into());
}

pub fn rounded(area: Rect, radius: f32, colour: Color) {
    let radius = radius.min(area.w / 2.0).min(area.h / 2.0);
    let inner = inset(area, radius);
    let pivots = [(1.0, 1.0), (0.0, 1.0), (0.0, 0.0), (1.0, 0.0)];
    let rim = (0_u8..).zip(pivots).flat_map(|(quarter, (x, y))| {
        let pivot = inner.point() + inner.size() * vec2(x, y);
        let angles = [0.0, 0.25, 0.5, 0.75, 1.0].map(|it| (f32::from(quarter) + it) * FRAC_PI_2);
        angles.map(|angle| pivot + Vec2::from_angle(angle) * radius)
    });
    fan(rim, colour);
}

pub fn card(area: Rect, face: Color, edge: Color) {
    rounded(area, 9.0, edge);
    rounded(inset(area, 1.5), 7.5, face);
}

/// `share` of it is filled, and `trail` of it was a moment ago.
pub fn bar(area: Rect, share: f32, trail: f32, colour: Color) {
    rounded(inset(area, -1.5), 4.0, palette::INK);
    for (share, colour) in [(1.0, palette::EDGE), (trail, palette::TEXT), (share, colour)] {
        rounded(Rect { w: area.w * share.clamp(0.0, 1.0), ..area }, 3.0, colour);
    }
}
