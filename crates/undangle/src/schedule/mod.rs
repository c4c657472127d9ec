//! Time, and the systems that run as it passes.

mod clock;
mod order;
mod rng;
mod system;
mod systems;
mod tick;

pub(crate) use clock::{Clock, non_negative};
pub use order::Order;
pub use rng::Rng;
pub use system::System;
pub(crate) use systems::Schedule;
pub use systems::SystemTiming;
