//! The pages with Rust examples that assert, which run as doctests. They are not in the libraries,
//! since a package cannot reach these files. `build.rs` takes the examples that print.

#[doc = include_str!("../../architecture.md")]
mod architecture {}

#[doc = include_str!("../../embedding.md")]
mod embedding {}

#[doc = include_str!("../../guide/game-loop.md")]
mod game_loop {}

#[doc = include_str!("../../inspector.md")]
mod inspector {}

#[doc = include_str!("../../levels.md")]
mod levels {}

#[doc = include_str!("../../lifetimes.md")]
mod lifetimes {}

#[doc = include_str!("../../network.md")]
mod network {}

#[doc = include_str!("../../queries.md")]
mod queries {}

#[doc = include_str!("../../references.md")]
mod references {}

#[doc = include_str!("../../saves.md")]
mod saves {}

#[doc = include_str!("../../systems.md")]
mod systems {}
