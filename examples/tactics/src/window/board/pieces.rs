//! Everything that stands up from the ground, as it walks, strikes and falls.

use std::f32::consts::{FRAC_PI_2, PI};

use macroquad::prelude::*;
use tactics::rules::action::Action;
use tactics::rules::health::Remains;
use tactics::rules::movement::Walk;
use tactics::rules::turn::Turn;
use tactics::rules::{Board, Cell, Figure, Terrain, Unit};
use undangle::{Entity, Result, World};

use super::cues::Cues;
use crate::window::art::shapes::{self, noise, wave};
use crate::window::art::{self, Pen, palette};
use crate::window::layout::feet;

enum Sprite {
    Scenery(fn(Pen)),
    Piece(Entity, Cell, Figure),
}

/// Where a piece's feet are, which is between two cells while it walks.
pub fn place(world: &World, piece: Entity, cell: Cell) -> Vec2 {
    let step = world.try_get::<Walk>(piece).and_then(|it| Some((*it.path.first()?, it.progress)));
    step.map_or(feet(cell), |(next, progress)| feet(cell).lerp(feet(next), progress))
}

pub fn draw(world: &World, board: &Board, cues: &Cues) -> Result<()> {
    let scenery = board.cells().filter_map(|cell| match board.terrain(cell) {
        Terrain::Tree => Some((feet(cell), Sprite::Scenery(art::tree))),
        Terrain::Pillar => Some((feet(cell), Sprite::Scenery(art::pillar))),
        _ => None,
    });
    let pieces =
        world.query_ref::<(Entity, &Cell, &Figure)>().into_iter().map(|(piece, &cell, &figure)| {
            (place(world, piece, cell), Sprite::Piece(piece, cell, figure))
        });
    let mut sprites: Vec<_> = scenery.chain(pieces).collect();
    // From the back; a unit goes in front of the door or lever that it stands on.
    sprites.sort_by_key(|(at, sprite)| {
        (at.y as i32, matches!(sprite, Sprite::Piece(piece, ..) if world.has::<Unit>(*piece)))
    });

    for (at, sprite) in sprites {
        match sprite {
            Sprite::Scenery(draw) => {
                shadow(at, 23.0);
                Pen::at(at).outlined(draw);
            }
            Sprite::Piece(piece, cell, figure) if world.has::<Unit>(piece) => {
                shadow(at, 17.0);
                let mut pen = pose(world, piece, cell)?;
                if let Some(strength) = cues.flash_on(piece) {
                    pen.wash = (WHITE, strength);
                }
                art::figure(pen, figure);
            }
            Sprite::Piece(_, _, figure) => art::figure(Pen::at(at), figure),
        }
    }
    world.query_ref::<&Remains>().for_each(remains);
    world.query_ref::<(&Cell, &Figure, &Action)>().for_each(|(&from, &figure, action)| {
        missile(from, figure, action);
    });
    Ok(())
}

fn shadow(at: Vec2, radius: f32) {
    shapes::oval(at, vec2(radius, radius * 0.38), palette::INK.with_alpha(0.38));
}

fn pose(world: &World, entity: Entity, cell: Cell) -> Result<Pen> {
    let (unit, mut pen) = (world.get::<Unit>(entity)?, Pen::at(place(world, entity, cell)));
    let others = world.query_ref::<(&Cell, &Unit)>().filter(|(_, it)| it.team != unit.team);
    let mut looks_at =
        others.into_iter().map(|(&it, _)| it).min_by_key(|&it| (cell.distance(it), it));

    if let Some(walk) = world.try_get::<Walk>(entity) {
        looks_at = walk.path.last().copied();
        pen.origin.y -= 5.0 * (walk.progress * PI).sin();
    } else if let Some(action) = world.try_get::<Action>(entity) {
        looks_at = Some(action.at);
        let thrust = (1.0 - (action.progress - Action::IMPACT).abs() * 4.0).max(0.0);
        let reach = if cell.distance(action.at) == 1 { 22.0 } else { 4.0 };
        pen.origin += (feet(action.at) - feet(cell)).normalize_or_zero() * reach * thrust;
        pen.tilt = 0.3 * thrust;
    } else if unit.is_ready {
        pen.origin.y -= 1.0 + wave(1.1, cell.y as f32);
    } else if unit.team == world.resource::<Turn>()?.team {
        pen.wash = (palette::EDGE, 0.5);
    }
    pen.faces_left = looks_at.is_some_and(|it| it.x < cell.x);
    Ok(pen)
}

/// It topples backwards and fades, and its motes drift up.
fn remains(&Remains { figure, at, progress }: &Remains) {
    let tilt = -FRAC_PI_2 * (progress * 3.0).min(1.0).powi(2);
    let (opacity, wash) =
        ((2.0 - 2.0 * progress).min(1.0), (WHITE, (0.8 - 3.0 * progress).max(0.0)));
    art::figure(Pen { tilt, opacity, wash, ..Pen::at(feet(at)) }, figure);
    for mote in 0..12 {
        let drift =
            vec2(noise(at.x, mote, 1) * 56.0 - 40.0, -70.0 * progress * noise(at.y, mote, 2));
        let colour = palette::BONE.with_alpha((progress * PI).sin());
        shapes::glow(feet(at) + drift, 5.0, colour);
    }
}

fn missile(from: Cell, figure: Figure, action: &Action) {
    let flown = action.progress / Action::IMPACT;
    if from.distance(action.at) < 2 || flown >= 1.0 {
        return;
    }
    let arc = |share: f32| {
        feet(from).lerp(feet(action.at), share) - vec2(0.0, 24.0 + 18.0 * (share * PI).sin())
    };
    let (head, heading) = (arc(flown), (arc(flown + 0.01) - arc(flown)).normalize_or_zero());
    match figure {
        Figure::Ranger | Figure::Archer => {
            shapes::line(head - heading * 22.0, head, 2.2, palette::BONE);
            shapes::disc(head, 2.8, palette::STEEL);
        }
        _ => {
            let colour = if figure == Figure::Lich { palette::MAGIC } else { palette::LIFE };
            shapes::glow(head - heading * 8.0, 20.0, colour);
            shapes::disc(head, 4.5, WHITE);
        }
    }
}
