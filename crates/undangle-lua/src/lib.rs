//! Lua 5.4 scripting for [`undangle`]. Scripts spawn, query and keep references to the same
//! entities as Rust does, and every access is checked.
//!
//! ```
//! use undangle::prelude::*;
//! use undangle_lua::Scripts;
//!
//! #[derive(Reflect)]
//! struct Health { hp: i32 }
//!
//! let mut world = World::new();
//! let orc = world.spawn((Health { hp: 10 },));
//!
//! let scripts = Scripts::new(&mut world)?;
//! scripts.run(&mut world, "poison.lua", r#"
//!     world:system("poison", function()
//!       for _, health in world:each("Health") do health.hp = health.hp - 1 end
//!     end)
//! "#)?;
//!
//! world.step(1.0 / 60.0)?;
//! assert_eq!(world.get::<Health>(orc)?.hp, 9);
//! # Ok::<(), undangle::Error>(())
//! ```
//!
//! Data crosses as serde types, so no type of the Lua binding appears in this API.
#![forbid(unsafe_code)]

mod api;
mod arguments;
mod files;
mod groups;
mod hash;
mod host;
mod options;
mod outline;
mod scripts;
mod state;
mod types;
#[cfg(feature = "watch")]
mod watcher;

pub use arguments::{FromArguments, IntoArguments};
pub use files::GameFolder;
pub use options::Options;
pub use scripts::Scripts;
#[cfg(feature = "watch")]
pub use watcher::Watcher;
