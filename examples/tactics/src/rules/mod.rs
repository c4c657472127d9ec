//! The rules. They know nothing of the window, nor of any particular unit or level.
//!
//! An order, such as [`movement::walk`], is checked and then left on the unit as a component,
//! which a system carries out over some ticks. So a save can be made between any two of them.

pub mod action;
mod board;
pub mod health;
pub mod log;
pub mod movement;
mod pieces;
mod routes;
mod scene;
pub mod turn;

pub use board::{Board, Cell, Terrain};
pub use pieces::{Aura, Effect, Figure, Mark, Solid, Team, Unit, effects_on, name_of};
pub use routes::Routes;
pub use scene::{Proceed, Scene, Speech, Verdict};
use undangle::{Result, World};

pub(crate) fn install(world: &mut World) -> Result<()> {
    world.insert_resource(Scene::default());
    world.insert_resource(turn::Turn::default());
    log::install(world)?;
    world.on_any(health::leave_remains);

    world.add_system("movement", movement::advance);
    world.add_system("action", action::advance);
    world.add_system("health", health::bury);
    world.add_system("remains", health::fade);
    world.add_system("turn", turn::advance);
    Ok(())
}
