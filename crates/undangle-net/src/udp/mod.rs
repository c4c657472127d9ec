//! Carrying the streams over UDP.
//!
//! netcode makes connections and encrypts their packets, and renet resends and orders what those
//! carry. Both panic on some packets, so they are driven from here, and each is given only what has
//! passed the [`filter`].

mod client;
mod filter;
mod key;
mod server;
mod socket;
mod stream;

use std::fmt::Display;
use std::time::{Duration, Instant, SystemTime};

use undangle::Error;

pub use self::client::UdpClient;
pub use self::key::ServerKey;
pub use self::server::UdpServer;
use crate::errors::connection_failed;

/// The same for every game. netcode ignores a mismatch in silence, and the greeting names one.
const NETCODE_PROTOCOL: u64 = u64::from_le_bytes(*b"undangle");

fn failed<E: Display>(attempt: impl Display) -> impl FnOnce(E) -> Error {
    move |error| connection_failed(error).context(attempt)
}

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn restart_timer(last: &mut Instant) -> Duration {
    let before = std::mem::replace(last, Instant::now());
    *last - before
}
