//! What stands in for QUIC's congestion controller.
//!
//! The usual ones take every loss for congestion, so random loss starves a game. They also spread packets
//! over time, which a game that sends once a tick cannot. This one only measures, and the
//! [throttle](super::throttle) acts on that.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_proto::congestion::{Controller, ControllerFactory};
use quinn_proto::{Connection, RttEstimator};

/// The bytes that may be on their way. That is enough for QUIC to send a tick's packets at once, and bounds
/// what it remembers for a peer that acknowledges nothing.
const CONGESTION_WINDOW: u64 = 8 << 20;

/// Returns how long a connection's packets now wait in queues. Jitter does not count, since that spares
/// some packets.
pub(super) fn queueing(connection: &Connection) -> Duration {
    let window = connection.congestion_state().clone_box().into_any().downcast::<FixedWindow>();
    window.map_or(Duration::ZERO, |it| it.present.get().saturating_sub(it.unloaded.get()))
}

/// The shortest round trip of the last one or two spans of time.
#[derive(Clone)]
struct Shortest {
    span: Duration,
    began: Instant,
    /// In the span before, and in the present one.
    times: [Duration; 2],
}

impl Shortest {
    fn new(span: Duration, now: Instant) -> Self {
        Self { span, began: now, times: [Duration::MAX; 2] }
    }

    fn note(&mut self, now: Instant, round_trip: Duration) {
        if now - self.began > self.span {
            (self.began, self.times) = (now, [self.times[1], round_trip]);
        }
        self.times[1] = self.times[1].min(round_trip);
    }

    fn get(&self) -> Duration {
        self.times[0].min(self.times[1])
    }
}

#[derive(Clone)]
struct FixedWindow {
    present: Shortest,
    /// It too forgets, since a route can grow longer.
    unloaded: Shortest,
}

impl Controller for FixedWindow {
    fn on_ack(&mut self, now: Instant, sent: Instant, _: u64, _: bool, _: &RttEstimator) {
        self.present.note(now, now - sent);
        self.unloaded.note(now, now - sent);
    }

    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, _: u64) {}

    fn on_mtu_update(&mut self, _: u16) {}

    fn window(&self) -> u64 {
        CONGESTION_WINDOW
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn initial_window(&self) -> u64 {
        CONGESTION_WINDOW
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

pub(super) struct FixedWindows;

impl ControllerFactory for FixedWindows {
    fn build(self: Arc<Self>, now: Instant, _: u16) -> Box<dyn Controller> {
        let present = Shortest::new(Duration::from_millis(100), now);
        Box::new(FixedWindow { present, unloaded: Shortest::new(Duration::from_secs(10), now) })
    }
}
