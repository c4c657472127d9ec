//! The picture of the battle.

mod cues;
mod gauges;
mod hints;
mod light;
mod pieces;
mod terrain;

use tactics::rules::Board;
use undangle::{Result, World};
use undangle_maps::Property;

use super::art::Fonts;
use cues::Cues;
use gauges::Gauges;

/// What is shown but is no part of the game, and so of no save.
pub struct BoardView {
    cues: Cues,
    gauges: Gauges,
}

impl BoardView {
    pub fn new(world: &mut World) -> Self {
        Self { cues: Cues::new(world), gauges: Gauges::default() }
    }

    pub fn draw(&mut self, world: &mut World, fonts: &Fonts) -> Result<()> {
        self.cues.take_events(world)?;
        let board = Board::of(world)?;
        let is_indoors = board.level.fields.get("indoors") == Some(&Property::Bool(true));

        terrain::draw(&board, is_indoors);
        light::draw(world, is_indoors);
        hints::draw_under(world, &board)?;
        pieces::draw(world, &board, &self.cues)?;
        self.gauges.draw(world, fonts)?;
        hints::draw_over(world, &board, fonts)?;
        self.cues.draw(fonts);
        Ok(())
    }
}
