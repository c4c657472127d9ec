//! Carrying the streams on renet.

mod channel;
mod udp;

pub use udp::{UdpClient, UdpServer};
