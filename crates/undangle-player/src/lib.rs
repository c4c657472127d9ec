//! A thin player for [`undangle`] games: input, drawing and sound, for scripts and for Rust. Every game
//! in it can be saved at any instant, rewound, recorded and replayed.
//!
//! A [`Game`] needs no window. A [`Session`] plays one in real time, and a `Window` shows that.
//!
//! ```
//! use undangle::prelude::*;
//! use undangle_player::{Color, Game, Input, InputEvent, Shape};
//!
//! #[derive(Reflect, serde::Serialize, serde::Deserialize)]
//! struct Ball { x: f64 }
//!
//! let mut game = Game::new(World::new(), ".", &Default::default())?;
//! game.world.spawn((Ball { x: 50.0 },));
//! game.world.add_system("roll", |mut balls: Query<&mut Ball>, input: Res<Input>| {
//!     if input.is_key_down("right") {
//!         balls.iter_mut().for_each(|ball| ball.x += 100.0);
//!     }
//! });
//! game.on_draw(|world, canvas| {
//!     canvas.set_color(Color::new(1.0, 0.0, 0.0, 1.0));
//!     for ball in world.query_ref::<&Ball>() {
//!         canvas.fill(&Shape::ellipse(ball.x, 50.0, 10.0, 10.0));
//!     }
//!     Ok(())
//! });
//!
//! let mut input = Input::default();
//! input.apply(InputEvent::KeyPressed("right".into()));
//! game.step(input)?;
//! assert_eq!(game.draw(0.0)?.pixel(150, 50), Some([255, 0, 0]));
//! # Ok::<(), undangle::Error>(())
//! ```

mod api;
mod assets;
mod audio;
#[cfg(feature = "desktop")]
mod desktop;
mod game;
mod graphics;
mod input;
mod network;
#[cfg(feature = "network")]
mod online;
mod replay;
mod session;
pub mod web;

pub use assets::{Assets, is_asset_file};
pub use audio::{Mixer, Sound};
#[cfg(feature = "desktop")]
pub use desktop::Window;
pub use game::{Game, Mark};
pub use graphics::{Align, Canvas, Color, Font, Image, Picture, Region, Shape, Transform};
pub use input::{Gamepad, Input, InputEvent, key_name};
#[cfg(feature = "network")]
pub use online::{DEFAULT_PORT, Invitation, Online};
pub use replay::Recording;
pub use session::{Host, Pace, Session};
