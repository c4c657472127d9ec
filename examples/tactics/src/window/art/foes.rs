//! The keep's figures.

use macroquad::prelude::Color;

use super::Pen;
use super::heroes::{bow, legs, sword};
use super::palette::{BONE, FOE, GOLD, INK, IRON, MAGIC, STEEL, WOOD, hex};
use super::shapes::wave;

const RAGS: Color = hex(0xa8363a);

fn skull(pen: Pen, height: f32, eyes: Color) {
    pen.oval(BONE, (0.5, height), (8.2, 7.5));
    pen.block(BONE, (-3.0, height - 10.0), (6.0, height - 4.0));
    for x in [-1.5, 5.0] {
        pen.disc(INK, (x, height - 0.5), 2.5);
        pen.disc(eyes, (x, height - 0.5), 1.2);
    }
    for x in [0.0, 3.0] {
        pen.line(INK, 0.9, &[(x, height - 10.0), (x, height - 6.5)]);
    }
}

fn bones(pen: Pen) {
    legs(pen, BONE, 2.6);
    pen.oval(hex(0x3a3340), (0.0, 20.0), (6.0, 7.0));
    pen.line(BONE, 2.0, &[(0.0, 11.0), (0.0, 27.0)]);
    for (height, half) in [(24.0, 7.0), (20.5, 6.5), (17.0, 5.0)] {
        pen.line(BONE, 1.9, &[(-half, height), (half, height)]);
    }
    pen.shape(RAGS, &[(6.5, 14.0), (-6.5, 14.0), (-7.0, 6.0), (-1.0, 9.0), (6.0, 5.0)]);
}

pub fn skeleton(pen: Pen) {
    bones(pen);
    pen.line(BONE, 2.2, &[(-6.0, 25.0), (-11.0, 19.0), (-9.0, 12.0)]);
    pen.line(BONE, 2.2, &[(6.0, 24.0), (9.0, 17.0), (14.0, 17.0)]);
    sword(pen, hex(0xb08d72));
    skull(pen, 36.0, FOE);
}

pub fn archer(pen: Pen) {
    pen.shape(hex(0x70242e), &[(-3.0, 30.0), (-14.0, 6.0), (2.0, 9.0)]);
    bones(pen);
    pen.shape(RAGS, &[(-13.0, 47.0), (-9.0, 32.0), (2.0, 45.0)]);
    pen.disc(RAGS, (-1.0, 36.0), 10.5);
    skull(pen, 35.0, FOE);
    bow(pen);
    pen.line(BONE, 2.2, &[(6.0, 23.0), (18.0, 22.0)]);
}

pub fn spider(pen: Pen) {
    let (body, limb) = (hex(0x6a4590), hex(0x8a68b0));
    for (number, reach) in [(0.0, 23.0), (1.0, 18.0), (2.0, 12.0)] {
        let knee = 22.0 - 3.0 * number + 1.2 * wave(1.2, 2.0 * number);
        for side in [-1.0, 1.0] {
            pen.line(
                limb,
                2.2,
                &[(0.0, 10.0), (side * reach * 0.8, knee), (side * reach, -number)],
            );
        }
    }
    pen.oval(body, (-5.0, 17.0), (12.0, 10.5));
    pen.shape(hex(0xa6e84a), &[(-6.0, 25.0), (-10.0, 19.0), (-6.0, 13.0), (-2.0, 19.0)]);
    pen.disc(hex(0x4b2f6b), (7.0, 11.0), 7.0);
    for eye in [(5.5, 12.5), (10.5, 12.5), (8.0, 15.0)] {
        pen.disc(FOE, eye, 1.5);
    }
    for x in [5.0, 9.5] {
        pen.shape(BONE, &[(x - 1.3, 7.0), (x + 1.7, 7.0), (x + 0.5, 1.0)]);
    }
}

pub fn brute(pen: Pen) {
    let plate = hex(0x565d72);
    legs(pen, plate, 7.0);
    pen.shape(plate, &[(-10.0, 9.0), (10.0, 9.0), (14.0, 30.0), (-14.0, 30.0)]);
    pen.shape(RAGS, &[(-5.0, 28.0), (-4.5, 7.0), (0.5, 3.0), (5.5, 7.0), (6.0, 28.0)]);
    for side in [-1.0, 1.0] {
        pen.disc(IRON, (side * 13.0, 27.0), 6.0);
        pen.shape(
            BONE,
            &[(side * 6.0, 41.0), (side * 8.0, 36.0), (side * 14.0, 41.0), (side * 13.0, 50.0)],
        );
    }
    pen.disc(IRON, (0.0, 36.0), 8.8);
    pen.block(INK, (-4.0, 33.0), (8.0, 37.5));
    pen.disc(FOE, (-0.5, 35.2), 1.4);
    pen.disc(FOE, (5.0, 35.2), 1.4);
    pen.line(WOOD, 3.0, &[(16.0, 3.0), (19.0, 38.0)]);
    pen.shape(STEEL, &[(18.5, 33.0), (25.0, 41.0), (28.0, 32.0), (24.0, 23.0)]);
}

pub fn lich(pen: Pen) {
    let (robe, shade) = (hex(0x5d3596), hex(0x371f61));
    let hem = 1.5 * wave(0.6, 0.0);
    pen.shape(RAGS, &[(0.0, 28.0), (-15.0, 47.0), (-10.0, 30.0)]);
    pen.shape(RAGS, &[(0.0, 28.0), (15.0, 47.0), (10.0, 30.0)]);
    pen.shape(shade, &[(-11.0, 33.0), (-17.0 + hem, 1.0), (14.0 + hem, 1.0), (11.0, 33.0)]);
    pen.shape(robe, &[(-7.0, 33.0), (-9.0 + hem, 0.0), (9.0 + hem, 0.0), (8.0, 33.0)]);
    pen.line(GOLD, 1.8, &[(-6.0, 31.0), (0.5, 22.0), (7.0, 31.0)]);
    pen.line(GOLD, 1.8, &[(0.5, 22.0), (hem, 0.0)]);
    skull(pen, 41.0, MAGIC);
    pen.block(GOLD, (-7.5, 45.5), (8.5, 49.0));
    for x in [-5.0, 0.5, 6.0] {
        pen.shape(GOLD, &[(x - 2.6, 48.5), (x + 2.6, 48.5), (x * 1.2, 56.0)]);
    }
    pen.line(BONE, 2.2, &[(18.0, 0.0), (19.0, 42.0)]);
    pen.disc(MAGIC, (19.0, 46.0), 4.8 + 0.6 * wave(1.0, 0.0));
    pen.disc(BONE, (18.0, 47.0), 1.8);
}
