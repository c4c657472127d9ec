//! How much a connection may send in a tick. That shrinks when packets queue up or many are lost.

use std::time::{Duration, Instant};

use quinn_proto::{Connection, ConnectionStats};

use super::window::queueing;

/// A connection's first budget, which is about what TCP begins with.
const FIRST_BUDGET: usize = 12_000;
const LEAST_BUDGET: usize = 1200;

/// A share of lost packets that no working link has by chance.
const HEAVY_LOSS: f64 = 0.25;

/// The wait in queues that stops the budget from growing. At twice this, it shrinks.
const QUEUEING: Duration = Duration::from_millis(25);

/// The budget is reviewed once a round trip, but no more often than this.
const SHORTEST_PERIOD: Duration = Duration::from_millis(100);

/// About how many packets the share of lost ones is taken over.
const LOSS_SPAN: f64 = 500.0;

pub(super) struct Throttle {
    pub(super) budget: usize,
    /// Whether it has ever had to shrink. From then on it grows with care.
    has_shrunk: bool,
    /// When the present period began, and the connection's counts by then.
    began: Instant,
    before: ConnectionStats,
    ticks: usize,
    /// Packets, of which the older count for less.
    sent: f64,
    lost: f64,
}

impl Throttle {
    pub(super) fn new(now: Instant) -> Self {
        let before = ConnectionStats::default();
        Self {
            budget: FIRST_BUDGET,
            has_shrunk: false,
            began: now,
            before,
            ticks: 0,
            sent: 0.0,
            lost: 0.0,
        }
    }

    /// Returns the share of packets that have lately been lost.
    pub(super) fn loss(&self) -> f64 {
        (self.lost / self.sent.max(1.0)).min(1.0)
    }

    /// Counts a tick, and reviews the budget if it is time.
    pub(super) fn tick(&mut self, now: Instant, connection: &Connection) {
        self.ticks += 1;
        if now - self.began < connection.rtt().max(SHORTEST_PERIOD) {
            return;
        }
        let stats = connection.stats();
        let (before, ticks) =
            (std::mem::replace(&mut self.before, stats), std::mem::take(&mut self.ticks));
        self.began = now;
        let sent = (stats.path.sent_packets - before.path.sent_packets) as f64;
        let lost = (stats.path.lost_packets - before.path.lost_packets) as f64;
        let fading = (-sent / LOSS_SPAN).exp();
        (self.sent, self.lost) = (self.sent * fading + sent, self.lost * fading + lost);

        let used = (stats.udp_tx.bytes - before.udp_tx.bytes) as usize / ticks;
        let queueing = queueing(connection);
        // One or two losses among few packets say nothing.
        if lost > sent * HEAVY_LOSS + 2.0 || queueing > 2 * QUEUEING {
            (self.budget, self.has_shrunk) =
                ((self.budget.min(used) * 2 / 3).max(LEAST_BUDGET), true);
        } else if queueing <= QUEUEING && used > self.budget / 2 {
            self.budget += self.budget / if self.has_shrunk { 16 } else { 4 };
        }
    }
}
