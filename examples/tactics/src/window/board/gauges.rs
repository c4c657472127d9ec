//! Health bars, and the marks of effects.

use macroquad::prelude::*;
use tactics::rules::health::Health;
use tactics::rules::{Cell, Mark, Unit, effects_on};
use undangle::{Entity, EntityMap, Result, World};

use super::pieces;
use crate::window::art::shapes::{self, wave};
use crate::window::art::{Fonts, palette};

/// The share of a bar that its trail gives up in a second.
const DRAIN: f32 = 0.6;

#[derive(Default)]
pub struct Gauges {
    /// These handles are kept outside the world. An undo brings the very same ones back, and one
    /// that has died or is unloaded never reaches another unit.
    trails: EntityMap<f32>,
}

impl Gauges {
    pub fn draw(&mut self, world: &World, fonts: &Fonts) -> Result<()> {
        self.trails.retain(|unit, _| world.is_alive(unit));
        for (entity, &cell, unit, health) in world.query_ref::<(Entity, &Cell, &Unit, &Health)>() {
            let share = health.hp as f32 / health.max.max(1) as f32;
            let trail = self.trails.get_or_insert_with(entity, || share);
            *trail = (*trail - DRAIN * get_frame_time()).max(share);

            let feet = pieces::place(world, entity, cell);
            let bar = Rect::new(feet.x - 12.0, feet.y + 4.0, 34.0, 5.0);
            shapes::bar(bar, share, *trail, palette::of_team(unit.team));
            fonts.bold(12.0, palette::TEXT).stamp(&health.hp.to_string(), feet + vec2(-21.0, 6.0));
            marks(world, entity, feet, fonts)?;
        }
        Ok(())
    }
}

fn marks(world: &World, unit: Entity, feet: Vec2, fonts: &Fonts) -> Result<()> {
    let mut at = feet + vec2(-22.0, -38.0);
    for (_, effect) in effects_on(world, unit)? {
        if effect.mark == Mark::Sleep {
            let rise = vec2(14.0, -50.0 + 2.0 * wave(0.4, feet.y));
            fonts.bold(13.0, palette::TEXT).stamp("zZ", feet + rise);
        } else {
            draw_poly(at.x, at.y, 4, 6.5, 0.0, palette::INK);
            draw_poly(at.x, at.y, 4, 4.5, 0.0, palette::of_mark(effect.mark));
            at.y += 12.0;
        }
    }
    Ok(())
}
