//! The latest notice or error, for a few seconds.

use macroquad::prelude::*;
use tactics::control::Notice;
use undangle::{Result, World};

use crate::window::art::palette::{CARD, FOE, GOLD, TEXT};
use crate::window::art::{Fonts, shapes};
use crate::window::layout::BOARD;

const LINE_HEIGHT: f32 = 20.0;
const MOST_LINES: usize = 4;

#[derive(Default)]
pub struct Toast {
    text: String,
    is_error: bool,
    until: f64,
}

impl Toast {
    pub fn notify(&mut self, text: String) {
        *self = Self { text, is_error: false, until: get_time() + 2.5 };
    }

    /// The world prints each new error in full, with its traceback. While one is on show its
    /// report is left there, so that one which comes in every tick is folded, not printed again.
    pub fn take_news(&mut self, world: &mut World) -> Result<()> {
        world.drain_events()?.into_iter().for_each(|(_, Notice(text))| self.notify(text));
        let is_showing_error = self.is_error && get_time() < self.until;
        if !is_showing_error && let Some(report) = world.take_reports().pop() {
            let text = report.error.to_string().lines().take(1).collect();
            *self = Self { text, is_error: true, until: get_time() + 6.0 };
        }
        Ok(())
    }

    pub fn draw(&self, fonts: &Fonts) {
        if get_time() >= self.until {
            return;
        }
        let style = fonts.plain(15.0, TEXT);
        let mut lines = style.wrap(&self.text, BOARD.w - 120.0);
        lines.truncate(MOST_LINES);
        let width = lines.iter().map(|line| style.width(line)).fold(0.0, f32::max) + 32.0;
        let height = lines.len() as f32 * LINE_HEIGHT + 14.0;
        let area = Rect::new(BOARD.center().x - width / 2.0, BOARD.y + 8.0, width, height);
        shapes::card(area, CARD, if self.is_error { FOE } else { GOLD });
        for (row, line) in lines.iter().enumerate() {
            style.left(line, area.point() + vec2(16.0, 17.0 + row as f32 * LINE_HEIGHT));
        }
    }
}
