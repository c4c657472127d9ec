//! The selected unit. The panel holds nothing but the selection's reference, and asks it each frame.

use macroquad::prelude::*;
use tactics::control::Selection;
use tactics::rules::action::{self, Ability, Weapon};
use tactics::rules::health::Health;
use tactics::rules::{Unit, effects_on, name_of};
use undangle::{Entity, EntityState, Result, World};

use super::widgets::{self, Button};
use crate::window::art::palette::{self, CARD, EDGE, FAINT, FOE, GOLD, IRON, TEXT};
use crate::window::art::{Fonts, Pen, shapes};
use crate::window::layout::{ABILITIES, PANEL};

pub fn draw(world: &World, fonts: &Fonts) -> Result<()> {
    shapes::card(PANEL, CARD, EDGE);
    let selection = world.resource::<Selection>()?;
    match selection.unit.map(|unit| (unit, world.state(unit))) {
        Some((unit, EntityState::Alive)) => {
            vitals(world, unit, fonts)?;
            effects(world, unit, fonts)?;
            abilities(world, unit, fonts)?;
        }
        Some((unit, EntityState::Dead)) => epitaph(world, unit, &selection.name, fonts),
        _ => fonts.plain(16.0, FAINT).centre("Click a unit, or press Tab", PANEL.center()),
    }
    Ok(())
}

fn spot(right: f32, down: f32) -> Vec2 {
    PANEL.point() + vec2(right, down)
}

fn vitals(world: &World, entity: Entity, fonts: &Fonts) -> Result<()> {
    let (unit, health) = (world.get::<Unit>(entity)?, world.get::<Health>(entity)?);
    let (weapon, colour) = (world.get::<Weapon>(entity)?, palette::of_team(unit.team));
    widgets::portrait(
        Rect::new(12.0, 12.0, 112.0, 124.0).offset(PANEL.point()),
        *world.get(entity)?,
        colour,
    );
    fonts.title(20.0, TEXT).left(name_of(world, entity)?, spot(138.0, 27.0));

    let share = health.hp as f32 / health.max.max(1) as f32;
    shapes::bar(Rect::new(139.0, 70.0, 175.0, 9.0).offset(PANEL.point()), share, share, colour);
    fonts.plain(13.0, FAINT).left("Health", spot(138.0, 56.0));
    fonts.bold(14.0, TEXT).right(&format!("{} / {}", health.hp, health.max), spot(315.0, 56.0));

    let steps = if unit.is_ready {
        format!("{}/{}", unit.steps, unit.speed)
    } else {
        unit.speed.to_string()
    };
    let figures = [
        ("Damage", weapon.damage.to_string()),
        ("Range", weapon.range.to_string()),
        ("Steps", steps),
    ];
    for (x, (label, figure)) in [165.0, 229.0, 291.0].into_iter().zip(figures) {
        fonts.bold(20.0, TEXT).centre(&figure, spot(x, 104.0));
        fonts.plain(13.0, FAINT).centre(label, spot(x, 126.0));
    }
    Ok(())
}

fn effects(world: &World, unit: Entity, fonts: &Fonts) -> Result<()> {
    let mut at = spot(12.0, 161.0);
    for (entity, effect) in effects_on(world, unit)? {
        at.x +=
            widgets::chip(name_of(world, entity)?, at, palette::of_mark(effect.mark), fonts) + 6.0;
    }
    Ok(())
}

fn abilities(world: &World, unit: Entity, fonts: &Fonts) -> Result<()> {
    let (is_commanded, aimed) =
        (Selection::commanded(world)?.is_some(), world.resource::<Selection>()?.ability);
    for ((key, area), entity) in (1..).zip(ABILITIES).zip(action::abilities_of(world, unit)?) {
        let ability = world.get::<Ability>(entity)?;
        let is_enabled = is_commanded && ability.wait == 0;
        let colour = Button { area, is_enabled, is_active: aimed == Some(entity) }.draw();
        let key_colour = if is_enabled { GOLD } else { FAINT };
        widgets::chip(&key.to_string(), area.point() + vec2(10.0, 25.0), key_colour, fonts);
        fonts.bold(15.0, colour).left(name_of(world, entity)?, area.point() + vec2(42.0, 16.0));
        fonts
            .plain(13.0, colour.with_alpha(0.75))
            .left(&ability.hint, area.point() + vec2(42.0, 35.0));
        if ability.wait > 0 {
            let wait = format!("ready in {}", ability.wait);
            fonts.plain(13.0, GOLD).right(&wait, vec2(area.right() - 10.0, area.y + 16.0));
        }
    }
    Ok(())
}

/// A dead reference knows why it is dead, which here is the small print.
fn epitaph(world: &World, unit: Entity, name: &str, fonts: &Fonts) {
    Pen { scale: 2.0, ..Pen::at(spot(PANEL.w / 2.0, 140.0)) }.outlined(|pen| {
        pen.disc(IRON, (0.0, 30.0), 16.0);
        pen.block(IRON, (-16.0, 0.0), (16.0, 30.0));
        pen.line(EDGE, 3.0, &[(0.0, 14.0), (0.0, 37.0)]);
        pen.line(EDGE, 3.0, &[(-7.0, 30.0), (7.0, 30.0)]);
        pen.block(EDGE, (-22.0, -3.0), (22.0, 3.0));
    });
    fonts.title(19.0, FOE).centre(&format!("{name} has fallen"), spot(PANEL.w / 2.0, 180.0));
    if let Err(why) = world.ensure_alive(unit) {
        let area = Rect::new(24.0, 212.0, PANEL.w - 48.0, 84.0).offset(PANEL.point());
        fonts.plain(13.0, FAINT).paragraph(&why.reason(), area);
    }
}
