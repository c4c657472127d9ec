//! Figures that do not fight.

use super::Pen;
use super::palette::{FLAME, FOE, GOLD, INK, IRON, LIFE, STEEL, WOOD, hex};
use super::shapes::wave;

pub fn banner(pen: Pen) {
    let flutter = 2.0 * wave(0.9, 0.0);
    pen.line(WOOD, 2.8, &[(-10.0, 0.0), (-10.0, 54.0)]);
    pen.disc(GOLD, (-10.0, 55.0), 3.0);
    let tips = [(20.0, 49.0 + flutter), (12.0, 40.0 + flutter), (20.0, 31.0 + flutter)];
    pen.shape(hex(0x3f7fdc), &[tips[1], tips[2], (-9.0, 29.0), (-9.0, 51.0), tips[0]]);
    pen.shape(GOLD, &[(1.0, 47.0), (-4.0, 40.0), (1.0, 33.0), (6.0, 40.0)]);
}

pub fn lever(pen: Pen, is_pulled: bool) {
    let (knob, colour) = if is_pulled { ((17.0, 22.0), LIFE) } else { ((-12.0, 28.0), FOE) };
    pen.line(STEEL, 3.4, &[(0.0, 6.0), knob]);
    pen.disc(colour, knob, 5.0);
    pen.disc(GOLD, (0.0, 7.0), 7.0);
    pen.shape(IRON, &[(-15.0, -2.0), (15.0, -2.0), (12.0, 7.0), (-12.0, 7.0)]);
}

pub fn torch(pen: Pen) {
    let flicker = wave(3.1, pen.origin.x) + 0.6 * wave(5.3, pen.origin.y);
    pen.shape(WOOD, &[(-1.5, -6.0), (1.5, -6.0), (3.0, 8.0), (-3.0, 8.0)]);
    pen.block(INK, (-4.5, 5.0), (4.5, 8.0));
    for (colour, size) in [(FLAME, 5.5), (hex(0xfff0b0), 3.0)] {
        pen.disc(colour, (0.0, 12.5), size);
        pen.shape(colour, &[(-size, 14.0), (size, 14.0), (flicker, 13.0 + 2.6 * size + flicker)]);
    }
}

pub fn door(pen: Pen) {
    pen.block(hex(0x4b5064), (-28.0, -12.0), (28.0, 44.0));
    for (colour, half) in [(hex(0x9a9aa8), 25.0), (hex(0x0c0c14), 19.0)] {
        pen.disc(colour, (0.0, 17.0), half);
        pen.block(colour, (-half, -12.0), (half, 17.0));
    }
    for step in 0..5_u8 {
        let (bottom, light) = (-12.0 + 7.0 * f32::from(step), 0.9 - 0.2 * f32::from(step));
        pen.block(hex(0xb39a72).with_alpha(light), (-19.0, bottom), (19.0, bottom + 5.5));
    }
    pen.shape(GOLD, &[(-4.0, 43.0), (4.0, 43.0), (3.0, 35.0), (-3.0, 35.0)]);
}

pub fn gate(pen: Pen, is_open: bool) {
    let bottom = if is_open { 39.0 } else { -8.0 };
    if !is_open {
        pen.block(INK.with_alpha(0.45), (-26.0, -12.0), (26.0, 44.0));
        for height in [5.0, 26.0] {
            pen.line(IRON, 4.0, &[(-26.0, height), (26.0, height)]);
        }
    }
    for x in [-20.0, -10.0, 0.0, 10.0, 20.0] {
        pen.line(INK, 5.5, &[(x, bottom), (x, 46.0)]);
        pen.line(hex(0xa3adc0), 3.0, &[(x, bottom), (x, 46.0)]);
        pen.shape(STEEL, &[(x - 3.0, bottom), (x + 3.0, bottom), (x, bottom - 6.0)]);
    }
    pen.block(WOOD, (-28.0, 43.0), (28.0, 48.0));
}

pub fn pillar(pen: Pen) {
    let (stone, lit, shade) = (hex(0x868ba0), hex(0xa9aec0), hex(0x62677e));
    pen.block(shade, (-17.0, -6.0), (17.0, 4.0));
    pen.block(stone, (-12.0, 3.0), (12.0, 42.0));
    pen.block(lit, (-9.0, 3.0), (-4.0, 42.0));
    pen.block(shade, (6.0, 3.0), (12.0, 42.0));
    pen.block(stone, (-17.0, 40.0), (17.0, 46.0));
    pen.block(lit, (-17.0, 46.0), (17.0, 54.0));
}

pub fn tree(pen: Pen) {
    let sway = wave(0.25, pen.origin.x);
    pen.shape(hex(0x5c4029), &[(-6.0, -3.0), (6.0, -3.0), (3.5, 20.0), (-3.5, 20.0)]);
    let crown = [
        (0x24512f, (-11.0, 24.0), 14.0),
        (0x24512f, (11.0, 24.0), 14.0),
        (0x2f6a3a, (0.0, 36.0), 19.0),
        (0x3f8446, (-5.0, 40.0), 12.0),
        (0x58a055, (-8.0, 44.0), 5.5),
    ];
    for (colour, (x, y), radius) in crown {
        pen.disc(hex(colour), (x + sway, y), radius);
    }
}
