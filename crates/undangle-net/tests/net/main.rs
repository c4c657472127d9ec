//! Replication and rollback, through the public API.

mod budget;
mod churn;
mod events;
mod game;
mod lifecycle;
#[cfg(feature = "renet")]
mod lossy;
mod model;
mod references;
mod refusals;
#[cfg(feature = "ggrs")]
mod rollback;
mod scripts;
mod state;
#[cfg(feature = "renet")]
mod udp;
mod visibility;
