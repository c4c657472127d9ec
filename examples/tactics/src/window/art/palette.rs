//! The colours that more than one thing has.

use macroquad::prelude::Color;
use tactics::rules::{Mark, Team};

pub const fn hex(rgb: u32) -> Color {
    Color::from_hex(rgb)
}

pub const BACKDROP: Color = hex(0x0f1118);
pub const CARD: Color = hex(0x1a1e2b);
pub const RAISED: Color = hex(0x272d40);
pub const EDGE: Color = hex(0x39415a);
pub const INK: Color = hex(0x12131c);
pub const TEXT: Color = hex(0xe9e6dc);
pub const FAINT: Color = hex(0x8f96ad);
pub const GOLD: Color = hex(0xf2c35b);
pub const HERO: Color = hex(0x69b7ff);
pub const FOE: Color = hex(0xff6b62);
pub const LIFE: Color = hex(0x7fdc7a);
pub const MAGIC: Color = hex(0xc08bff);
pub const FLAME: Color = hex(0xffa23e);

pub const SKIN: Color = hex(0xf0c39b);
pub const BONE: Color = hex(0xeae4d0);
pub const STEEL: Color = hex(0xc9d3e0);
pub const IRON: Color = hex(0x6c7488);
pub const WOOD: Color = hex(0x8f5f36);

pub fn of_team(team: Team) -> Color {
    match team {
        Team::Heroes => HERO,
        Team::Foes => FOE,
    }
}

pub fn of_mark(mark: Mark) -> Color {
    match mark {
        Mark::Blessing => GOLD,
        Mark::Poison => hex(0xa6e84a),
        Mark::Sleep => FAINT,
        Mark::Bond => MAGIC,
    }
}

pub fn mix(from: Color, to: Color, share: f32) -> Color {
    Color::from_vec(from.to_vec().lerp(to.to_vec(), share))
}
