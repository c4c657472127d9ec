//! The global `undangle`, through which scripts draw, play sounds, read their input and go online.
//!
//! The Lua files are what scripts call, with LÖVE's names and its forms of arguments. Each calls the
//! functions of `undangle.native` that the Rust file beside it adds. Images, fonts and sounds are plain
//! tables with a path, so they are saved like any other.

mod audio;
mod graphics;
mod input;
mod network;

use undangle::{Result, World};
use undangle_lua::Scripts;

pub(crate) use graphics::Stage;

/// Runs a frame's drawing.
pub(crate) const DRAW_FRAME: &str = "undangle.frame.draw";

/// Each may use what those before it have defined.
const LIBRARY: [&str; 6] = [
    include_str!("callbacks.lua"),
    include_str!("window.lua"),
    include_str!("graphics.lua"),
    include_str!("input.lua"),
    include_str!("audio.lua"),
    include_str!("network.lua"),
];

pub(crate) fn install(scripts: &Scripts, world: &mut World, stage: &Stage) -> Result<()> {
    graphics::install(scripts, stage)?;
    input::install(scripts)?;
    audio::install(scripts)?;
    network::install(scripts)?;
    LIBRARY.iter().try_for_each(|it| scripts.add_library(world, "undangle", it, &definitions(it)))
}

/// Cuts a Lua file down to what an editor needs: its public part, without the bodies of functions.
fn definitions(source: &str) -> String {
    let public = source.lines().skip_while(|line| *line != "-- Public.").skip(1);
    let public = public.take_while(|line| *line != "-- Private.");
    Vec::from_iter(public.filter(|line| !line.starts_with(' '))).join("\n")
}
