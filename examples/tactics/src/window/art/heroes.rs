//! The player's figures.

use macroquad::prelude::Color;

use super::Pen;
use super::palette::{BONE, GOLD, INK, IRON, LIFE, SKIN, STEEL, WOOD, hex};
use super::shapes::wave;

pub(super) fn legs(pen: Pen, colour: Color, width: f32) {
    pen.line(colour, width, &[(-4.5, 0.0), (-3.5, 13.0)]);
    pen.line(colour, width, &[(4.5, 0.0), (3.5, 13.0)]);
}

pub(super) fn bow(pen: Pen) {
    pen.line(BONE, 0.9, &[(11.0, 38.0), (11.0, 6.0)]);
    pen.line(WOOD, 2.8, &[(11.0, 39.0), (16.5, 32.0), (18.5, 22.0), (16.5, 12.0), (11.0, 5.0)]);
}

pub(super) fn sword(pen: Pen, blade: Color) {
    pen.shape(blade, &[(12.0, 20.0), (16.0, 19.0), (21.0, 38.0), (20.0, 43.0), (17.0, 39.0)]);
    pen.line(GOLD, 2.4, &[(9.5, 20.5), (18.5, 18.0)]);
}

fn face(pen: Pen) {
    pen.oval(SKIN, (1.5, 33.0), (6.8, 6.5));
    pen.oval(INK, (0.5, 33.5), (1.0, 1.5));
    pen.oval(INK, (5.0, 33.5), (1.0, 1.5));
}

pub fn knight(pen: Pen) {
    let blue = hex(0x3f7fdc);
    pen.shape(hex(0x27509a), &[(-5.0, 28.0), (-16.0, 4.0), (0.0, 6.0)]);
    legs(pen, IRON, 5.5);
    pen.shape(STEEL, &[(-9.0, 9.0), (9.0, 9.0), (10.0, 27.0), (-10.0, 27.0)]);
    pen.shape(blue, &[(-5.0, 7.0), (6.0, 7.0), (5.0, 26.0), (-4.0, 26.0)]);
    pen.line(GOLD, 2.0, &[(-9.0, 14.0), (9.0, 14.0)]);
    pen.oval(hex(0xe2554d), (-5.0, 45.0), (7.5, 4.0));
    pen.disc(STEEL, (0.0, 35.0), 9.5);
    pen.oval(hex(0xf2f6fb), (-2.0, 40.0), (4.0, 2.2));
    pen.block(INK, (-2.0, 33.5), (9.0, 36.5));
    pen.block(INK, (3.0, 28.0), (5.2, 34.0));
    sword(pen, hex(0xf2f6fb));
    pen.disc(IRON, (13.0, 16.5), 3.0);
    pen.shape(GOLD, &[(-17.0, 25.0), (-2.0, 25.0), (-2.5, 13.0), (-9.5, 5.0), (-16.5, 13.0)]);
    pen.shape(blue, &[(-15.0, 23.0), (-4.0, 23.0), (-4.5, 14.0), (-9.5, 8.0), (-14.5, 14.0)]);
    pen.disc(GOLD, (-9.5, 17.0), 2.4);
}

pub fn ranger(pen: Pen) {
    let (cloak, shade) = (hex(0x2fa3a8), hex(0x1d6f7c));
    pen.line(WOOD, 5.5, &[(-7.0, 14.0), (-12.0, 31.0)]);
    pen.line(BONE, 4.0, &[(-12.0, 31.0), (-13.5, 37.0)]);
    legs(pen, hex(0x5c4029), 4.5);
    pen.shape(shade, &[(-5.0, 28.0), (-13.0, 6.0), (7.0, 8.0), (6.0, 28.0)]);
    pen.shape(cloak, &[(-6.0, 27.0), (-7.0, 9.0), (9.0, 9.0), (7.0, 27.0)]);
    pen.line(hex(0x5c4029), 2.2, &[(-6.0, 25.0), (8.0, 13.0)]);
    pen.shape(cloak, &[(-12.0, 46.0), (-8.0, 31.0), (3.0, 43.5)]);
    pen.disc(cloak, (0.0, 34.5), 9.8);
    pen.oval(shade, (1.5, 34.0), (7.8, 7.8));
    face(pen);
    bow(pen);
    pen.line(cloak, 3.5, &[(5.0, 23.0), (15.0, 22.0)]);
    pen.disc(SKIN, (17.0, 22.0), 2.6);
}

pub fn druid(pen: Pen) {
    let (robe, hair) = (hex(0xf1ead6), hex(0xd4672f));
    for side in [-1.0, 1.0] {
        pen.line(BONE, 1.8, &[(side * 4.0, 41.0), (side * 8.0, 47.0), (side * 7.0, 52.0)]);
        pen.line(BONE, 1.8, &[(side * 8.0, 47.0), (side * 12.0, 49.0)]);
    }
    pen.oval(hair, (-2.0, 29.0), (9.5, 12.0));
    pen.shape(robe, &[(-5.5, 27.0), (-11.0, 0.0), (11.0, 0.0), (6.5, 27.0)]);
    pen.shape(hex(0x3f7fdc), &[(-6.0, 27.0), (-11.5, 0.0), (-4.0, 0.0), (0.0, 26.0)]);
    pen.line(GOLD, 2.0, &[(-7.0, 15.0), (8.5, 15.0)]);
    pen.disc(hair, (0.0, 35.0), 9.0);
    face(pen);
    pen.line(LIFE, 2.2, &[(-8.0, 38.0), (0.0, 40.0), (8.0, 39.0)]);
    pen.line(WOOD, 2.6, &[(15.0, 0.0), (16.0, 37.0)]);
    pen.disc(LIFE, (16.0, 40.0), 4.2 + 0.5 * wave(0.8, 0.0));
    pen.disc(BONE, (15.2, 41.0), 1.6);
    pen.disc(SKIN, (14.5, 20.0), 2.6);
}

pub fn wolf(pen: Pen) {
    let (fur, shade) = (hex(0xa9cdec), hex(0x6d95bf));
    pen.shape(shade, &[(-11.0, 18.0), (-19.0, 17.0), (-24.0, 27.0 + 2.0 * wave(1.5, 0.0))]);
    for (x, colour) in [(-7.0, shade), (10.0, shade), (-11.0, fur), (6.0, fur)] {
        pen.line(colour, 3.6, &[(x, 0.0), (x, 13.0)]);
    }
    pen.oval(fur, (-1.0, 15.0), (14.0, 7.5));
    pen.shape(shade, &[(6.0, 26.0), (7.0, 36.0), (12.0, 29.0)]);
    pen.shape(fur, &[(11.0, 28.0), (14.5, 36.0), (17.0, 26.0)]);
    pen.disc(fur, (11.0, 23.0), 7.5);
    pen.shape(hex(0xe6f2fb), &[(12.0, 24.0), (24.0, 22.0), (23.0, 18.5), (11.0, 16.0)]);
    pen.disc(INK, (23.5, 21.5), 1.5);
    pen.disc(INK, (14.0, 25.0), 1.3);
}
