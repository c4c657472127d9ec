//! Numbers, sparks and flashes, fed by the rules' events.

use macroquad::prelude::*;
use tactics::rules::Cell;
use tactics::rules::action::Cast;
use tactics::rules::health::{Healed, Hurt};
use undangle::{Entity, Result, World};

use crate::window::art::shapes;
use crate::window::art::{Fonts, palette};
use crate::window::layout::feet;

const SECONDS: f32 = 1.0;

struct Cue {
    at: Cell,
    text: String,
    colour: Color,
    /// It may die, or be undone, while the cue lasts. Then nobody flashes.
    struck: Option<Entity>,
    /// From 0 to 1.
    progress: f32,
}

pub struct Cues(Vec<Cue>);

impl Cues {
    pub fn new(world: &mut World) -> Self {
        world.queue_events::<Hurt>();
        world.queue_events::<Healed>();
        world.queue_events::<Cast>();
        // The queues only feed the picture, so saves leave them out.
        world.mark_transient::<Hurt>();
        world.mark_transient::<Healed>();
        world.mark_transient::<Cast>();
        Self(Vec::new())
    }

    pub fn take_events(&mut self, world: &mut World) -> Result<()> {
        let mut add = |at, text, colour, struck| {
            self.0.push(Cue { at, text, colour, struck, progress: 0.0 });
        };
        for (victim, Hurt { amount, at, is_critical, .. }) in world.drain_events()? {
            match is_critical {
                true => add(at, format!("-{amount}!"), palette::GOLD, victim.entity()),
                false => add(at, format!("-{amount}"), palette::TEXT, victim.entity()),
            }
        }
        for (_, Healed { amount, at }) in world.drain_events()? {
            add(at, format!("+{amount}"), palette::LIFE, None);
        }
        for (_, Cast { at, .. }) in world.drain_events()? {
            add(at, String::new(), palette::MAGIC, None);
        }
        Ok(())
    }

    /// How white a unit is from a blow, if it has just had one.
    pub fn flash_on(&self, unit: Entity) -> Option<f32> {
        let blow = self.0.iter().rfind(|cue| cue.struck == Some(unit))?;
        Some(1.0 - 4.0 * blow.progress).filter(|&strength| strength > 0.0)
    }

    pub fn draw(&mut self, fonts: &Fonts) {
        for cue in &mut self.0 {
            let (chest, burst) = (feet(cue.at) - vec2(0.0, 22.0), (cue.progress * 2.5).min(1.0));
            let spark = cue.colour.with_alpha(1.0 - burst);
            if cue.struck.is_some() {
                for ray in shapes::circle().step_by(3) {
                    let (near, far) = (10.0 + 24.0 * burst, 20.0 + 18.0 * burst);
                    shapes::line(chest + ray * near, chest + ray * far, 2.0, spark);
                }
            } else {
                shapes::glow(chest, 48.0, spark);
                shapes::ring(feet(cue.at), vec2(70.0, 40.0) * burst.sqrt(), 3.0, spark);
            }
            let colour = cue.colour.with_alpha((3.0 - 3.0 * cue.progress).min(1.0));
            let rise = vec2(0.0, -14.0 - 30.0 * cue.progress.sqrt());
            fonts.bold(24.0, colour).stamp(&cue.text, chest + rise);
            cue.progress += get_frame_time() / SECONDS;
        }
        self.0.retain(|cue| cue.progress < 1.0);
    }
}
