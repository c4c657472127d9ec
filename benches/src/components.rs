//! The components that every contender stores: four, of 44 bytes in all, and some markers.
//!
//! Values are small whole numbers, so sums are exact in any order and serve as checksums.
#![allow(dead_code, reason = "some fields are only ballast")]

use bevy_ecs::component::Component as Bevy;
use flecs_ecs::macros::Component as Flecs;
use serde::{Deserialize, Serialize};
use undangle::Reflect;

#[derive(Clone, Copy, Bevy, Flecs, Reflect, Serialize, Deserialize)]
#[reflect(name = "BodyPosition")]
pub struct Position(pub [f32; 3]);

#[derive(Clone, Copy, Bevy, Flecs, Reflect, Serialize, Deserialize)]
#[reflect(name = "BodyVelocity")]
pub struct Velocity(pub [f32; 3]);

#[derive(Clone, Copy, Bevy, Flecs, Reflect, Serialize, Deserialize)]
#[reflect(name = "BodyRotation")]
pub struct Rotation(pub [f32; 4]);

#[derive(Clone, Copy, Bevy, Flecs, Reflect, Serialize, Deserialize)]
#[reflect(name = "BodyHealth")]
pub struct Health(pub f32);

/// Added and removed, and kept in tables.
#[derive(Clone, Copy, Bevy, Flecs)]
pub struct Burning(pub f32);

/// Added and removed, and kept sparse.
#[derive(Clone, Copy, Bevy, Flecs)]
#[component(storage = "SparseSet")]
pub struct Stunned(pub f32);

macro_rules! markers {
    ($($Marker:ident)*) => {$(
        #[derive(Clone, Copy, Bevy, Flecs)]
        pub struct $Marker(pub u8);
    )*};
}
markers!(Mark0 Mark1 Mark2 Mark3 Mark4);

/// Evaluates `$add` with each marker whose bit is set, which spreads entities over 32 archetypes.
macro_rules! for_each_mark {
    ($bits:expr, |$mark:ident| $add:expr) => {
        for_each_mark!($bits, $mark, $add, 1 Mark0, 2 Mark1, 4 Mark2, 8 Mark3, 16 Mark4)
    };
    ($bits:expr, $mark:ident, $add:expr, $($bit:literal $Marker:ident),*) => {{$(
        if $bits & $bit != 0 {
            let $mark = $Marker(0);
            $add;
        }
    )*}};
}
pub(crate) use for_each_mark;

pub type Body = (Position, Velocity, Rotation, Health);

#[inline]
pub fn body(number: usize) -> Body {
    let x = (number % 1024) as f32;
    (Position([x, 0.0, 0.0]), Velocity([1.0, 2.0, 3.0]), Rotation([0.0; 4]), Health(100.0))
}

#[inline]
pub fn advance(position: &mut Position, velocity: &Velocity) {
    for axis in 0..3 {
        position.0[axis] += velocity.0[axis];
    }
}

impl Position {
    pub fn sum(&self) -> f64 {
        self.0.into_iter().map(f64::from).sum()
    }
}
