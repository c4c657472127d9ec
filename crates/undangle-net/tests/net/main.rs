//! Replication and rollback, through the public API.

mod budget;
mod churn;
mod events;
mod game;
mod lifecycle;
mod limits;
#[cfg(feature = "udp")]
mod loopback;
#[cfg(feature = "udp")]
mod lossy;
mod model;
#[cfg(feature = "udp")]
mod packets;
mod references;
mod refusals;
#[cfg(feature = "ggrs")]
mod rollback;
mod scripts;
mod state;
#[cfg(feature = "udp")]
mod udp;
mod visibility;
