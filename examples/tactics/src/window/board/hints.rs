//! What the player could do: where the selected unit can go, and what it can aim at.

use macroquad::prelude::*;
use tactics::control::{self, Selection};
use tactics::rules::health::Health;
use tactics::rules::{Aura, Board, Cell, Routes, Scene, Team, Unit, action, movement, turn};
use undangle::{Result, World};

use super::pieces;
use crate::window::art::shapes::{self, wave};
use crate::window::art::{Fonts, palette};
use crate::window::layout::{self, feet, inset, square};

/// What lies on the ground.
pub fn draw_under(world: &World, board: &Board) -> Result<()> {
    for (&centre, aura) in world.query_ref::<(&Cell, &Aura)>() {
        let is_inside = |&cell: &Cell| centre.distance(cell) <= aura.radius;
        let cells = board.cells().filter(is_inside).filter(|&cell| board.cost(cell).is_some());
        region(&cells.collect::<Vec<_>>(), palette::GOLD, 0.08);
    }
    let selection = world.resource::<Selection>()?;
    let Some(entity) = selection.unit.filter(|&it| world.is_alive(it)) else { return Ok(()) };
    let (unit, &cell) = (world.get::<Unit>(entity)?, world.get::<Cell>(entity)?);

    if Selection::commanded(world)?.is_some() {
        if selection.ability.is_none() {
            let reach = movement::reach(world, entity)?;
            region(&ends(&reach), palette::HERO, 0.24);
            if let Some(hovered) = layout::cell_at(layout::mouse())
                && let Some(goal) = control::destination(world, entity, hovered)?
                && let Some((path, _)) = reach.path_to(goal)
            {
                footsteps(cell, &path);
            }
        }
        let colour = if selection.ability.is_some() { palette::MAGIC } else { palette::FOE };
        for target in action::targets(world, entity, cell, selection.ability)? {
            region(&[target], colour, 0.42 + 0.1 * wave(1.2, 0.0));
        }
    } else if unit.team == Team::Foes && turn::is_idle(world)? {
        region(&ends(&movement::reach_with(world, entity, unit.speed)?), palette::FOE, 0.16);
    }
    shapes::ring(pieces::place(world, entity, cell), vec2(22.0, 9.5), 2.5, palette::GOLD);
    Ok(())
}

/// What floats above the pieces.
pub fn draw_over(world: &World, board: &Board, fonts: &Fonts) -> Result<()> {
    if let Some(speech) = &world.resource::<Scene>()?.speech {
        if let Some(&cell) = world.try_get(speech.speaker) {
            let tip = feet(cell) - vec2(0.0, 60.0 + 3.0 * wave(1.5, 0.0));
            draw_triangle(tip, tip + vec2(-9.0, -12.0), tip + vec2(9.0, -12.0), palette::GOLD);
        }
        return Ok(());
    }
    let Some(hovered) = layout::cell_at(layout::mouse()) else { return Ok(()) };
    let Rect { x, y, w, h } = inset(square(hovered), 1.0);
    draw_rectangle_lines(x, y, w, h, 3.0, palette::TEXT.with_alpha(0.6));

    if let (Some(hero), Some(victim)) = (Selection::commanded(world)?, board.unit_at(hovered))
        && world.resource::<Selection>()?.ability.is_none()
        && action::targets(world, hero, *world.get(hero)?, None)?.contains(&hovered)
    {
        let damage = action::damage(world, hero, victim)?;
        let is_lethal = damage >= world.get::<Health>(victim)?.hp;
        let text = if is_lethal { "Lethal".to_owned() } else { format!("{damage} damage") };
        fonts.bold(15.0, palette::GOLD).stamp(&text, feet(hovered) - vec2(0.0, 58.0));
    }
    Ok(())
}

fn ends(routes: &Routes) -> Vec<Cell> {
    routes.nearest_first().map(|(cell, _)| cell).collect()
}

/// Tints some cells, and draws a line round them all.
fn region(cells: &[Cell], colour: Color, opacity: f32) {
    for &cell in cells {
        let area = square(cell);
        shapes::fill(inset(area, 0.5), colour.with_alpha(opacity));
        for (neighbour, side) in cell.neighbours().into_iter().zip(layout::sides(area, 2.0)) {
            if !cells.contains(&neighbour) {
                shapes::fill(side, colour.with_alpha(0.8));
            }
        }
    }
}

fn footsteps(start: Cell, path: &[Cell]) {
    let mut from = square(start).center();
    for to in path.iter().map(|&cell| square(cell).center()) {
        shapes::disc(from.lerp(to, 0.5), 2.5, palette::TEXT);
        shapes::disc(to, 4.0, palette::TEXT);
        from = to;
    }
}
