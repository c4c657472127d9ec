//! Time, and the systems that run as it passes.

mod clock;
mod code;
mod deferred;
mod order;
mod rng;
mod system;
mod systems;
mod tick;

pub(crate) use clock::{Clock, non_negative};
pub(crate) use code::Author;
pub use code::Code;
pub(crate) use deferred::Deferred;
pub use order::Order;
pub use rng::Rng;
pub use system::System;
pub(crate) use systems::Schedule;
pub use systems::SystemTiming;
