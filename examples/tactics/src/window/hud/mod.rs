//! Everything around and over the board.

mod overlays;
mod panel;
mod toast;
mod widgets;

use macroquad::prelude::*;
use tactics::control;
use tactics::rules::log::Log;
use tactics::rules::turn::{self, Turn};
use tactics::rules::{Scene, Team};
pub use toast::Toast;
use undangle::{Result, World};

use super::art::palette::{self, BACKDROP, CARD, EDGE, FAINT, GOLD, TEXT};
use super::art::{Fonts, shapes};
use super::controls::HELP;
use super::layout::{self, BOARD, LOG, TURN, inset};
use widgets::Button;

const LINE_HEIGHT: f32 = 20.0;

pub fn draw(world: &World, fonts: &Fonts) -> Result<()> {
    // The frame also hides the light that spills over the board's edge.
    for (width, colour) in [(100.0, BACKDROP), (2.0, EDGE)] {
        for side in layout::sides(inset(BOARD, -width), width) {
            shapes::fill(side, colour);
        }
    }
    header(world.resource()?, fonts);
    whose_turn(world.resource()?, fonts);
    panel::draw(world, fonts)?;
    buttons(world, fonts)?;
    log(world.resource()?, fonts);
    help(fonts);
    overlays::draw(world, fonts)
}

fn header(scene: &Scene, fonts: &Fonts) {
    let at = vec2(BOARD.x, TURN.center().y);
    let width = fonts.title(26.0, GOLD).left("The Hollow Keep", at);
    fonts.plain(17.0, FAINT).left(&scene.level, at + vec2(width + 16.0, 3.0));
    fonts.plain(17.0, TEXT).right(&scene.objective, vec2(BOARD.right(), at.y + 3.0));
}

fn title_of(team: Team) -> &'static str {
    match team {
        Team::Heroes => "Your turn",
        Team::Foes => "Enemy turn",
    }
}

fn whose_turn(turn: &Turn, fonts: &Fonts) {
    let (colour, middle) = (palette::of_team(turn.team), TURN.center().y);
    shapes::card(TURN, palette::mix(CARD, colour, 0.18), palette::mix(CARD, colour, 0.6));
    fonts.bold(18.0, colour).left(title_of(turn.team), vec2(TURN.x + 14.0, middle));
    let round = format!("Round {}", turn.round);
    fonts.plain(15.0, TEXT).right(&round, vec2(TURN.right() - 14.0, middle));
}

fn buttons(world: &World, fonts: &Fonts) -> Result<()> {
    let may_end = world.resource::<Turn>()?.team == Team::Heroes && turn::is_idle(world)?;
    let buttons = [
        (layout::UNDO, "Undo", control::can_undo(world)?),
        (layout::END_TURN, "End turn", may_end),
    ];
    for (area, label, is_enabled) in buttons {
        let colour = Button { area, is_enabled, is_active: false }.draw();
        fonts.bold(16.0, colour).centre(label, area.center());
    }
    Ok(())
}

/// The newest line is at the bottom, and older ones fade.
fn log(log: &Log, fonts: &Fonts) {
    shapes::card(LOG, CARD, EDGE);
    fonts.bold(12.0, FAINT).left("COMBAT LOG", LOG.point() + vec2(14.0, 19.0));
    let room = ((LOG.h - 44.0) / LINE_HEIGHT) as usize;
    let shown = log.lines.len().min(room);
    for (age, line) in log.lines.iter().rev().take(shown).enumerate() {
        let at = LOG.point() + vec2(17.0, 26.0 + (shown - age) as f32 * LINE_HEIGHT);
        let opacity = 1.0 - 0.06 * age as f32;
        shapes::disc(at, 3.0, line.favours.map_or(GOLD, palette::of_team).with_alpha(opacity));
        fonts.plain(14.0, TEXT.with_alpha(opacity)).left(&line.text, at + vec2(11.0, 0.0));
    }
}

fn help(fonts: &Fonts) {
    let mut at = vec2(BOARD.x, BOARD.bottom() + 22.0);
    for (key, meaning) in HELP {
        at.x += widgets::chip(key, at, TEXT, fonts) + 6.0;
        at.x += fonts.plain(14.0, FAINT).left(meaning, at) + 22.0;
    }
}
