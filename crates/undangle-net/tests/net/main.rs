//! Replication and rollback, through the public API.

mod budget;
mod churn;
mod events;
mod game;
mod latest;
mod lifecycle;
mod limits;
#[cfg(feature = "udp")]
mod loopback;
mod model;
#[cfg(feature = "udp")]
mod movers;
#[cfg(all(feature = "ggrs", feature = "udp"))]
mod peers;
mod prediction;
mod references;
mod refusals;
#[cfg(feature = "udp")]
mod relay;
#[cfg(feature = "ggrs")]
mod rollback;
mod scripts;
mod state;
#[cfg(feature = "udp")]
mod udp;
mod visibility;
mod wire;
