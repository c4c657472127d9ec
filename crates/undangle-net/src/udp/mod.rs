//! Connections over UDP.
//!
//! They are QUIC's, which gives each its own keys, a reliable stream and datagrams. quinn-proto is a state
//! machine with no threads, so all of it runs inside the game's own calls.

mod admission;
mod client;
mod endpoint;
mod key;
mod link;
#[cfg(feature = "ggrs")]
mod rollback;
mod server;
mod socket;
mod throttle;
mod tls;
mod window;

use std::fmt::Display;
use std::time::{Duration, Instant};

use undangle::Error;

pub use self::client::UdpClient;
pub use self::key::{Fingerprint, ServerKey};
pub use self::link::Statistics;
#[cfg(feature = "ggrs")]
pub use self::rollback::RollbackSocket;
pub use self::server::UdpServer;
use crate::errors::connection_failed;

fn failed<E: Display>(attempt: impl Display) -> impl FnOnce(E) -> Error {
    move |error| connection_failed(error).context(attempt)
}

/// The time of the last update, which never goes back.
#[derive(Default)]
struct Timer(Option<Instant>);

impl Timer {
    /// Gives the present time, and how much has passed since the last call.
    fn advance(&mut self, now: Instant) -> (Instant, Duration) {
        let before = self.0.unwrap_or(now);
        let now = *self.0.insert(now.max(before));
        (now, now - before)
    }
}
