//! What covers the board for a while: speech, the change of turn, and the end.

use macroquad::prelude::*;
use tactics::rules::turn::Turn;
use tactics::rules::{Scene, Speech, Unit, Verdict, name_of};
use undangle::{Result, World};

use super::{title_of, widgets};
use crate::window::art::palette::{self, CARD, FAINT, FOE, GOLD, INK, TEXT};
use crate::window::art::{Fonts, shapes};
use crate::window::layout::{BOARD, SPEECH};

const FANFARE_SECONDS: f64 = 0.8;

pub fn draw(world: &World, fonts: &Fonts) -> Result<()> {
    let (scene, turn) = (world.resource::<Scene>()?, world.resource::<Turn>()?);
    if let Some(verdict) = scene.verdict {
        ending(verdict, turn.round, fonts);
    } else if let Some(speech) = &scene.speech {
        speech_box(world, speech, fonts)?;
    } else {
        let progress = ((world.time() - turn.began) / FANFARE_SECONDS) as f32;
        let opacity = (5.0 * progress.min(1.0 - progress)).clamp(0.0, 1.0);
        let colour = palette::of_team(turn.team).with_alpha(opacity);
        ribbon(72.0, colour);
        fonts.title(34.0, colour).centre(title_of(turn.team), BOARD.center());
    }
    Ok(())
}

fn ribbon(height: f32, colour: Color) {
    let band = Rect { y: BOARD.center().y - height / 2.0, h: height, ..BOARD };
    shapes::fill(band, INK.with_alpha(0.82 * colour.a));
    shapes::fill(Rect { h: 2.0, ..band }, colour);
    shapes::fill(Rect { y: band.bottom(), h: 2.0, ..band }, colour);
}

fn ending(verdict: Verdict, round: u32, fonts: &Fonts) {
    let (title, story, colour) = match verdict {
        Verdict::Victory => ("Victory", format!("The keep fell silent in round {round}."), GOLD),
        Verdict::Defeat => ("Defeat", "The Hollow King has new guests.".to_owned(), FOE),
    };
    shapes::fill(BOARD, INK.with_alpha(0.45));
    ribbon(190.0, colour);
    fonts.title(64.0, colour).centre(title, BOARD.center() - vec2(0.0, 34.0));
    fonts.plain(19.0, TEXT).centre(&story, BOARD.center() + vec2(0.0, 28.0));
    let keys = "F2 starts a new game, and F9 loads the quicksave";
    fonts.plain(15.0, FAINT).centre(keys, BOARD.center() + vec2(0.0, 60.0));
}

fn speech_box(world: &World, speech: &Speech, fonts: &Fonts) -> Result<()> {
    let place = |x, y, w, h| Rect::new(x, y, w, h).offset(SPEECH.point());
    shapes::card(SPEECH, CARD, palette::mix(CARD, GOLD, 0.6));
    if let Some(unit) = world.try_get::<Unit>(speech.speaker) {
        let colour = palette::of_team(unit.team);
        widgets::portrait(place(10.0, 10.0, 78.0, 78.0), *world.get(speech.speaker)?, colour);
        fonts
            .title(18.0, colour)
            .left(name_of(world, speech.speaker)?, SPEECH.point() + vec2(104.0, 24.0));
    }
    fonts.plain(17.0, TEXT).paragraph(&speech.text, place(104.0, 40.0, SPEECH.w - 120.0, 50.0));
    fonts.plain(13.0, FAINT).right("Click to go on", vec2(SPEECH.right() - 14.0, SPEECH.y + 22.0));
    Ok(())
}
